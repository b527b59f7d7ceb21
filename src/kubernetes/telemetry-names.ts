import type { KubeObject, PodTemplate } from "./objects.ts";
import { selectorOf } from "./selectors.ts";
import { isWorkload, templateOf } from "./workloads.ts";

/** A mesh, and OpenTelemetry's operator, name a service after these labels of its pods. */
const namingLabels = ["service.istio.io/canonical-name", "app.kubernetes.io/name", "app"];

function byLabel(labels: Record<string, string> | undefined): string[] {
  return namingLabels.flatMap((key) => labels?.[key] || []).slice(0, 1);
}

/** The names under which these pods may report their series and spans. */
export function telemetryNames({ metadata, spec }: PodTemplate): string[] {
  const env = spec.containers.flatMap(({ env = [] }) => env);
  const given = env.flatMap(({ name, value }) => (name === "OTEL_SERVICE_NAME" && value) || []);
  return [...given, ...byLabel(metadata?.labels)];
}

/** The same for a workload or a Service, with its own name. */
export function telemetryNamesOf(object: KubeObject): string[] {
  if (object.kind === "Service") return [object.metadata.name, ...byLabel(selectorOf(object))];
  return isWorkload(object) ? [object.metadata.name, ...telemetryNames(templateOf(object))] : [];
}

/** The same, each with its namespace. */
export function servicesNamedAfter(object: KubeObject): { namespace: string; name: string }[] {
  return telemetryNamesOf(object).map((name) => ({ namespace: object.metadata.namespace ?? "", name }));
}
