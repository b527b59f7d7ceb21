import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import type { ServiceName } from "../../evidence/kinds/spans.ts";
import { canonicalJson, type Evidence, type State } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { objectOf } from "../../graph/gather.ts";
import { servicesNamedAfter } from "../../kubernetes/telemetry-names.ts";
import { calleesOf, callersOf, type MeasuredService, servicesIn } from "../facts/traffic/services.ts";
import type { Reading } from "./reading.ts";
import { anomalyFirst } from "./seeds.ts";

/** In an hour, a sample every two minutes. */
const surveySteps = 30;
const mostNamespacesInFull = 3;

const keyOf = ({ namespace, name }: ServiceName): string => `${namespace}/${name}`;

async function servicesOf(states: Iterable<State>): Promise<ServiceName[]> {
  const all = (await mapInTurns(states, (state) => servicesNamedAfter(objectOf(state)))).flat();
  return [...new Map(all.map((one) => [keyOf(one), one]))].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

/** The series of these namespaces, and traces through the workloads and Services that are asked about. */
export async function readTraffic(reading: Reading, places: string[], asked: Iterable<State>): Promise<Collected> {
  const { collect, window, signal } = reading;
  const services = await servicesOf(asked);
  const names = services.map(({ name }) => name);
  const parts = [
    collect((one) => one.traffic?.(places, window, signal, { names })),
    collect((one) => one.traces?.(places, services, window, signal)),
  ];
  return mergeCollected(await Promise.all(parts));
}

/** Most of what is screened is dropped, and need not be hashed. */
function unhashed({ source, cluster, from, to, content }: Evidence): Evidence {
  return { id: "", source, cluster, from, to, content };
}

/** These services' own series, their callers' and their callees', and those of the calls to and from them. */
function seriesAround(services: MeasuredService[]): Set<object> {
  const series = services.flatMap((service) =>
    [service, ...callersOf(service), ...calleesOf(service), ...service.calls, ...service.callers].flatMap(
      ({ series }) => series,
    ),
  );
  return new Set(series.map(({ content }) => content));
}

/**
 * For a scope too large to take whole. Every service is screened in long steps, and the namespaces of the worst are read
 * again in full. Traces are of those that slowed or fail, and of the suspects that no series measures.
 */
export async function surveyTraffic(reading: Reading, places: string[], suspects: Iterable<State>): Promise<Collected> {
  const { collect, window, signal } = reading;
  const taken = await servicesOf(suspects);
  const names = taken.map(({ name }) => name);
  const screened = await collect((one) => one.traffic?.(places, window, signal, { names, steps: surveySteps }));
  await giveWay();
  const services = servicesIn(screened.records.map(unhashed));
  const unusual = [...new Set(await anomalyFirst(services))];
  const worst = [...new Set(unusual.map(({ namespace }) => namespace))].slice(0, mostNamespacesInFull);
  const measured = new Map(services.map((one) => [keyOf(one), one]));
  const traced = [...unusual, ...taken.filter((one) => !measured.has(keyOf(one)))];
  const [inFull, traces] = await Promise.all([
    collect((one) => (worst.length > 0 ? one.traffic?.(worst, window, signal, { names }) : undefined)),
    collect((one) => one.traces?.(places, traced, window, signal)),
  ]);
  const measureOf = (record: Evidence): string =>
    record.content.type === "series" ? canonicalJson([record.content.name, record.content.labels]) : record.id;
  const readAgain = new Set(await mapInTurns(inFull.records, measureOf));
  const wanted = seriesAround([...unusual, ...taken.flatMap((one) => measured.get(keyOf(one)) ?? [])]);
  const kept = await mapInTurns(screened.records, (record) =>
    (record.content.type !== "series" || wanted.has(record.content)) && !readAgain.has(measureOf(record)) ? record : [],
  );
  return mergeCollected([{ ...screened, records: kept.flat() }, inFull, traces]);
}
