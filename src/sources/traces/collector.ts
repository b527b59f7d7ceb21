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
import { groupBy } from "../../evidence/group-by.ts";
import type { ServiceName } from "../../evidence/kinds/spans.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { allInTurns } from "../../evidence/turns.ts";
import type { Collector } from "../../graph/source.ts";
import { placed, recordSpans } from "./records.ts";
import { type Search, searchTraces } from "./search.ts";
import { boundedSample, namespaceOf, type Span, soughtKey } from "./span.ts";
import type { FoundTrace, TraceStore } from "./store.ts";

const mostServices = 50;

export interface Sample {
  spans: Span[];
  coverage: Coverage;
}

export type SampleTraces = (services: ServiceName[], window: Window, signal: AbortSignal) => Promise<Sample>;

/** Whole traces through these services, from all over the window, and a few more that have errors. */
export function traceSampler(store: TraceStore, { namespace, timeoutSeconds }: TraceSettings): SampleTraces {
  const read = tracesRead();

  /** A mesh's name has the namespace in it, and the spans of the one in the settings need have none. */
  async function searchesFor(wanted: ServiceName[], window: Window, signal: AbortSignal): Promise<Search[]> {
    const known = await store.services(window, signal);
    const suffixed = groupBy(
      known.filter((one) => one.includes(".")),
      (one) => one.replace(/\.[^.]+$/, ""),
    );
    const exact = new Set(known);
    const searches = wanted.flatMap((one): Search[] => [
      ...(exact.has(one.name)
        ? [{ service: one.name, namespace: one.namespace === namespace ? undefined : one.namespace }]
        : []),
      ...(suffixed.get(one.name) ?? []).sort().map((service) => ({ service })),
    ]);
    return [...new Map(searches.map((one) => [`${one.namespace}/${one.service}`, one])).values()];
  }

  async function sample(wanted: ServiceName[], window: Window, signal: AbortSignal): Promise<Sample> {
    const services = await searchesFor(wanted, window, signal);
    const asked = services.slice(0, mostServices);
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
    const answers = await searchTraces(asked, window, async (query) => {
      const found = await store.traces(query, signal).catch(note);
      return allInTurns(found, spansOf);
    });
    const traces = new Map<Span[], Span[]>();
    const mark = (span: Span): Span => ({ ...span, attributes: { ...span.attributes, [soughtKey]: "true" } });
    for (const spans of answers.sampled) traces.set(spans, spans);
    for (const spans of answers.sought) if (!traces.has(spans)) traces.set(spans, spans.map(mark));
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
  return async (services, window, signal) => {
    const deadline = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    const result = await sample(services, window, AbortSignal.any([signal, deadline])).catch(
      (cause): Sample => ({ spans: [], coverage: failed(read, deadline.aborted ? lateness : cause) }),
    );
    signal.throwIfAborted();
    return result;
  };
}

export function traceCollector(sample: SampleTraces, origin: Origin): Collector {
  return {
    async traces(namespaces, services, window, signal) {
      const { spans, coverage } = await sample(services, window, signal);
      return { records: await recordSpans(origin, spans, namespaces, window), coverage: [coverage] };
    },
  };
}
