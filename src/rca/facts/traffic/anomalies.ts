import { mean, median, sum } from "simple-statistics";
import type { Window } from "../../../evidence/record.ts";
import { type SpanRise, slowerOperations, slowerWires, type TimeSpent, timeSpent, wireHeld } from "../traces/timing.ts";
import {
  added,
  coincide,
  levelsAround,
  type Rise,
  reaches,
  riseIn,
  type Scale,
  sameOnsetMs,
  stepAtEdge,
  stepOf,
} from "./rise.ts";
import { calleesOf, type MeasuredCall, type MeasuredService, quantileOf, type Series, seriesOf } from "./services.ts";
import type { Measurement } from "./wording.ts";

/** A service's latency rose, or its requests fail. */
export interface Anomaly extends Rise, Measurement {
  service: MeasuredService;
  /** Set where the service's own timing does not show it: the calls that do. */
  seenOn?: MeasuredCall[];
  /** Large and lasting enough to matter with nothing else to go on. */
  marked: boolean;
}

export interface Slowdown extends Anomaly {
  /** In seconds, at its lowest quantile and at its highest. */
  addedToTypical: number;
  addedToSlowest: number;
  /** The calls to it whose spans lose time between the two ends. */
  wire: (Measurement & { call: MeasuredCall })[];
  /** Another caller's spans lose none, so the fault is not at this end. */
  isSpared: boolean;
  spent?: TimeSpent;
}

const slower: Scale = { times: 2, by: 0.01 };
const markedlySlower: Scale = { times: 3, by: 0.05 };
/** The median is steadier than the tail, and is what most people wait. */
const typicallySlower: Scale = { times: 2, by: 0.2 };
/** A few requests decide the tail, so it swings most. */
const slowerInTail: Scale = { times: 5, by: 0.1 };
/** In requests a second. Below this, chance alone swings a service's series. */
export const allButIdle = 0.1;
/** A quantile means little until this many requests lie beyond it. */
const fewestBeyond = 10;
/** People notice this, however soon it passes. */
const stallSeconds = 1;
const stall: Scale = { times: 10, by: stallSeconds };
const givenUpShare = 0.05;
const longestBlipMs = 90_000;

export type Measured = MeasuredService | MeasuredCall;
export type Seen = Omit<Anomaly, "service">;

export function largest<T extends Seen>(rises: T[]): T | undefined {
  return rises.toSorted(
    (a, b) => Number(b.marked) - Number(a.marked) || Number(a.over) - Number(b.over) || added(b) - added(a),
  )[0];
}

/** The service's own view, unless only its callers' is marked. */
export function clearest<T extends Seen>(service: MeasuredService, seenIn: (measured: Measured) => T[]): T | undefined {
  const own = largest(seenIn(service));
  if (own?.marked) return own;
  const onCalls = new Map(service.callers.map((call) => [call, seenIn(call)]));
  const seen = largest([...onCalls.values()].flat());
  if (!seen || (own && !seen.marked)) return own;
  const isAlike = (other: T): boolean => coincide(other, seen) && added(other) >= added(seen) / 4;
  return { ...seen, seenOn: service.callers.filter((call) => onCalls.get(call)?.some(isAlike)) };
}

/** In requests a second, over the window. Infinite where they are not counted. */
export function loadOn(measured: Measured): number {
  const rates = seriesOf(measured, "requests:rate").map(({ content }) => mean(content.points.map(([, rate]) => rate)));
  return rates.length > 0 ? sum(rates) : Number.POSITIVE_INFINITY;
}

/** On a quiet service, one slow request holds a quantile up for as long as the rate's window. */
function requestsBeyond(measured: Measured, latency: Series, { from, to }: Window): number {
  const requests = (loadOn(measured) * (to - from + stepOf(latency.content.points))) / 1000;
  return requests * (1 - Math.min(0.99, quantileOf(latency) || 0.5));
}

/** A burst of load, or a collection of garbage, lifts the tail for a minute or two and the median for less. */
function isPassing(rise: Rise, latency: Series, isTailAlone: boolean): boolean {
  const { points } = latency.content;
  const [beforeMs, lengthMs] = [rise.from - (points[0]?.[0] ?? 0), rise.to - rise.from];
  if (isTailAlone) return Math.min(beforeMs, lengthMs) < 2 * longestBlipMs;
  return rise.to < (points.at(-1)?.[0] ?? 0) && lengthMs < longestBlipMs;
}

type Slower = Seen & Pick<Slowdown, "addedToTypical" | "addedToSlowest">;

function slowerSeries(measured: Measured, leastLoad: number): Slower[] {
  return seriesOf(measured, "latency:seconds").flatMap((record, _, quantiles) => {
    const { points } = record.content;
    const rise = riseIn(points, slower) ?? stepAtEdge(points, stall);
    if (!rise) return [];
    const scales = quantileOf(record) > 0.5 ? [slowerInTail] : [markedlySlower, typicallySlower];
    const isLarge = scales.some((scale) => reaches(rise, scale)) && !rise.recurs;
    const isBusy = loadOn(measured) >= leastLoad && requestsBeyond(measured, record, rise) >= fewestBeyond;
    const [addedToTypical = 0, addedToSlowest = 0] = [quantiles[0], quantiles.at(-1)].map((one) =>
      Math.max(0, added(levelsAround(one?.content.points ?? [], rise) ?? rise)),
    );
    const isTailAlone = quantileOf(record) > 0.5 && (record === quantiles[0] || addedToTypical < markedlySlower.by);
    const marked = isLarge && isBusy && (added(rise) >= stallSeconds || !isPassing(rise, record, isTailAlone));
    return { ...rise, record, marked, addedToTypical, addedToSlowest };
  });
}

/** Calls to it fail that it does not count as failures itself, as when the caller's deadline passes. */
function isGivenUpOn(service: MeasuredService): boolean {
  const shareOf = (measured: Measured): number =>
    Math.max(
      0,
      ...seriesOf(measured, "errors:ratio").map(
        ({ content }) => sum(content.points.map(([, one]) => one)) / (content.points.length || 1),
      ),
    );
  return service.callers.some((call) => loadOn(call) >= allButIdle && shareOf(call) - shareOf(service) >= givenUpShare);
}

/** With nothing earlier to compare, a long wait may be usual for the service. It is not if its callers give up. */
export function slowThroughout(service: MeasuredService): Slowdown | undefined {
  const [record] = seriesOf(service, "latency:seconds");
  const points = record && quantileOf(record) <= 0.5 ? record.content.points : [];
  const values = points.map(([, value]) => value);
  if (!record || values.length < 2 || Math.min(...values) < stallSeconds) return undefined;
  const level = median(values);
  const rise = { from: points[0]?.[0] ?? 0, to: points.at(-1)?.[0] ?? 0, before: level, during: level, over: false };
  const waits = { addedToTypical: level, addedToSlowest: level };
  return {
    ...rise,
    ...waits,
    service,
    record,
    marked: service.isGivenUpOn || isGivenUpOn(service),
    wire: [],
    isSpared: false,
  };
}

/** The series of an all but idle service matter only where somebody asked about it, or about what calls it. */
export function slowdownOf(service: MeasuredService, isTargeted: boolean): Slowdown[] {
  const wires = slowerWires(service, markedlySlower);
  const ofSpans = (measured: Measured): SpanRise[] =>
    "operations" in measured
      ? slowerOperations(measured, markedlySlower)
      : wires.filter(({ call }) => call === measured);
  const bySeries = clearest(service, (measured) => slowerSeries(measured, isTargeted ? 0 : allButIdle));
  const bySpans = clearest(service, (measured) =>
    ofSpans(measured).map((rise) => ({
      ...rise,
      marked:
        reaches(rise, typicallySlower) ||
        (bySeries !== undefined && reaches(bySeries, slowerInTail) && coincide(bySeries, rise)),
      addedToTypical: added(rise),
      addedToSlowest: added(rise),
    })),
  );
  const prefersSpans = bySpans?.marked && !(bySeries?.marked && coincide(bySeries, bySpans));
  const seen = prefersSpans ? bySpans : (bySeries ?? bySpans);
  if (!seen) return [slowThroughout(service) ?? []].flat();
  const wire = wires.filter((one) => coincide(one, seen));
  const isSpared = wire.length === 1 && service.callers.some((call) => wireHeld(call, seen, added(wire[0] ?? seen)));
  return [{ ...seen, service, wire, isSpared, spent: timeSpent(service, seen) }];
}

/** What would pass unnoticed by itself matters if it accounts for much of a caller's slowdown. */
export function markedTogether(slowdowns: Slowdown[]): Slowdown[] {
  const marked = new Set(slowdowns.filter((one) => one.marked));
  for (const caller of marked) {
    for (const callee of slowdowns.filter(({ service }) => calleesOf(caller.service).includes(service))) {
      const isInStep = coincide(callee, caller) && Math.abs(callee.from - caller.from) <= sameOnsetMs;
      if (isInStep && !callee.recurs && callee.addedToSlowest >= caller.addedToSlowest / 2) marked.add(callee);
    }
  }
  return slowdowns.flatMap((one) => (marked.has(one) || added(one) > 0 ? { ...one, marked: marked.has(one) } : []));
}
