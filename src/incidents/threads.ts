import { setTimeout as sleep } from "node:timers/promises";
import type { Queryable } from "../database/database.ts";
import { messageId } from "../jobs/outbox.ts";
import { type FrozenContext, numberedAfter } from "../rca/context.ts";
import { readContext } from "./contexts.ts";
import { type RcaRequest, REQUEST_VIEW, requestMessage } from "./requests.ts";

const MOST_REQUESTS = 50;
const WAIT_FOR_EARLIER_MS = 10_000;

const MESSAGES = "outbox o LEFT JOIN outbox parent ON parent.id = o.parent_id";
const THREAD = "coalesce(o.thread_ts, parent.thread_ts, parent.ts, o.ts)";

type Asked = Pick<RcaRequest, "id" | "state" | "question" | "contextHash"> & { finishedAt: Date | null };

/** Newest first. A report that opened the thread is one of them. */
export async function requestsInThread(db: Queryable, channel: string, thread: string): Promise<Asked[]> {
  const { rows } = await db.query<Asked>(
    `SELECT id, state, question, context_hash AS "contextHash", finished_at AS "finishedAt"
     FROM rca_requests WHERE id = ANY (ARRAY(
       SELECT o.subject_id::uuid FROM ${MESSAGES} WHERE o.channel = $1 AND o.view = $2 AND ${THREAD} = $3))
     ORDER BY created_at DESC, id LIMIT $4`,
    [channel, REQUEST_VIEW, thread, MOST_REQUESTS],
  );
  return rows;
}

/** Numbers a request's records so that no E-number means two things in its thread. It waits briefly for earlier requests there. */
export async function numberedForThread(
  db: Queryable,
  { id, channel, askedBy }: RcaRequest,
  context: FrozenContext,
  signal: AbortSignal,
): Promise<FrozenContext> {
  const { rows } = await db.query<{ thread: string | null }>(
    `SELECT ${THREAD} AS thread FROM ${MESSAGES} WHERE o.id = $1 AND coalesce(o.thread_ts, o.parent_id) IS NOT NULL`,
    [messageId(requestMessage(id))],
  );
  const thread = rows[0]?.thread;
  if (!thread) return context;
  const giveUpAt = Date.now() + (askedBy ? WAIT_FOR_EARLIER_MS : 0);
  for (;;) {
    const all = await requestsInThread(db, channel, thread);
    const earlier = all.slice(all.findIndex((one) => one.id === id) + 1);
    if (Date.now() >= giveUpAt || !earlier.some(({ state }) => state === "queued" || state === "running")) {
      // One that had to ask back ends after later ones.
      const lastEndedFirst = all.toSorted((a, b) => Number(b.finishedAt) - Number(a.finishedAt));
      const hash = lastEndedFirst.find(({ contextHash }) => contextHash)?.contextHash;
      return hash ? numberedAfter(context, await readContext(db, hash)) : context;
    }
    await sleep(200, undefined, { signal });
  }
}
