import { timeOf } from "../../evidence/time.ts";
import { type PastSymptom, routesOf } from "../../incidents/baseline.ts";
import { badStatesOf } from "../../kubernetes/health.ts";
import { replicasOf } from "../../kubernetes/workloads.ts";
import { workloadsBehind } from "../../rca/facts/calls.ts";
import { requestsIn } from "../../rca/facts/logs/requests.ts";
import { isReady } from "../../rca/facts/pods.ts";
import { referencesIn } from "../../rca/facts/references.ts";
import { bornAt, type Cited, type Observed, type Scene, type Workload } from "../../rca/facts/scene.ts";
import { type Measure, seenOf } from "../../rca/facts/traffic/services.ts";
import { trafficIn } from "../../rca/facts/traffic/traffic.ts";
import { kindOfSubject, type Subject, sameSubject } from "../../rca/subject.ts";
import { type SymptomKind, serviceKey } from "../../rca/symptoms/symptom.ts";

/** `since` is of the time since the target came up. `hour` reaches back to before the fault, where there are series. */
export interface Afterwards {
  since: Scene;
  hour?: Scene;
}

/** The records that show a symptom to have gone, or what is lacking. That nothing was seen is never enough. */
export type Proof = { shows: string; records: Cited[] } | { lacks: string };

type Prover = (symptom: PastSymptom, afterwards: Afterwards) => Proof;

const FEWEST_REQUESTS = 3;
/** The share of requests that a sound service may fail. */
const MOST_FAILING = 0.01;

function workloadNamed(scene: Scene, subject: Subject): Workload | undefined {
  return scene.workloads.find((one) => sameSubject(one.subject, subject));
}

function objectNamed(scene: Scene, subject: Subject): Observed | undefined {
  return scene.named(kindOfSubject(subject), subject.namespace, subject.name);
}

function behind(scene: Scene, key: string | undefined): Workload[] {
  const service = scene.all("Service").find(({ metadata }) => serviceKey(metadata) === key);
  return service ? workloadsBehind(scene, service) : [];
}

function serving({ pods }: Workload): Workload["pods"] {
  return pods.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
}

function duration(ms: number): string {
  return ms < 120_000 ? `${Math.round(ms / 1000)} s` : `${Math.round(ms / 60_000)} minutes`;
}

const jobSucceeded: Prover = ({ subject }, { since }) => {
  const job = workloadNamed(since, subject)?.members.find(
    (one) => one.kind === "Job" && (timeOf(one.status?.completionTime) ?? 0) >= since.window.from - 1000,
  );
  return job
    ? { shows: `Job ${job.metadata.name} has succeeded`, records: [job.record] }
    : { lacks: "no Job has succeeded since" };
};

const podsWork: Prover = (symptom, afterwards) => {
  const { subject, lastedMs = 0 } = symptom;
  const { since } = afterwards;
  if (subject.kind === "Job" || subject.kind === "CronJob") return jobSucceeded(symptom, afterwards);
  const workload = workloadNamed(since, subject);
  const pods = workload ? serving(workload) : [];
  const replicas = workload && replicasOf(workload.top);
  if (pods.length === 0 || (replicas && replicas.ready < replicas.wanted))
    return { lacks: "not all its pods are seen to be ready" };
  const starts = pods.map((pod) =>
    Math.max(
      bornAt(pod),
      ...(pod.status?.containerStatuses ?? []).map(({ state }) => timeOf(state?.running?.startedAt) ?? 0),
    ),
  );
  const upMs = since.window.to - Math.min(...starts);
  if (upMs <= lastedMs) {
    return { lacks: `it ran for ${duration(lastedMs)} before it died, and has been up for only ${duration(upMs)}` };
  }
  return { shows: `${subject.name} is ready`, records: pods.map(({ record }) => record) };
};

const serviceLeadsToPods: Prover = ({ service, subject }, { since }) => {
  const pods = behind(since, service ?? serviceKey(subject)).flatMap(serving);
  return pods.length > 0
    ? { shows: `Service ${service ?? subject.name} leads to ready pods`, records: pods.map(({ record }) => record) }
    : { lacks: "its Service is not seen to lead to a ready pod" };
};

const saysItIsWell: Prover = ({ subject }, { since }) => {
  const object = objectNamed(since, subject);
  const hasConditions = object && "status" in object && "conditions" in Object(object.status);
  return hasConditions && badStatesOf(object).length === 0
    ? { shows: `the conditions of ${subject.name} are good`, records: [object.record] }
    : { lacks: "no condition says that it works" };
};

const referencesResolve: Prover = ({ subject }, { since }) => {
  const object = objectNamed(since, subject);
  const references = object ? referencesIn(since, object).filter(({ optional }) => !optional) : [];
  const targets = references.flatMap(({ resolves, target }) => (resolves && target ? target.record : []));
  return object && targets.length > 0 && references.every(({ resolves, kind }) => resolves || kind.startsWith("Secret"))
    ? { shows: `what ${subject.name} names exists`, records: [object.record, ...targets] }
    : { lacks: "not all that it names is seen to exist" };
};

/** By its own log or, for a call that failed, by that of what it calls. Each route that failed must have served. */
const requestsAreServed: Prover = ({ kind, subject, service, routes: failing = [] }, { since }) => {
  const own = workloadNamed(since, subject);
  const witnesses = [
    ...(own ? [own] : []),
    ...(kind === "call-errors" && failing.length === 0 ? behind(since, service) : []),
  ];
  let lacks = "no request is seen to have been served since";
  for (const workload of witnesses) {
    const routes = routesOf(since, workload);
    const { served, failed } = requestsIn(routes, since.window);
    if (served < FEWEST_REQUESTS) continue;
    const servedOn = (route: string): number =>
      requestsIn(
        routes.filter((one) => one.route === route),
        since.window,
      ).served;
    const untried = failing.find((route) => servedOn(route) === 0);
    if (untried !== undefined)
      lacks = `no request ${untried ? `for ${untried} ` : "like those that failed "}has been served since`;
    else if (failed > MOST_FAILING * (served + failed))
      lacks = `${failed} of ${served + failed} requests have failed since`;
    else {
      const shows = `${workload.name} has served ${served} requests and failed ${failed}`;
      const logs = workload.pods
        .flatMap((pod) => since.recordsOf("log", pod))
        .filter(({ content }) => content.routes?.length);
      return { shows, records: logs };
    }
  }
  return { lacks };
};

/** A rate with no requests in it is 0 or absent, whether or not they would fail. */
const seriesCameBack: Prover = ({ kind, subject }, { since, hour }) => {
  const lacks = { lacks: `no series shows ${kind === "slow" ? "its latency" : "its errors"} back down under traffic` };
  if (!hour) return lacks;
  const { services, slowdowns, workloadsOf } = trafficIn(hour);
  const service = services.find((one) => workloadsOf(one).some((workload) => sameSubject(workload.subject, subject)));
  if (!service) return lacks;
  const latest = (measure: Measure): { record: Cited; value: number }[] =>
    seenOf(service, measure).flatMap((record) => {
      const [at = 0, value = 0] = record.content.points.at(-1) ?? [];
      return at >= since.window.from ? [{ record, value }] : [];
    });
  if (!latest("requests:rate").some(({ value }) => value > 0)) return lacks;
  const measured = latest(kind === "slow" ? "latency:seconds" : "errors:ratio");
  const isDown =
    kind === "slow"
      ? slowdowns.some((one) => one.service === service && one.over)
      : measured.every(({ value }) => value <= MOST_FAILING);
  const shows = `${kind === "slow" ? "the latency" : "the errors"} of ${subject.name} came back down under traffic`;
  return isDown && measured.length > 0 ? { shows, records: measured.map(({ record }) => record) } : lacks;
};

/** The first that holds, or what the first lacks. */
function either(first: Prover, second: Prover): Prover {
  return (symptom, afterwards) => {
    const proofs = [first(symptom, afterwards), second(symptom, afterwards)] as const;
    return proofs.find((proof) => "shows" in proof) ?? proofs[0];
  };
}

const ofItsKind: Prover = (symptom, afterwards) =>
  (workloadNamed(afterwards.since, symptom.subject) ? podsWork : saysItIsWell)(symptom, afterwards);

/** A kind that is not here is never called recovered. */
const provers: Partial<Record<SymptomKind, Prover>> = {
  pending: podsWork,
  blocked: podsWork,
  "not-ready": podsWork,
  restarts: podsWork,
  evicted: podsWork,
  "missing-pods": podsWork,
  "job-failed": jobSucceeded,
  "missed-schedule": jobSucceeded,
  "no-endpoints": serviceLeadsToPods,
  "no-service": serviceLeadsToPods,
  node: saysItIsWell,
  condition: ofItsKind,
  warnings: ofItsKind,
  dangling: referencesResolve,
  "call-errors": either(requestsAreServed, seriesCameBack),
  "log-errors": either(requestsAreServed, seriesCameBack),
  "failing-requests": either(seriesCameBack, requestsAreServed),
  slow: seriesCameBack,
};

export function proofThatItWent(symptom: PastSymptom, afterwards: Afterwards): Proof {
  return provers[symptom.kind]?.(symptom, afterwards) ?? { lacks: "I know of nothing that would show it" };
}
