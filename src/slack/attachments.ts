import { Readable } from "node:stream";
import type { Queryable } from "../database/database.ts";
import { giveWay } from "../evidence/turns.ts";
import { backoffMs, type Due, type Job } from "../jobs/job.ts";
import { type Lease, withLease } from "../jobs/lease.ts";
import { deliverSoon, refreshMessage } from "../jobs/outbox.ts";
import type { Attachment } from "./blocks.ts";
import { refusalOf, retryAfterMs, SLACK_TIMEOUT_MS, type Slack } from "./client.ts";
import type { MessageView, SlackBot } from "./feature.ts";
import { findPosted } from "./find-posted.ts";
import { label } from "./markup.ts";
import { awaitTurn, holdTurns, UPLOADS } from "./pace.ts";

export const ATTACH_JOB = "attach";
/** Waiting out a rate limit is no attempt. */
const MAX_ATTEMPTS = 6;

class UploadRefused extends Error {}

interface Uploaded {
  name: string;
  id: string;
  title: string;
  slot?: string;
}

interface Pending {
  id: string;
  view: string;
  subjectId: string;
  channel: string;
  threadTs: string;
  since: Date;
  version: number;
  attempts: number;
  shared: string[];
  /** Sent to Slack by an attempt that may or may not have gone on to share them. */
  uploaded: Uploaded[] | null;
  /** The shared files that have a slot, oldest first. */
  slotted: Uploaded[];
}

/** Shares a message's files in its thread. It is a job of its own, so a slow or failed upload holds up no verdict. */
export function attachmentJob({ db, enqueue, slack }: SlackBot, views: Record<string, MessageView>): Job {
  async function share(files: Attachment[], shared: string[], pending: Pending, lease: Lease): Promise<void> {
    const uploaded: Uploaded[] = [];
    for (const file of files) {
      await awaitTurn(db, UPLOADS, lease.signal);
      uploaded.push(await upload(slack, file));
    }
    const [first, ...rest] = uploaded.map(({ id, title }) => ({ id, title }));
    if (!first) return;
    await lease.save((tx) => noteUploaded(tx, pending, shared, uploaded));
    const place = { channel_id: pending.channel, thread_ts: pending.threadTs };
    await slack.uploads.files.completeUploadExternal({ ...place, files: [first, ...rest] });
    shared.push(...files.map(({ name }) => name));
    pending.slotted.push(...uploaded.filter(({ slot }) => slot));
  }

  async function attach(pending: Pending, lease: Lease): Promise<void> {
    // Only a process that died gets this far, and drawing a picture may be what killed it.
    if (pending.attempts > MAX_ATTEMPTS) throw new Error("the upload was interrupted too often");
    const lately = await sharedByLastAttempt(slack, pending);
    const shared = [...pending.shared, ...lately.map(({ name }) => name)];
    pending.slotted.push(...lately.filter(({ slot }) => slot));
    const message = await views[pending.view]?.(pending.subjectId);
    const files = ((await message?.files?.()) ?? []).filter(({ name }) => !shared.includes(name));
    /** Why the files will not go, if another attempt cannot help. */
    const failureOf = (some: Attachment[]): Promise<string | undefined> =>
      share(some, shared, pending, lease).then(
        () => undefined,
        (error) => {
          const isLast = pending.attempts === MAX_ATTEMPTS && !retryAfterMs(error) && !lease.signal.aborted;
          return refusalOf(error) ?? (error instanceof UploadRefused || isLast ? error.message : Promise.reject(error));
        },
      );
    const failures: string[] = [];
    // Together they make one message. If that fails they go singly, so that one file does not cost the rest.
    if (files.length === 1 || (await failureOf(files))) {
      for (const file of files) {
        const failure = await failureOf([file]);
        if (failure) failures.push(`${file.name}: ${failure}`);
      }
    }
    const gone = await deleteReplaced(slack, pending);
    const names = [...new Set([...shared, ...files.map(({ name }) => name)])].filter((name) => !gone.includes(name));
    await lease.save(async (tx) => {
      await markShared(tx, pending, names);
      if (failures.length > 0) await noteFailure(tx, pending, failures.join(", "));
    });
    if (failures.length > 0) deliverSoon(enqueue, pending.channel);
  }

  return {
    name: ATTACH_JOB,
    concurrency: 2,
    due: () => messagesWithDueFiles(db),
    run: (id, shutdown, log) =>
      withLease(db, `files/${id}`, shutdown, async (lease) => {
        const pending = await beginAttempt(db, id);
        if (!pending) return;
        try {
          await attach(pending, lease);
        } catch (err) {
          lease.signal.throwIfAborted();
          log.warn({ err, attempts: pending.attempts }, "could not upload attachments");
          const holdMs = retryAfterMs(err);
          if (holdMs !== undefined) await holdTurns(db, UPLOADS, holdMs);
          const attempts = pending.attempts - (holdMs === undefined ? 0 : 1);
          if (refusalOf(err) || attempts >= MAX_ATTEMPTS) {
            await lease.save((tx) => giveUp(tx, pending, refusalOf(err) ?? "ongrid's log has the cause"));
            return deliverSoon(enqueue, pending.channel);
          }
          const afterMs = holdMs ?? backoffMs(pending.attempts + 1);
          await lease.save((tx) => retryLater(tx, id, afterMs, attempts));
          enqueue(ATTACH_JOB, id, { afterMs });
        }
      }),
  };
}

async function sharedByLastAttempt(slack: Slack, pending: Pending): Promise<Uploaded[]> {
  const { uploaded } = pending;
  if (!uploaded) return [];
  const found = await findPosted(slack, pending, ({ files }) => files.some(({ id }) => id === uploaded[0]?.id));
  return found ? uploaded : [];
}

/** Leaves the last file of each slot, and gives the names that are gone. One that Slack will not delete stays. */
async function deleteReplaced(slack: Slack, pending: Pending): Promise<string[]> {
  const kept = [...new Map(pending.slotted.map((file) => [file.slot, file])).values()];
  const replaced = pending.slotted.filter((file) => !kept.includes(file));
  for (const { id } of replaced)
    await slack.web.files.delete({ file: id }).catch((error) => refusalOf(error) ?? Promise.reject(error));
  pending.slotted = kept;
  return replaced.map(({ name }) => name).filter((name) => !kept.some((file) => file.name === name));
}

/** While the socket takes them, fetch would copy and write all the chunks in one go. */
async function* inTurns(chunks: Buffer[]): AsyncGenerator<Buffer> {
  for (const chunk of chunks) {
    await giveWay();
    yield chunk;
  }
}

/** In steps, unlike the client's `uploadV2`, so that the ids are known before anything is shared. */
async function upload(slack: Slack, { name, title, altText, content, ...file }: Attachment): Promise<Uploaded> {
  const chunks = Array.isArray(content) ? content : [Buffer.from(content)];
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  const slot = await slack.web.files.getUploadURLExternal({ filename: name, length, alt_txt: altText });
  if (!slot.upload_url || !slot.file_id) throw new Error("Slack gave no upload URL");
  const response = await slack.outbound.fetch(slot.upload_url, {
    method: "POST",
    headers: { "content-length": String(length) },
    body: Readable.from(inTurns(chunks)),
    duplex: "half",
    redirect: "manual",
    signal: AbortSignal.timeout(6 * SLACK_TIMEOUT_MS),
  });
  await response.body?.cancel();
  const { ok, status } = response;
  if (!ok) throw new (status < 500 && status !== 429 ? UploadRefused : Error)(`Slack answered with status ${status}`);
  return { name, id: slot.file_id, title: label(title, 200), slot: file.slot };
}

async function messagesWithDueFiles(db: Queryable): Promise<Due[]> {
  const sql = "SELECT id, priority FROM outbox WHERE files_due_at <= now() ORDER BY priority, files_due_at LIMIT 50";
  return (await db.query<Due>(sql)).rows;
}

async function beginAttempt(db: Queryable, id: string): Promise<Pending | undefined> {
  const { rows } = await db.query<Pending>(
    `UPDATE outbox SET files_attempts = files_attempts + 1 WHERE id = $1 AND files_due_at <= now()
     RETURNING id, view, subject_id AS "subjectId", channel, coalesce(thread_ts, ts) AS "threadTs", version,
       created_at AS since, files_attempts AS attempts, files_shared AS shared, files_uploaded AS uploaded,
       files_slotted AS slotted`,
    [id],
  );
  return rows[0];
}

async function noteUploaded(
  tx: Queryable,
  { id, slotted }: Pending,
  shared: string[],
  uploaded: Uploaded[],
): Promise<void> {
  const sql = "UPDATE outbox SET files_shared = $2, files_uploaded = $3, files_slotted = $4 WHERE id = $1";
  await tx.query(sql, [id, shared, JSON.stringify(uploaded), JSON.stringify(slotted)]);
}

async function markShared(tx: Queryable, { id, version, slotted }: Pending, shared: string[]): Promise<void> {
  await tx.query(
    `UPDATE outbox SET files_shared = $3, files_uploaded = NULL, files_slotted = $4, files_attempts = 0,
       files_due_at = CASE WHEN version = $2 THEN NULL ELSE now() END WHERE id = $1`,
    [id, version, shared, JSON.stringify(slotted)],
  );
}

async function retryLater(tx: Queryable, id: string, ms: number, attempts: number): Promise<void> {
  const sql = "UPDATE outbox SET files_due_at = now() + $2 * interval '1 ms', files_attempts = $3 WHERE id = $1";
  await tx.query(sql, [id, ms, attempts]);
}

async function giveUp(tx: Queryable, pending: Pending, failure: string): Promise<void> {
  await tx.query("UPDATE outbox SET files_due_at = NULL WHERE id = $1", [pending.id]);
  await noteFailure(tx, pending, failure);
}

/** Has the message say so, once: each update of it has its files looked at again. */
async function noteFailure(tx: Queryable, pending: Pending, failure: string): Promise<void> {
  const sql = "UPDATE outbox SET files_failure = $2 WHERE id = $1 AND files_failure IS DISTINCT FROM $2";
  if ((await tx.query(sql, [pending.id, failure])).rowCount) await refreshMessage(tx, pending);
}
