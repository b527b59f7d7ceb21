import { groupBy } from "../../evidence/group-by.ts";
import type { SpansContent, TracedRequest } from "../../evidence/kinds/spans.ts";
import { type Evidence, type Origin, seal, type Window } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { requestsIn, type ServedRequest } from "./requests.ts";
import { namespaceOf, type Span, serviceOf, soughtKey, spanRedactor, thinned } from "./span.ts";

const mostRequests = 200;
const mostOperations = 30;
const mostSteps = 30;
const mostAttributes = 12;
const mostValues = 8;

/** What follows from a failure, or repeats the operation, tells nothing about it. */
const outcomeKey =
  /status|error|exception|length|size|port$|^(?:otel|internal|span|url)\.|^http\.(?:url|target|route)$/;

/** An attribute with one value separates nothing, and one with many is an id. */
function tellingKeys(served: ServedRequest[]): string[] {
  const values = new Map<string, Set<string | undefined>>();
  for (const { request } of served) {
    for (const key of Object.keys(request.attributes ?? {})) if (!values.has(key)) values.set(key, new Set());
    if (values.size > 100) break;
  }
  for (const [key, seen] of values) for (const { request } of served) seen.add(request.attributes?.[key]);
  return [...values]
    .filter(([key, { size }]) => size > 1 && size <= mostValues && key !== soughtKey && !outcomeKey.test(key))
    .map(([key]) => key)
    .sort()
    .slice(0, mostAttributes);
}

function trimmed({ attributes = {}, steps, ...rest }: TracedRequest, keys: string[]): TracedRequest {
  const kept = Object.entries(attributes).filter(([key]) => keys.includes(key));
  const outboundFirst = steps.toSorted(
    (a, b) => Number(!a.outbound) - Number(!b.outbound) || a.name.localeCompare(b.name),
  );
  return {
    ...rest,
    steps: outboundFirst.slice(0, mostSteps),
    attributes: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  };
}

/** Gives a namespace to the spans that name none. */
export function placed(spans: Span[], namespaceFor: (service: string) => string | undefined): Span[] {
  return spans.map((span) => {
    const namespace = namespaceOf(span) ? undefined : namespaceFor(serviceOf(span));
    return namespace ? { ...span, resource: { ...span.resource, "k8s.namespace.name": namespace } } : span;
  });
}

/** One record for each operation of each service in these namespaces: those that fail first, then the busiest. */
export async function recordSpans(
  { cluster, hashKey }: Origin,
  spans: Span[],
  namespaces: string[],
  window: Window,
): Promise<Evidence<SpansContent>[]> {
  const redact = spanRedactor(hashKey);
  const traces = groupBy(spans, ({ trace }) => trace).values();
  const served = (await mapInTurns(traces, (trace) => requestsIn(trace.map(redact))))
    .flat()
    .filter(
      ({ service, request: { at } }) => namespaces.includes(service.namespace) && at >= window.from && at <= window.to,
    )
    .sort((a, b) => a.request.at - b.request.at || a.request.trace.localeCompare(b.request.trace));
  const fails = (all: ServedRequest[]): number => Number(all.some(({ request }) => request.error));
  const services = groupBy(served, ({ service }) => `${service.namespace}/${service.name}`).values();
  const records = await mapInTurns(services, (ofService) => {
    const keys = tellingKeys(ofService);
    return [...groupBy(ofService, ({ operation }) => operation).values()]
      .sort((a, b) => fails(b) - fails(a) || b.length - a.length)
      .slice(0, mostOperations)
      .map((all) => {
        const { service, operation, request: first } = all[0] as ServedRequest;
        const requests = thinned(all, mostRequests).map(({ request }) => trimmed(request, keys));
        const content = {
          type: "spans" as const,
          namespace: service.namespace,
          service: service.name,
          operation,
          requests,
        };
        return seal({ source: "traces", cluster, from: first.at, to: requests.at(-1)?.at, content });
      });
  });
  return records.flat();
}
