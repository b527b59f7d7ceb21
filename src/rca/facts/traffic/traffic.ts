import type { SeriesContent } from "../../../evidence/kinds/series.ts";
import { telemetryNames } from "../../../kubernetes/telemetry-names.ts";
import { callsIn, complaintsAbout, workloadsCalled } from "../calls.ts";
import { loudnessOfError } from "../logs/errors.ts";
import { troublesOf } from "../logs/trouble.ts";
import { type Cited, derived, type Scene, type Workload } from "../scene.ts";
import { markedTogether, type Slowdown, slowdownOf } from "./anomalies.ts";
import { type Failure, failureOf } from "./failures.ts";
import { loggedLatencyOf } from "./logged-latency.ts";
import { type Culprit, originsOfSlowness } from "./origins.ts";
import { connect, isTimed, type MeasuredService, type Spans, servicesIn, unmeasured } from "./services.ts";

/** A scene's series and spans, joined to its workloads. */
export interface Traffic {
  services: MeasuredService[];
  slowdowns: Slowdown[];
  failures: Failure[];
  /** Of the slowdowns, best first. */
  origins: Culprit[];
  workloadsOf(service: MeasuredService): Workload[];
}

function workloadsNamed(scene: Scene, { namespace, name, operations }: MeasuredService): Workload[] {
  const called = workloadsCalled(scene, name, namespace);
  if (called.length > 0) return called;
  const pods = new Set(operations.flatMap(({ content }) => content.requests.map(({ pod }) => pod)));
  return scene.workloads.filter(
    (one) =>
      one.namespace === namespace &&
      (telemetryNames(one.template).includes(name) || one.pods.some(({ metadata }) => pods.has(metadata.name))),
  );
}

/** A scene of an earlier instant must not see the samples that came after it. */
export function untilNow(scene: Scene, record: Cited<SeriesContent>): Cited<SeriesContent> {
  if ((record.to ?? 0) <= scene.window.to) return record;
  const points = record.content.points.filter(([at]) => at <= scene.window.to);
  return { ...record, content: { ...record.content, points } };
}

function spansUntilNow(scene: Scene, record: Spans): Spans {
  const requests = record.content.requests.filter(({ at }) => at <= scene.window.to);
  return { ...record, content: { ...record.content, requests } };
}

export const trafficIn = derived((scene): Traffic => {
  const services = servicesIn([
    ...scene.recordsOf("series").map((record) => untilNow(scene, record)),
    ...scene.recordsOf("spans").map((record) => spansUntilNow(scene, record)),
    ...scene.recordsOf("calls"),
  ]);
  const workloads = new Map(services.map((service) => [service, workloadsNamed(scene, service)]));
  const workloadsOf: Traffic["workloadsOf"] = (service) => workloads.get(service) ?? [];
  const serviceOf = new Map(services.flatMap((service) => workloadsOf(service).map((one) => [one, service])));
  const timedByLog = new Set<MeasuredService>();
  for (const workload of scene.workloads) {
    const service = serviceOf.get(workload) ?? unmeasured(workload);
    // Errors say more than the waits that go with them.
    if (isTimed(service) || troublesOf(scene, workload).length > 0) continue;
    const logged = loggedLatencyOf(scene, workload, (record) => untilNow(scene, record));
    if (!logged) continue;
    if (!serviceOf.has(workload)) services.push(service);
    service.series.push(logged);
    service.isGivenUpOn = workload.services.some((one) =>
      complaintsAbout(scene, one).some(
        ({ failure, record }) => failure === "timeout" && loudnessOfError(scene, record),
      ),
    );
    serviceOf.set(workload, service);
    workloads.set(service, workloads.get(service) ?? [workload]);
    timedByLog.add(service);
  }
  // Logs, and some series, time each service and name no calls.
  const namesNoCalls = services.every(({ calls }) => calls.length === 0);
  for (const call of services.length > 0 && (namesNoCalls || timedByLog.size > 0) ? callsIn(scene) : []) {
    const [caller, callee] = [serviceOf.get(call.caller), serviceOf.get(call.callee)];
    if (caller && callee && (namesNoCalls || timedByLog.has(caller) || timedByLog.has(callee))) connect(caller, callee);
  }
  const isTargeted = scene.scope.target !== undefined;
  const slowdowns = markedTogether(services.flatMap((service) => slowdownOf(service, isTargeted)));
  return {
    services,
    slowdowns,
    failures: services.flatMap((service) => failureOf(service, isTargeted)),
    origins: originsOfSlowness(slowdowns),
    workloadsOf,
  };
});
