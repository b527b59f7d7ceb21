import type { Queryable } from "../database/database.ts";
import { type Subject, sameSubject } from "../rca/subject.ts";
import { readContext } from "./contexts.ts";
import { type Incident, incidentOfThread, threadsOf } from "./incidents.ts";
import { whenOver } from "./occurrences.ts";
import { clusterOf, type ReportedRequest, readRequest, showsVerdict } from "./requests.ts";
import { requestsInThread } from "./threads.ts";

/** One matter and all that was asked about it: an incident, or a thread of reports that no alert began. */
export interface Investigation
  extends Pick<Incident, "channel" | "cluster" | "title" | "question" | "startedAt" | "resolvedAt"> {
  incident?: Incident;
  threads: string[];
  /** Oldest first. */
  reports: ReportedRequest[];
}

/** Nothing, if the thread has neither a card nor a report. */
export async function investigationIn(
  db: Queryable,
  channel: string,
  thread: string,
): Promise<Investigation | undefined> {
  const incident = await incidentOfThread(db, channel, thread);
  if (incident) return investigationOf(db, incident);
  const reports = await reportsIn(db, channel, [thread]);
  const [first] = reports;
  if (!first) return undefined;
  const { question, outcome, createdAt } = first;
  return {
    channel,
    cluster: clusterOf(first),
    title: outcome.scope,
    question,
    startedAt: new Date(question.at ?? createdAt),
    resolvedAt: await whenOver(db, reports),
    threads: [thread],
    reports,
  };
}

export async function investigationOf(db: Queryable, incident: Incident): Promise<Investigation> {
  const threads = await threadsOf(db, incident.id);
  return {
    ...incident,
    incident,
    threads,
    reports: await reportsIn(db, incident.channel, threads, incident.request?.id),
  };
}

async function reportsIn(db: Queryable, channel: string, threads: string[], also = ""): Promise<ReportedRequest[]> {
  const asked = (await Promise.all(threads.map((thread) => requestsInThread(db, channel, thread)))).flat();
  const ids = new Set([also, ...asked.filter(({ question }) => showsVerdict(question)).map(({ id }) => id)]);
  const requests = await Promise.all([...ids].map((id) => readRequest(db, id)));
  return requests.filter((one) => one?.state === "reported").sort((a, b) => +a.createdAt - +b.createdAt);
}

/** What it first asked about, what was found at fault, and what the fixes would change. */
export async function subjectsOf(db: Queryable, { cluster, reports }: Investigation): Promise<Subject[]> {
  const own = reports.filter((report) => clusterOf(report) === cluster);
  const hash = own[0]?.question.target && own[0].contextHash;
  const target = hash ? (await readContext(db, hash)).scope.target : undefined;
  const found = own
    .flatMap(({ outcome }) => [...outcome.findings, ...outcome.recovered])
    .flatMap(({ subject, trigger, fix }) => [subject, trigger?.subject, fix?.subject]);
  return [target, ...found]
    .filter((subject) => subject !== undefined)
    .filter((subject, index, all) => all.findIndex((other) => sameSubject(other, subject)) === index);
}
