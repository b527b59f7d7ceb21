import { aside } from "../../incidents/aside.ts";
import type { Baseline } from "../../incidents/baseline.ts";
import { isController } from "../../kubernetes/controllers.ts";
import type { FrozenContext } from "../../rca/context.ts";
import { type Cited, type Scene, sceneOf } from "../../rca/facts/scene.ts";
import { trafficIn } from "../../rca/facts/traffic/traffic.ts";
import { describeRecord } from "../../rca/report/records-text.ts";
import { formatSubject, kindOfSubject, sameSubject } from "../../rca/subject.ts";
import { symptomsIn } from "../../rca/symptoms/symptoms.ts";
import type { PlannedObjectAction } from "../action.ts";
import type { Ending } from "../proposals.ts";
import { rolloutOf } from "../workloads/controller.ts";
import { proofThatItWent } from "./proofs.ts";

const MAX_RECORDS = 3;

export interface Judged {
  ending: Ending;
  /** The context whose records the ending cites. */
  context: FrozenContext;
  /** No later look could find more. */
  isFinal?: boolean;
}

function cited(records: Cited[]): Ending["evidence"] {
  return [...new Map(records.map((record) => [record.ref, record])).values()].slice(0, MAX_RECORDS).map((record) => {
    const { title, excerpt } = describeRecord(record);
    return { ref: record.ref, title, excerpt: record.excerpt ?? excerpt };
  });
}

/**
 * `context` is of the time since the target came up. Latency and errors are judged against their earlier level, so
 * `readHour` gives one that reaches back to before the fault.
 */
export async function judge(
  action: PlannedObjectAction,
  baseline: Baseline | undefined,
  context: FrozenContext,
  readHour: () => Promise<FrozenContext>,
): Promise<Judged> {
  const { verdict, headline, findings, unexplained, evidence } = await aside("report", context, []);
  const seconds = Math.round((context.window.to - context.window.from) / 1000);
  const text = `A fresh RCA of the last ${seconds} s says: ${headline.replace(/\.$/, "")}.`;
  const unverified = (but: string): Judged => ({
    ending: { state: "unverified", text: `${text} ${but}`.trim() },
    context,
  });
  const refs = [...new Set([...findings, ...unexplained].flatMap((claim) => claim.evidence))];
  if (findings.length + unexplained.length > 0) {
    const records = refs.flatMap((ref) => evidence.find((one) => one.ref === ref) ?? []).slice(0, MAX_RECORDS);
    return { ending: { state: "still-failing", text, evidence: records }, context };
  }
  if (verdict !== "healthy") return unverified("");
  const since = sceneOf(context);
  if (lagsBehind(since, action)) return unverified("But what it read does not show this change rolled out.");

  const hasSeries = context.coverage.some(({ topic, outcome }) => topic.type === "series" && outcome !== "unavailable");
  const longer = hasSeries ? await readHour() : undefined;
  const hour = longer && sceneOf(longer);
  const lasting = hour && lastingRise(hour, baseline ?? { about: action.subject, symptoms: [] });
  if (lasting) return { ending: lasting, context: longer };
  if (!baseline?.symptoms.length) {
    const before = baseline ? "saw nothing wrong" : "did not see what was wrong";
    return { ...unverified(`But I ${before} before it, so I cannot tell whether it helped.`), isFinal: true };
  }

  const proofs = baseline.symptoms.map((symptom) => ({ symptom, proof: proofThatItWent(symptom, { since, hour }) }));
  for (const { symptom, proof } of proofs) {
    if ("lacks" in proof) {
      return unverified(
        `But it was proposed because "${formatSubject(symptom.subject)} ${symptom.text}", and ${proof.lacks}.`,
      );
    }
  }
  const shown = proofs.flatMap(({ proof }) => ("shows" in proof ? [proof] : []));
  const records = shown.flatMap((proof) => proof.records);
  // E-numbers belong to one context, and only one is attached.
  const isOfSince = ({ id }: Cited): boolean => context.records.some((record) => record.id === id);
  const attached = longer && !records.every(isOfSince) ? longer : context;
  const own = records.flatMap((record) => attached.records.find(({ id }) => id === record.id) ?? []);
  const shows = [...new Set(shown.map((proof) => proof.shows))].join("; ");
  return {
    ending: { state: "recovered", text: `What was wrong has gone: ${shows}. ${text}`, evidence: cited(own) },
    context: attached,
  };
}

/** The history can lag, and would then show the pods from before the action. */
function lagsBehind(scene: Scene, { subject, uid, generation }: PlannedObjectAction): boolean {
  const object = scene.named(kindOfSubject(subject), subject.namespace, subject.name);
  if (!object || !isController(object)) return false;
  return (object.metadata.uid === uid && object.metadata.generation === generation) || !rolloutOf(object).isComplete;
}

/** Over a short window, latency or errors that have stayed high look like the service's usual level. */
function lastingRise(hour: Scene, { about }: Baseline): Ending | undefined {
  const { slowdowns, failures } = trafficIn(hour);
  const lasting = new Set(
    [...slowdowns, ...failures].flatMap(({ over, marked, record }) => (!over && marked ? record.ref : [])),
  );
  const symptom = symptomsIn(hour).find(
    ({ subject, records }) => sameSubject(subject, about) && records.some(({ ref }) => lasting.has(ref)),
  );
  if (!symptom) return undefined;
  const text = `Its pods are up, but ${about.name} ${symptom.text}.`;
  return { state: "still-failing", text, evidence: cited(symptom.records) };
}
