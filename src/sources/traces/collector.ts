import type { TraceSettings } from "../../config/telemetry.ts";
import {
  type Coverage,
  completed,
  failed,
  reasonOf,
  tracesRead,
  truncated,
  unavailable,
} from "../../evidence/coverage.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { allInTurns } from "../../evidence/turns.ts";
import type { Collector } from "../../graph/source.ts";
import { placed, recordSpans } from "./records.ts";
import { boundedSample, namespaceOf, type Span, soughtKey } from "./span.ts";
import type { FoundTrace, TraceQuery, TraceStore } from "./store.ts";

const mostServices = 50;
/** Shared among the services, though each gets at least `fewestSlices`. */
const slicesInAll = 36;
const [fewestSlices, mostSlices] = [3, 12];

/** A store gives the traces of one moment, so the window is asked for in slices. They shorten towards the present. */
function slicesOf({ from, to }: Window, count: number): Window[] {
  const edge = (index: number): number => Math.round(to - (to - from) * (index / count) ** 2);
  return Array.from({ length: count }, (_, index) => ({ from: edge(index + 1), to: edge(index) }));
}

export interface Sample {
  spans: Span[];
  coverage: Coverage;
}

export type SampleTraces = (names: string[], window: Window, signal: AbortSignal) => Promise<Sample>;

/** Whole traces through the services of these names, from all over the window, and a few more that have errors. */
export function traceSampler(store: TraceStore, { namespace, timeoutSeconds }: TraceSettings): SampleTraces {
  const read = tracesRead();

  async function sample(names: string[], window: Window, signal: AbortSignal): Promise<Sample> {
    const services = (await store.services(window, signal)).filter(
      (one) => names.includes(one) || names.includes(one.replace(/\.[^.]+$/, "")),
    );
    const slices = Math.min(mostSlices, Math.max(fewestSlices, Math.floor(slicesInAll / services.length)));
    const asked = services.sort().slice(0, mostServices);
    const queries: TraceQuery[] = [
      ...slicesOf(window, slices).flatMap((slice) => asked.map((service) => ({ service, window: slice }))),
      ...asked.map((service) => ({ service, window, onlyErrors: true })),
    ];
    const troubles = new Set<string>();
    const note = (cause: unknown): never[] => {
      troubles.add(signal.aborted ? lateness : reasonOf(cause));
      return [];
    };
    const begun = new Map<string, Promise<Span[]>>();
    const spansOf = ({ id, spans }: FoundTrace): Promise<Span[]> => {
      if (!begun.has(id)) begun.set(id, spans().catch(note));
      return begun.get(id) as Promise<Span[]>;
    };
    const answers = await Promise.all(
      queries.map(async (query) => allInTurns(await store.traces(query, signal).catch(note), spansOf)),
    );
    const traces = new Map<Span[], Span[]>();
    const mark = (span: Span): Span => ({ ...span, attributes: { ...span.attributes, [soughtKey]: "true" } });
    for (const [index, answer] of answers.entries()) {
      for (const spans of answer)
        if (!traces.has(spans)) traces.set(spans, queries[index]?.onlyErrors ? spans.map(mark) : spans);
    }
    if (asked.length < services.length) troubles.add(`sampled ${asked.length} of ${services.length} services`);
    const spans = placed(boundedSample([...traces.values()].flat()), () => namespace);
    const trouble = [...troubles].sort().join("; ");
    if (trouble) return { spans, coverage: (spans.length > 0 ? truncated : failed)(read, trouble) };
    const isUnplaced = spans.length > 0 && !spans.some(namespaceOf);
    return {
      spans,
      coverage: isUnplaced ? unavailable(read, "no span has k8s.namespace.name") : completed(read, spans),
    };
  }

  const lateness = `${store.product}: no answer within ${timeoutSeconds} s`;
  return async (names, window, signal) => {
    const deadline = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    const result = await sample(names, window, AbortSignal.any([signal, deadline])).catch(
      (cause): Sample => ({ spans: [], coverage: failed(read, deadline.aborted ? lateness : cause) }),
    );
    signal.throwIfAborted();
    return result;
  };
}

export function traceCollector(sample: SampleTraces, origin: Origin): Collector {
  return {
    async traces(namespaces, names, window, signal) {
      const { spans, coverage } = await sample(names, window, signal);
      return { records: await recordSpans(origin, spans, namespaces, window), coverage: [coverage] };
    },
  };
}
