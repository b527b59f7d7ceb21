import { groupBy } from "../evidence/group-by.ts";
import type { Route } from "../evidence/kinds/log.ts";
import { shorten } from "../evidence/redact/text.ts";
import { timeOf } from "../evidence/time.ts";
import { catalogue } from "../rca/causes/catalogue.ts";
import type { FrozenContext } from "../rca/context.ts";
import { routesIn } from "../rca/facts/logs/requests.ts";
import { countIn } from "../rca/facts/logs/trend.ts";
import { bornAt, type Scene, type Workload } from "../rca/facts/scene.ts";
import { conclude } from "../rca/gate/conclusions.ts";
import type { Finding } from "../rca/report/report.ts";
import { formatSubject, type Subject, sameSubject } from "../rca/subject.ts";
import { type Symptom, symptomKinds } from "../rca/symptoms/symptom.ts";

/** What was wrong when an action was proposed. It has recovered only once each of these is shown to have gone. */
export interface Baseline {
  /** What the RCA afterwards asks about. */
  about: Subject;
  symptoms: PastSymptom[];
}

export interface PastSymptom extends Pick<Symptom, "kind" | "subject" | "service" | "text"> {
  /** Of a pod that died: how long it had run by then. */
  lastedMs?: number;
  /** Of errors in a log: the routes on which requests failed. */
  routes?: string[];
}

const MOST_ROUTES = 10;

/** `finding` is what the action answers. Without one, it is all that the context shows wrong with its target. */
export function baselineIn(
  context: FrozenContext,
  about: Subject,
  finding?: Pick<Finding, "cause" | "subject">,
): Baseline | undefined {
  const { now, findings, unexplained } = conclude(context, catalogue, []);
  const answered = findings.filter(
    ({ judgement: { hypothesis } }) =>
      !finding || (hypothesis.cause === finding.cause && sameSubject(hypothesis.subject, finding.subject)),
  );
  // Other rules, or a model, may have made that finding.
  if (finding && answered.length === 0) return undefined;
  const all = [...answered.flatMap(({ judgement }) => judgement.effects), ...(finding ? [] : unexplained)];
  const loud = all.filter(({ background }) => !background);
  const shown = loud.length > 0 ? loud : all;
  // A quota or a Node is in the way of many workloads, and says nothing of the one that was mended.
  const impaired = finding && !about.namespace ? answered[0]?.judgement.candidate.workload?.subject : undefined;
  const own = shown.filter(({ subject }) => sameSubject(subject, impaired ?? about));
  const symptoms = withoutEchoes(own.length > 0 ? own : shown);
  const groups = groupBy(symptoms, ({ kind, subject, service }) => `${kind} ${formatSubject(subject)} ${service}`);
  return { about: impaired ?? about, symptoms: [...groups.values()].flatMap((group) => summed(now, group)) };
}

/**
 * What a pod logs while it is down is part of its being down, what it stops logging while it fails is part of its
 * failing, and an alert repeats what it was raised on.
 */
function withoutEchoes(symptoms: Symptom[]): Symptom[] {
  const witness = ({ kind }: Symptom): string => symptomKinds[kind].witness;
  const down = new Set(symptoms.filter((one) => witness(one) === "kubernetes" && !one.minor).map(({ pod }) => pod));
  const fails = ({ subject }: Symptom): boolean =>
    symptoms.some(
      (other) => ["failing-requests", "log-errors"].includes(other.kind) && sameSubject(other.subject, subject),
    );
  const kept = symptoms
    .filter((one) => !(one.kind === "stopped-work" && one.minor && fails(one)))
    .filter((one) => (witness(one) === "application" ? !one.pod || !down.has(one.pod) : witness(one) !== "alert"));
  return kept.length > 0 ? kept : symptoms;
}

function summed(scene: Scene, group: Symptom[]): PastSymptom[] {
  return group.slice(0, 1).map(({ kind, subject, service, text, workload }) => {
    const lives = kind === "restarts" || kind === "evicted" ? group.map(lifeOf) : [];
    const failing = symptomKinds[kind].witness === "application" && workload ? routesOf(scene, workload) : [];
    const routes = failing.filter(({ failed }) => countIn(failed, scene.window) > 0).map(({ route }) => route);
    return {
      ...{ kind, subject, service, text: shorten(text, 200) },
      ...(lives.length > 0 && { lastedMs: Math.max(...lives) }),
      ...(routes.length > 0 && { routes: [...new Set(routes)].slice(0, MOST_ROUTES) }),
    };
  });
}

export function routesOf(scene: Scene, { pods }: Workload): Route[] {
  return routesIn({ activities: pods.flatMap((pod) => scene.recordsOf("log", pod)) });
}

function lifeOf({ pod, since }: Symptom): number {
  const statuses = [...(pod?.status?.initContainerStatuses ?? []), ...(pod?.status?.containerStatuses ?? [])];
  const runs = statuses
    .flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated])
    // A container that could not start is dated from 1970.
    .flatMap((end) =>
      end && timeOf(end.startedAt) ? (timeOf(end.finishedAt) ?? 0) - (timeOf(end.startedAt) ?? 0) : [],
    );
  if (runs.length > 0) return Math.max(0, ...runs);
  const hasDied = statuses.some(({ state, lastState }) => state?.terminated ?? lastState?.terminated);
  return pod && since && !hasDied ? Math.max(0, since - bornAt(pod)) : 0;
}
