import pTimeout from "p-timeout";
import { investigate } from "../rca/collect/investigate.ts";
import type { FrozenContext } from "../rca/context.ts";
import type { Report } from "../rca/report/report.ts";
import { aside } from "./aside.ts";
import { type Cluster, clusterNamed } from "./clusters.ts";
import type { Incident } from "./incidents.ts";
import type { RequestQuestion } from "./requests.ts";

const HOUR_MS = 3_600_000;
const LONGEST_WINDOW_MS = 7 * 24 * HOUR_MS;
const AFTER_RESOLUTION_MS = 10 * 60_000;
const READ_WITHIN = { milliseconds: 45_000, message: "the cluster did not answer in time" };

export interface Analysis {
  context: FrozenContext;
  report: Report;
}

/** An RCA that is neither stored nor posted. Nothing, if its target is not there. Throws if the cluster cannot be read. */
export async function runAnalysis(
  clusters: Cluster[],
  asked: RequestQuestion,
  signal: AbortSignal,
): Promise<Analysis | undefined> {
  const question = { ...asked, everySeries: true, sinceMs: Math.min(asked.sinceMs, LONGEST_WINDOW_MS) };
  const over = new AbortController();
  const collecting = investigate(clusterNamed(clusters, asked.cluster).source, question, { signal: over.signal });
  const found = await pTimeout(collecting, { ...READ_WITHIN, signal }).finally(() => over.abort());
  if (!("context" in found)) return undefined;
  const report = await aside("report", found.context, [], signal);
  if (report.verdict === "blind") throw new Error(report.headline);
  return { context: found.context, report };
}

/** From an hour before it began until now, or until just after it was resolved. */
export function periodOf({ startedAt, resolvedAt }: Pick<Incident, "startedAt" | "resolvedAt">): {
  from: Date;
  to: Date;
} {
  const end = Math.min(Date.now(), (resolvedAt?.getTime() ?? Date.now()) + AFTER_RESOLUTION_MS);
  return { from: new Date(Math.min(+startedAt, end) - HOUR_MS), to: new Date(end) };
}

/** An RCA of its whole period. */
export async function analyseIncident(
  clusters: Cluster[],
  incident: Pick<Incident, "question" | "title" | "startedAt" | "resolvedAt">,
  allowed: string[] | undefined,
  signal: AbortSignal,
): Promise<Analysis> {
  const { question, title } = incident;
  if (!question) throw new Error("its alerts name nothing in the cluster");
  const { from, to } = periodOf(incident);
  const window = { at: +to < Date.now() - 1000 ? +to : undefined, sinceMs: +to - +from };
  const isRecording = clusterNamed(clusters, question.cluster).recordedAt !== undefined;
  const found = await runAnalysis(clusters, { ...question, ...(isRecording ? {} : window), allowed }, signal);
  if (!found) throw new Error(`${title} was not found`);
  return found;
}
