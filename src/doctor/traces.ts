import type { TraceSettings } from "../config/telemetry.ts";
import { namespaceOf, type Span } from "../sources/traces/span.ts";
import type { TraceStore } from "../sources/traces/store.ts";
import { type CheckResult, ok, warning } from "./result.ts";

const mostServices = 5;

/** Reads real traces, and sees whether their spans can be placed in a namespace. */
export async function checkTraces(
  store: TraceStore,
  settings: TraceSettings,
  signal: AbortSignal,
): Promise<CheckResult> {
  const { product } = store;
  const window = { from: Date.now() - 3_600_000, to: Date.now() };
  // Jaeger traces itself.
  const services = (await store.services(window, signal)).filter((name) => !name.startsWith("jaeger"));
  const asked = services.slice(0, mostServices).map((service) => store.traces({ service, window }, signal));
  const found = (await Promise.all(asked)).flat();
  const spans: Span[] = (await Promise.all(found.map((trace) => trace.spans()))).flat();
  if (spans.length === 0)
    return warning(
      `${product} has no trace of the last hour`,
      `Send it spans, and check ${product.toLowerCase()}.labels.`,
    );
  if (settings.namespace || spans.some(namespaceOf)) return ok(`${product} has traces of ${services.length} services`);
  return warning(
    `${product}'s spans have no k8s.namespace.name, so none is read`,
    `Add it with the Collector's k8sattributes processor, or set ${product.toLowerCase()}.namespace.`,
  );
}
