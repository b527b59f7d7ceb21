import type { Database, Queryable } from "../database/database.ts";
import type { Job } from "../jobs/job.ts";
import { hourly } from "../jobs/pruning.ts";
import { dropUnusedContexts } from "./contexts.ts";
import { INCIDENT_VIEW } from "./incidents.ts";
import { REQUEST_VIEW } from "./requests.ts";

const ROWS_AT_ONCE = 200;

/** `$1` is the cut-off. An incident is open while an alert fires, and cites its own report and those in its thread. */
const EXPIRED = `
  WITH open AS (
    SELECT request_id, id FROM incidents
    WHERE coalesce(merged_into, id) IN (SELECT incident_id FROM alerts WHERE resolved_at IS NULL))
  SELECT id FROM rca_requests r
  WHERE finished_at < $1
    AND NOT EXISTS (SELECT FROM open WHERE request_id = r.id)
    AND id::text NOT IN (
      SELECT report.subject_id FROM open JOIN outbox card ON card.id = $3::text || '/' || open.id
      JOIN outbox report ON report.view = $2 AND (
        report.parent_id = card.id OR (report.channel, report.thread_ts) = (card.channel, card.ts)))
    AND id NOT IN (SELECT request_id FROM feedback)
    AND id NOT IN (SELECT request_id FROM proposals WHERE request_id IS NOT NULL)
    AND id NOT IN (SELECT request_id FROM occurrences WHERE ended_at IS NULL OR ended_at >= $1 OR check_at IS NOT NULL)
    AND id NOT IN (SELECT request_id FROM second_looks WHERE outcome IS NULL)
  LIMIT ${ROWS_AT_ONCE} FOR UPDATE OF r SKIP LOCKED`;

async function removeSome(tx: Queryable, before: Date): Promise<number> {
  const { rows } = await tx.query<{ id: string }>(EXPIRED, [before, REQUEST_VIEW, INCIDENT_VIEW]);
  const ids = rows.map(({ id }) => id);
  await tx.query("DELETE FROM occurrences WHERE request_id = ANY ($1)", [ids]);
  await tx.query("UPDATE incidents SET request_id = NULL WHERE request_id = ANY ($1)", [ids]);
  // A message stays while others hang on it, which its deletion would take along.
  await tx.query(
    `DELETE FROM outbox o WHERE id = ANY (SELECT $2::text || '/' || unnest($1::text[]))
       AND NOT EXISTS (SELECT FROM outbox WHERE parent_id = o.id)`,
    [ids, REQUEST_VIEW],
  );
  const removed = await tx.query<{ hash: string | null }>(
    "DELETE FROM rca_requests WHERE id = ANY ($1) RETURNING context_hash AS hash",
    [ids],
  );
  await dropUnusedContexts(
    tx,
    removed.rows.map(({ hash }) => hash),
  );
  return ids.length;
}

/** Removes old reports and their Frozen Contexts, but none that an open incident, feedback or a proposal cites. */
export function retentionJob(db: Database, days: number): Job {
  return hourly("retention", async (shutdown) => {
    const before = new Date(Date.now() - days * 86_400_000);
    while ((await db.transaction((tx) => removeSome(tx, before))) === ROWS_AT_ONCE) shutdown.throwIfAborted();
  });
}
