import { max, median } from "simple-statistics";
import { type Collected, mergeCollected, seriesRead, tracesRead, truncated } from "../../evidence/coverage.ts";
import type { SeriesContent } from "../../evidence/kinds/series.ts";
import type { ServiceName } from "../../evidence/kinds/spans.ts";
import { canonicalJson, type Evidence, hasContent, type State } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { objectOf } from "../../graph/gather.ts";
import { servicesNamedAfter } from "../../kubernetes/telemetry-names.ts";
import { calleesOf, callersOf, type MeasuredService, servicesIn } from "../facts/traffic/services.ts";
import { serviceKey } from "../symptoms/symptom.ts";
import type { Reading } from "./reading.ts";
import { anomalyFirst } from "./seeds.ts";

const longestScreeningStepMs = 120_000;
const fewestScreeningSteps = 30;
const mostNamespacesInFull = 10;

async function servicesOf(states: State[]): Promise<ServiceName[]> {
  const all = (await mapInTurns(states, (state) => servicesNamedAfter(objectOf(state)))).flat();
  const distinct = new Map(all.map((one) => [serviceKey(one), one]));
  return [...distinct].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

/** The series of these namespaces, and traces through the workloads and Services that are asked about. */
export async function readTraffic(reading: Reading, places: string[], asked: State[]): Promise<Collected> {
  const { collect, window, signal } = reading;
  const services = await servicesOf(asked);
  const names = services.map(({ name }) => name);
  const parts = [
    collect((one) => one.traffic?.(places, window, signal, { names })),
    collect((one) => one.traces?.(places, services, window, signal)),
  ];
  return mergeCollected(await Promise.all(parts));
}

/** A long step shows a short rise as one sample, and at half its height. Zero if even that is not there. */
function spikeIn({ name, points }: SeriesContent): number {
  const least = name.endsWith(":latency:seconds") ? 0.01 : name.endsWith(":errors:ratio") ? 0.005 : undefined;
  if (!least) return 0;
  const values = points.map((point) => point[1]);
  const [usual, highest] = [median(values), max(values)];
  return highest >= 2 * usual && highest - usual >= least ? highest - usual : 0;
}

/** Those of unusual services and of their callers, under which calls are measured. Then by the height of their spikes. */
async function namespacesThatMoved(records: Evidence[], unusual: MeasuredService[]): Promise<string[]> {
  const spikes = await mapInTurns(records.filter(hasContent("series")), ({ content }) => {
    const height = spikeIn(content);
    return height > 0 ? { height, namespace: content.labels.namespace ?? "" } : [];
  });
  const ranked = [
    ...unusual.flatMap((one) => [one, ...callersOf(one)]),
    ...spikes.flat().sort((a, b) => b.height - a.height),
  ];
  return [...new Set(ranked.map(({ namespace }) => namespace))];
}

/** These services' own series, their callers' and their callees', and those of the calls to and from them. */
function seriesAround(services: MeasuredService[]): Evidence[] {
  return services.flatMap((service) =>
    [service, ...callersOf(service), ...calleesOf(service), ...service.calls, ...service.callers].flatMap(
      ({ series }) => series,
    ),
  );
}

/** Each series as it was read last. */
async function newestOf(records: Evidence[]): Promise<Evidence[]> {
  const keyed = await mapInTurns(records, (record): [string, Evidence] => {
    const { content } = record;
    return [content.type === "series" ? canonicalJson([content.name, content.labels]) : record.id, record];
  });
  return [...new Map(keyed).values()];
}

/** Every service of some namespaces, in long steps. */
export interface Screening {
  places: string[];
  /** Of all the scope's services. */
  names: string[];
  collected: Collected;
}

function inLongSteps({ collect, window, signal }: Reading, places: string[], names: string[]): Promise<Collected> {
  const steps = Math.max(fewestScreeningSteps, Math.ceil((window.to - window.from) / longestScreeningStepMs));
  return collect((one) => (places[0] ? one.traffic?.(places, window, signal, { names, steps }) : undefined));
}

export async function screenTraffic(reading: Reading, places: string[], all: State[]): Promise<Screening> {
  const names = (await servicesOf(all)).map(({ name }) => name);
  return { places, names, collected: await inLongSteps(reading, places, names) };
}

/**
 * For a scope too large to take whole. The namespaces in which any service moved are read again in full. Traces are of
 * the services that slowed or fail, and of the suspects that no series measures.
 */
export async function surveyTraffic(
  reading: Reading,
  places: string[],
  screening: Screening,
  suspects: State[],
): Promise<Collected> {
  const { collect, window, signal } = reading;
  const { names } = screening;
  const taken = await servicesOf(suspects);
  const unscreened = places.filter((one) => !screening.places.includes(one));
  const screened = mergeCollected([screening.collected, await inLongSteps(reading, unscreened, names)]);
  await giveWay();
  const services = servicesIn(screened.records);
  const flagged = new Set(await anomalyFirst(services));
  const moved = await namespacesThatMoved(screened.records, [...flagged]);
  const [worst, rest] = [moved.slice(0, mostNamespacesInFull), new Set(moved.slice(mostNamespacesInFull))];
  const inFull = await collect((one) => (worst[0] ? one.traffic?.(worst, window, signal, { names }) : undefined));

  const takenKeys = new Set(taken.map(serviceKey));
  const wanted = services.filter(
    (one) => flagged.has(one) || takenKeys.has(serviceKey(one)) || rest.has(one.namespace),
  );
  const others = screened.records.filter(({ content }) => content.type !== "series");
  const records = await newestOf([...others, ...seriesAround(wanted), ...inFull.records]);
  await giveWay();
  const unusual = await anomalyFirst(servicesIn(records));
  const measured = new Set(services.map(serviceKey));
  const traced = [...new Set(unusual), ...taken.filter((one) => !measured.has(serviceKey(one)))];
  const traces = await collect((one) => one.traces?.(places, traced, window, signal));

  const tracedKeys = new Set(traced.map(serviceKey));
  const untraced = traces.coverage.length > 0 ? taken.filter((one) => !tracedKeys.has(serviceKey(one))).length : 0;
  const gaps = [
    rest.size > 0 &&
      truncated(seriesRead("traffic"), `it moved in ${rest.size} more namespaces, which were only screened`),
    untraced > 0 && truncated(tracesRead(), `those of ${untraced} services whose series are calm were not read`),
  ].flatMap((gap) => (gap ? { ...gap, source: "ongrid" as const } : []));
  return mergeCollected([{ records, coverage: [...screened.coverage, ...inFull.coverage, ...gaps] }, traces]);
}
