import type { SeriesContent } from "../../../evidence/kinds/series.ts";
import { calleesIn, type ServiceName, type SpansContent } from "../../../evidence/kinds/spans.ts";
import { type Evidence, hasContent } from "../../../evidence/record.ts";
import type { Cited } from "../scene.ts";

export type Series = Cited<SeriesContent>;
export type Spans = Cited<SpansContent>;

/** A service as its traffic shows it. */
export interface MeasuredService extends ServiceName {
  series: Series[];
  operations: Spans[];
  calls: MeasuredCall[];
  callers: MeasuredCall[];
  /** A caller's log says that its answers come too late. */
  isGivenUpOn?: boolean;
}

/** A call that only spans show, or that a recording declares, has no series. */
export interface MeasuredCall {
  caller: MeasuredService;
  callee: MeasuredService;
  series: Series[];
}

export type Measure =
  "requests:rate" | "errors:ratio" | "latency:seconds" | "cpu:cores" | "cpu_throttled:rate" | "memory:bytes";

export function unmeasured({ namespace, name }: ServiceName): MeasuredService {
  return { namespace, name, series: [], operations: [], calls: [], callers: [] };
}

export function connect(caller: MeasuredService, callee: MeasuredService, ...series: Series[]): void {
  if (caller === callee) return;
  const known = caller.calls.find((call) => call.callee === callee);
  if (known) return void known.series.push(...series);
  const call = { caller, callee, series };
  caller.calls.push(call);
  callee.callers.push(call);
}

/** Every service that a series or a span names, in the order of their names, with the calls between them. */
export function servicesIn(given: Evidence[]): MeasuredService[] {
  // The search is seeded before records have numbers, and cites none.
  const records = given as Cited[];
  const services = new Map<string, MeasuredService>();
  const service = (namespace: string, name: string): MeasuredService => {
    const key = `${namespace}/${name}`;
    if (!services.has(key)) services.set(key, unmeasured({ namespace, name }));
    return services.get(key) as MeasuredService;
  };

  for (const record of records.filter(hasContent("series"))) {
    const { name, labels } = record.content;
    const { namespace, client, server } = labels;
    if (!namespace) continue;
    if (name.startsWith("service:") && labels.service) service(namespace, labels.service).series.push(record);
    if (name.startsWith("call:") && client && server)
      connect(service(namespace, client), service(labels.server_namespace ?? namespace, server), record);
  }
  for (const record of records.filter(hasContent("spans"))) {
    const caller = service(record.content.namespace, record.content.service);
    caller.operations.push(record);
    for (const { namespace, name } of calleesIn(record.content)) connect(caller, service(namespace, name));
  }
  const namespaces = new Set([...services.values()].map(({ namespace }) => namespace));
  for (const [caller, callee] of records.filter(hasContent("calls")).flatMap(({ content }) => content.calls)) {
    for (const namespace of namespaces) {
      const isHere = services.has(`${namespace}/${caller}`) || services.has(`${namespace}/${callee}`);
      if (isHere) connect(service(namespace, caller), service(namespace, callee));
    }
  }
  return [...services.keys()].sort().map((key) => services.get(key) as MeasuredService);
}

export function quantileOf({ content }: Series): number {
  return Number(content.labels.quantile ?? 0);
}

/** Latency comes with its lowest quantile first. */
export function seriesOf({ series }: { series: Series[] }, measure: Measure): Series[] {
  return series
    .filter(({ content }) => content.name.endsWith(`:${measure}`))
    .sort((a, b) => quantileOf(a) - quantileOf(b));
}

/** What it measures of itself or, failing that, what its callers measure of it. */
export function seenOf(service: MeasuredService, measure: Measure): Series[] {
  const own = seriesOf(service, measure);
  return own.length > 0 ? own : service.callers.flatMap((call) => seriesOf(call, measure));
}

export function isTimed(service: MeasuredService): boolean {
  return service.operations.length + seenOf(service, "latency:seconds").length > 0;
}

/** All that is reached by repeating a step, without the start. */
export function reachedFrom<T>(start: T, step: (from: T) => T[]): Set<T> {
  const reached = new Set([start]);
  for (const one of reached) for (const next of step(one)) reached.add(next);
  reached.delete(start);
  return reached;
}

export function calleesOf(service: MeasuredService): MeasuredService[] {
  return service.calls.map(({ callee }) => callee);
}

export function callersOf(service: MeasuredService): MeasuredService[] {
  return service.callers.map(({ caller }) => caller);
}
