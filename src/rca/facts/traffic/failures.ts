import { mean, median, sum } from "simple-statistics";
import type { Window } from "../../../evidence/record.ts";
import { commonestError, failingOperations, fewestFailures, nearlyAll, type SpanError } from "../traces/errors.ts";
import { type Anomaly, allButIdle, clearest, largest, loadOn, type Measured, type Seen } from "./anomalies.ts";
import {
  added,
  type Rise,
  riseIn,
  type Scale,
  sameOnsetMs,
  shortestMs,
  stepOf,
  stretchAbove,
  valuesIn,
} from "./rise.ts";
import { callersOf, type MeasuredService, reachedFrom, type Series, seriesOf } from "./services.ts";

export interface Failure extends Anomaly {
  error?: SpanError;
}

const moreFailures: Scale = { times: 3, by: 0.01 };
/** With no count of requests, a smaller share could be one failure. */
const smallShare = 0.05;
const largeShare = 0.2;
/** What it takes where a service is all but idle. */
const manyFailures = 10;

/** Undefined where requests are not counted. */
function failuresIn(measured: Measured, { content }: Series, stretch: Window): number | undefined {
  const rate = seriesOf(measured, "requests:rate").find(
    (one) => one.content.labels.operation === content.labels.operation,
  );
  if (!rate) return undefined;
  const rates = new Map(rate.content.points);
  const perSecond = content.points.map(([at, share]): [number, number] => [at, share * (rates.get(at) ?? 0)]);
  return (sum(valuesIn(perSecond, stretch)) * stepOf(content.points)) / 1000;
}

function sharesIn(measured: Measured, stretch: Window): number[] {
  return seriesOf(measured, "errors:ratio").flatMap(({ content }) => valuesIn(content.points, stretch));
}

/** It has failed all along, and the busy services that lead to it are shown to serve their requests regardless. */
function isDoneWithout(measured: Measured, rise: Rise): boolean {
  const busy = [...reachedFrom("callee" in measured ? measured.callee : measured, callersOf)].filter(
    (caller) => loadOn(caller) >= allButIdle,
  );
  const shares = busy.map((caller) => sharesIn(caller, rise)).filter(({ length }) => length > 0);
  const earlier = sharesIn(measured, { from: 0, to: rise.from - 1 });
  const hasWorked = earlier.length > 0 && mean(earlier) < smallShare;
  return !hasWorked && shares.length > 0 && shares.every((one) => median(one) < moreFailures.by);
}

/** A share that rose, or that is large. One or two failures are neither, however quiet the service. */
function failingSeries(measured: Measured, leastLoad: number): Seen[] {
  return seriesOf(measured, "errors:ratio").flatMap((record) => {
    const { points } = record.content;
    const seen = [riseIn(points, moreFailures), stretchAbove(points, largeShare)].flatMap((rise) => {
      if (!rise) return [];
      const count = failuresIn(measured, record, rise);
      const isEnough =
        count === undefined ? rise.during >= smallShare && rise.to - rise.from >= shortestMs : count >= fewestFailures;
      const isBroken = rise.during >= nearlyAll && (count ?? 0) >= manyFailures;
      const matters = loadOn(measured) >= leastLoad || (isBroken && !isDoneWithout(measured, rise));
      return isEnough ? { ...rise, record, marked: matters && !rise.recurs } : [];
    });
    return seen.find(({ marked, over }) => marked && !over) ?? seen.find(({ marked }) => marked) ?? seen.slice(0, 1);
  });
}

/** Spans that failed all along are the sampler's choice, if the series count hardly any failures. */
function isOversampled(service: MeasuredService, rise: Rise): boolean {
  const shares = sharesIn(service, rise);
  return added(rise) === 0 && shares.length > 0 && mean(shares) < moreFailures.by;
}

export function failureOf(service: MeasuredService, isTargeted: boolean): Failure[] {
  const bySpans = failingOperations(service).map((rise) => ({ ...rise, marked: !isOversampled(service, rise) }));
  const bySeries = clearest(service, (measured) => failingSeries(measured, isTargeted ? 0 : allButIdle));
  const seen = bySeries?.marked && !bySeries.over ? bySeries : largest([...(bySeries ? [bySeries] : []), ...bySpans]);
  return seen ? [{ ...seen, service, error: commonestError(service, { ...seen, from: seen.from - sameOnsetMs }) }] : [];
}
