import { type Queryable, storableText } from "../database/database.ts";
import { type Due, type Enqueue, PRIORITY } from "../jobs/job.ts";
import { revokeLease } from "../jobs/lease.ts";
import { addMessage, type Destination, deliverSoon, type MessageKey, refreshMessage } from "../jobs/outbox.ts";
import type { Question } from "../rca/collect/investigate.ts";
import type { FrozenContext } from "../rca/context.ts";
import type { Report } from "../rca/report/report.ts";
import { upgradeReport } from "../rca/report/upgrade.ts";
import type { Subject } from "../rca/subject.ts";
import { dropUnusedContexts, saveContext } from "./contexts.ts";

export const REQUEST_VIEW = "rca";
/** Automatic runs have a queue of their own, so that no storm of them can hold up a person. */
export const REQUEST_JOBS = { person: "rca", automatic: "rca-automatic" } as const;

export const CHANNEL_OF_REQUEST = "SELECT channel FROM rca_requests WHERE id = $1";

const PROGRESS_AFTER_MS = 2000;
/** An answer that comes sooner is posted as it is, with no "Looking at" before it. */
export const PROMPT_MS = 600;
const IS_OPEN = "state IN ('queued', 'running')";

/** A short answer to give in place of the report. `causes` are the beginnings of causes' ids, and `subject` is a name that is blamed. */
export type Show =
  | { kind: "logs"; errorsOnly?: boolean; search?: string }
  | { kind: "chart"; measure?: string }
  | { kind: "cause"; name: string; causes: string[]; subject?: string }
  | { kind: "events" | "status" | "firing" | "still" | "fix" };

export interface RequestQuestion extends Question {
  /** The first configured one, if absent. */
  cluster?: string;
  changesOnly?: boolean;
  show?: Show;
  /** Shown under the answer, or above it in an automatic run. */
  notice?: string;
}

export interface NewRequest {
  /** A UUID. Filing the same one again does nothing. */
  id: string;
  channel: string;
  /** Null for an automatic run. */
  askedBy: string | null;
  timeZone: string;
  question: RequestQuestion;
  rerunOf?: string;
}

export type RequestOutcome =
  | { state: "reported"; outcome: Report }
  | { state: "unclear"; outcome: { choices: Subject[] } | { nearest: Subject[] } }
  | { state: "failed"; outcome: { reason: string } }
  | { state: "cancelled"; outcome: { by: string } };

export type RcaRequest = Omit<NewRequest, "rerunOf"> & {
  attempts: number;
  progress: string | null;
  contextHash: string | null;
  createdAt: Date;
} & (RequestOutcome | { state: "queued" | "running"; outcome: null });

export type ReportedRequest = Extract<RcaRequest, { state: "reported" }>;

const COLUMNS = `id, channel, asked_by AS "askedBy", time_zone AS "timeZone", question, state, attempts, progress, outcome,
  context_hash AS "contextHash", created_at AS "createdAt"`;

/** False where a report is made only to read logs or the like from: nobody sees its findings, so nothing may rest on them. */
export function showsVerdict({ show }: RequestQuestion): boolean {
  return !show || show.kind === "still" || show.kind === "fix";
}

/** By its configured name. A report has the name that its records bear, which for a recording may be another. */
export function clusterOf({ question, outcome }: ReportedRequest): string {
  return question.cluster ?? outcome.cluster;
}

export function requestMessage(id: string): MessageKey {
  return { view: REQUEST_VIEW, subjectId: id };
}

export function requestLease(id: string): string {
  return `rca/${id}`;
}

/** Stores the request with the one message that will show it. Call `startRequest` after the commit. */
export async function fileRequest(tx: Queryable, request: NewRequest, destination: Destination): Promise<void> {
  const { id, channel, askedBy, timeZone, question, rerunOf } = request;
  const { rowCount } = await tx.query(
    `INSERT INTO rca_requests (id, channel, asked_by, time_zone, question, rerun_of)
     VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
    [id, channel, askedBy, timeZone, JSON.stringify(question), rerunOf],
  );
  const priority = askedBy ? PRIORITY.person : PRIORITY.automatic;
  if (rowCount) await addMessage(tx, requestMessage(id), destination, priority, askedBy ? PROMPT_MS : 0);
}

export function startRequest(enqueue: Enqueue, request: Pick<NewRequest, "id" | "channel" | "askedBy">): void {
  enqueue(request.askedBy ? REQUEST_JOBS.person : REQUEST_JOBS.automatic, request.id);
  deliverSoon(enqueue, request.channel, request.askedBy ? PROMPT_MS : 0);
}

export async function readRequest(db: Queryable, id: string): Promise<RcaRequest | undefined> {
  if (!/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(id)) return undefined;
  const [request] = (await db.query<RcaRequest>(`SELECT ${COLUMNS} FROM rca_requests WHERE id = $1`, [id])).rows;
  return request?.state === "reported" ? { ...request, outcome: upgradeReport(request.outcome) } : request;
}

/** Open requests that no worker holds. */
export async function unheldRequests(db: Queryable, automatic: boolean): Promise<Due[]> {
  const { rows } = await db.query<Due>(
    `SELECT id FROM rca_requests WHERE ${IS_OPEN} AND (asked_by IS NULL) = $1
       AND NOT EXISTS (SELECT FROM leases WHERE key = 'rca/' || id AND expires_at > now())
     ORDER BY created_at LIMIT 100`,
    [automatic],
  );
  return rows;
}

export async function beginRequest(tx: Queryable, id: string): Promise<RcaRequest | undefined> {
  const { rows } = await tx.query<RcaRequest>(
    `UPDATE rca_requests SET state = 'running', attempts = attempts + 1 WHERE id = $1 AND ${IS_OPEN} RETURNING ${COLUMNS}`,
    [id],
  );
  return rows[0];
}

export async function noteProgress(tx: Queryable, id: string, step: string): Promise<void> {
  const sql = `UPDATE rca_requests SET progress = $2 WHERE id = $1 AND ${IS_OPEN}`;
  const { rowCount } = await tx.query(sql, [id, storableText(step)]);
  if (rowCount) await refreshMessage(tx, requestMessage(id), PROGRESS_AFTER_MS);
}

/** A request ends once: this gives nothing if it had ended already. */
export async function endRequest(
  tx: Queryable,
  id: string,
  { state, outcome }: RequestOutcome,
  contextHash?: string,
): Promise<RcaRequest | undefined> {
  const { rows } = await tx.query<RcaRequest>(
    `UPDATE rca_requests SET state = $2, outcome = $3, context_hash = $4, progress = NULL, finished_at = now()
     WHERE id = $1 AND ${IS_OPEN} RETURNING ${COLUMNS}`,
    [id, state, JSON.stringify(outcome), contextHash],
  );
  if (rows[0]) await refreshMessage(tx, requestMessage(id));
  return rows[0];
}

/** Puts a later judgement in the report's place: of the same Frozen Context, or of one that extends it. */
export async function reviseReport(
  tx: Queryable,
  { id, contextHash }: Pick<RcaRequest, "id" | "contextHash">,
  report: Report,
  context?: FrozenContext,
): Promise<void> {
  const extended = context?.hash === contextHash ? undefined : context;
  if (extended) await saveContext(tx, extended);
  await tx.query("UPDATE rca_requests SET outcome = $2, context_hash = $3 WHERE id = $1 AND state = 'reported'", [
    id,
    JSON.stringify(report),
    extended?.hash ?? contextHash,
  ]);
  if (extended) await dropUnusedContexts(tx, [contextHash, extended.hash]);
  await refreshMessage(tx, requestMessage(id));
}

export async function cancelRequest(tx: Queryable, id: string, by: string): Promise<RcaRequest | undefined> {
  await revokeLease(tx, requestLease(id));
  return endRequest(tx, id, { state: "cancelled", outcome: { by } });
}

/** Puts a request whose target was unclear back in the queue. Of two choices at once, the first counts. */
export async function clarifyRequest(tx: Queryable, id: string, question: RequestQuestion): Promise<void> {
  const { rowCount } = await tx.query(
    `UPDATE rca_requests SET state = 'queued', question = $2, outcome = NULL, attempts = 0, finished_at = NULL
     WHERE id = $1 AND state = 'unclear'`,
    [id, JSON.stringify(question)],
  );
  if (rowCount) await refreshMessage(tx, requestMessage(id));
}
