import { type Database, type Queryable, storableText } from "../../database/database.ts";
import type { State } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import type { Lookup } from "../store.ts";
import {
  type Edits,
  earliestSightings,
  type LinkRow,
  OPEN,
  planEdits,
  planRestating,
  type SpanRow,
  type SpansFrom,
  type StoredSpan,
  stateOf,
} from "./edits.ts";
import { type HistoryStore, type Stretch, StretchLost } from "./history-store.ts";
import { sightingsOf } from "./timeline.ts";

const FORGET_AT_ONCE = 2000;

// Each `LATERAL (... OFFSET 0)` holds the planner to one index probe a key. Left to choose, it scans whole tables
// whose statistics are behind, as they are after every first sync.

/** Runs `sql` once for all the rows: `$1` is the cluster, and the named fields follow, an array each. */
async function forRows<Row, Result = never>(
  db: Queryable,
  cluster: string,
  rows: Row[],
  fields: (keyof Row)[],
  sql: string,
): Promise<Result[]> {
  if (rows.length === 0) return [];
  const cell = (value: unknown): unknown =>
    typeof value === "string" ? storableText(value) : Array.isArray(value) ? `{${value}}` : value;
  return (await db.query<Result>(sql, [cluster, ...fields.map((field) => rows.map((row) => cell(row[field])))])).rows;
}

function loadSpans(tx: Queryable, cluster: string, objects: SpansFrom[]): Promise<StoredSpan[]> {
  const sql = `
    SELECT s.* FROM unnest($2::text[], $3::bigint[]) AS o (uid, at), LATERAL (
      SELECT uid, evidence AS id, from_ms::float8 AS "from", to_ms::float8 AS "to", seen::float8[], content
      FROM graph_states WHERE uid = o.uid AND cluster = $1 AND to_ms >= o.at OFFSET 0) s
    ORDER BY s."from"`;
  return forRows(tx, cluster, objects, ["uid", "at"], sql);
}

async function editSpans(tx: Queryable, cluster: string, { removed, changed, added }: Edits<SpanRow>): Promise<void> {
  const found = `
    unnest($2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[]) AS e (uid, was, to_ms, over_ms, seen),
    LATERAL (SELECT ctid FROM graph_states WHERE uid = e.uid AND cluster = $1 AND to_ms = e.was OFFSET 0) old
    WHERE s.ctid = old.ctid`;
  const change = `UPDATE graph_states s SET to_ms = e.to_ms, over_ms = e.over_ms, seen = e.seen::bigint[] FROM ${found}`;
  const add = `
    INSERT INTO graph_states (cluster, seen, uid, from_ms, to_ms, over_ms, kind, namespace, name, evidence, content)
    SELECT $1, unnest($2::text[])::bigint[], unnest($3::text[]), unnest($4::bigint[]), unnest($5::bigint[]),
      unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), unnest($9::text[]), unnest($10::text[]),
      unnest($11::text[])`;
  await forRows(tx, cluster, removed, ["uid", "to", "to", "over", "seen"], `DELETE FROM graph_states s USING ${found}`);
  await forRows(tx, cluster, changed, ["uid", "was", "to", "over", "seen"], change);
  const fields: (keyof SpanRow)[] = ["seen", "uid", "from", "to", "over", "kind", "namespace", "name", "id", "content"];
  await forRows(tx, cluster, added, fields, add);
}

async function editLinks(tx: Queryable, cluster: string, { removed, changed, added }: Edits<LinkRow>): Promise<void> {
  const fields: (keyof LinkRow)[] = ["uid", "type", "handle", "key", "optional", "from", "to", "evidence"];
  const given = `
    unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::boolean[], $7::bigint[], $8::bigint[], $9::text[])
    AS e (uid, type, handle, key, optional, from_ms, to_ms, evidence)`;
  const found = `${given}, LATERAL (
      SELECT ctid FROM graph_links
      WHERE uid = e.uid AND cluster = $1 AND (type, handle, key, optional) = (e.type, e.handle, e.key, e.optional)
        AND from_ms <= e.from_ms AND to_ms > e.from_ms OFFSET 0) old
    WHERE l.ctid = old.ctid`;
  const add = `
    INSERT INTO graph_links (cluster, uid, type, handle, key, optional, from_ms, to_ms, evidence)
    SELECT $1, e.* FROM ${given}`;
  await forRows(tx, cluster, removed, fields, `DELETE FROM graph_links l USING ${found}`);
  await forRows(tx, cluster, changed, fields, `UPDATE graph_links l SET to_ms = e.to_ms FROM ${found}`);
  await forRows(tx, cluster, added, fields, add);
}

/** One writer a cluster at a time, and with index probes alone, whatever the statistics say. */
function writing<Result>(db: Database, cluster: string, work: (tx: Queryable) => Promise<Result>): Promise<Result> {
  return db.transaction(async (tx) => {
    await tx.query(
      `SELECT pg_advisory_xact_lock(hashtext('ongrid graph'), hashtext($1)), set_config('jit', 'off', true),
         set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
         set_config('enable_seqscan', 'off', true)`,
      [cluster],
    );
    return work(tx);
  });
}

/** The subqueries hide values from the planner, so that one prepared plan serves every lookup. */
async function find(db: Queryable, answering: boolean, { cluster, handles, window, limit }: Lookup): Promise<State[]> {
  if (handles.length === 0) return [];
  const { rows } = await db.query<Omit<StoredSpan, "seen">>(
    `WITH found AS (
       SELECT DISTINCT s.uid, s.from_ms, s.to_ms, s.to_ms <= $5 AS ended
       FROM unnest((SELECT $3::text[])) AS h (handle), LATERAL (
         SELECT uid, from_ms, to_ms FROM graph_links
         WHERE hashtextextended(cluster || handle, 0) = hashtextextended($1 || h.handle, 0)
           AND (type = 'answers-to') = $2 AND to_ms > $4 AND from_ms <= $5 AND cluster = $1 AND handle = h.handle
         OFFSET 0) l, LATERAL (
         SELECT uid, from_ms, to_ms FROM graph_states
         WHERE uid = l.uid AND cluster = $1 AND to_ms > greatest(l.from_ms, $4) AND to_ms <= l.to_ms AND from_ms <= $5
         OFFSET 0) s
       ORDER BY ended, s.from_ms DESC, s.uid LIMIT (SELECT $6::bigint))
     SELECT f.uid, f.from_ms::float8 AS "from", f.to_ms::float8 AS "to", s.evidence AS id, s.content
     FROM found f, LATERAL (
       SELECT evidence, content FROM graph_states WHERE uid = f.uid AND cluster = $1 AND to_ms = f.to_ms OFFSET 0) s
     ORDER BY f.ended, f.from_ms DESC, f.uid`,
    [cluster, answering, handles.map(storableText), window.from, window.to, Math.min(limit, OPEN)],
  );
  return (await mapInTurns(rows, (row) => stateOf(cluster, row) ?? [])).flat();
}

async function forgetSome(tx: Queryable, cluster: string, before: number): Promise<number> {
  // The index begins with the kind, so it is walked from each kind that it holds to the next.
  const { rows } = await tx.query<{ uid: string }>(
    `WITH RECURSIVE kinds (held) AS (
       SELECT min(kind) FROM graph_states
       UNION ALL SELECT (SELECT min(kind) FROM graph_states WHERE kind > held) FROM kinds WHERE held IS NOT NULL)
     DELETE FROM graph_states WHERE ctid = ANY (ARRAY(
       SELECT ctid FROM graph_states
       WHERE kind = ANY (ARRAY(SELECT held FROM kinds)) AND cluster = $1 AND over_ms <= $2 LIMIT $3))
     RETURNING uid`,
    [cluster, before, FORGET_AT_ONCE],
  );
  await tx.query("DELETE FROM graph_links WHERE uid = ANY ($2) AND cluster = $1 AND to_ms <= $3", [
    cluster,
    rows.map(({ uid }) => uid),
    before,
  ]);
  return rows.length;
}

export function createPostgresStore(db: Database): HistoryStore {
  return {
    async observe(observations) {
      for (const [cluster, objects] of sightingsOf(observations)) {
        await writing(db, cluster, async (tx) => {
          const stored = await loadSpans(tx, cluster, earliestSightings(objects));
          const { spans, links } = await planEdits(cluster, stored, objects);
          await giveWay();
          await editSpans(tx, cluster, spans);
          await editLinks(tx, cluster, links);
        });
      }
    },
    answeringTo: (lookup) => find(db, true, lookup),
    pointingAt: (lookup) => find(db, false, lookup),
    async present(cluster, kind, namespace = "") {
      const { rows } = await db.query<{ uid: string }>(
        "SELECT uid FROM graph_states WHERE kind = $2 AND cluster = $1 AND over_ms = $3 AND $4 IN ('', namespace)",
        [cluster, kind, OPEN, namespace],
      );
      return rows.map(({ uid }) => uid);
    },
    async forget(cluster, before) {
      await writing(db, cluster, async (tx) => {
        await tx.query("DELETE FROM graph_stretches WHERE cluster = $1 AND to_ms < $2", [cluster, before]);
        await tx.query("UPDATE graph_stretches SET from_ms = $2 WHERE cluster = $1 AND from_ms < $2", [
          cluster,
          before,
        ]);
      });
      while ((await writing(db, cluster, (tx) => forgetSome(tx, cluster, before))) === FORGET_AT_ONCE);
    },
    async saveStretches(cluster, begun, extended) {
      const extend = `
        UPDATE graph_stretches s SET to_ms = e.to_ms FROM unnest($2::text[], $3::bigint[]) AS e (id, to_ms)
        WHERE s.id = e.id AND s.cluster = $1 RETURNING s.id`;
      const begin = `
        INSERT INTO graph_stretches (cluster, id, kind, namespace, from_ms, to_ms, status, reason)
        SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[], $7::text[], $8::text[])`;
      await writing(db, cluster, async (tx) => {
        if ((await forRows(tx, cluster, extended, ["id", "to"], extend)).length < extended.length)
          throw new StretchLost();
        await forRows(tx, cluster, begun, ["id", "kind", "namespace", "from", "to", "status", "reason"], begin);
      });
    },
    async stretches(cluster, since) {
      const { rows } = await db.query<Stretch>(
        `SELECT id, kind, namespace, from_ms::float8 AS "from", to_ms::float8 AS "to", status, reason
         FROM graph_stretches WHERE cluster = $1 AND to_ms >= $2 ORDER BY from_ms, to_ms`,
        [cluster, since],
      );
      return rows;
    },
    async clustersUnwatchedSince(since) {
      const sql = "SELECT cluster FROM graph_stretches GROUP BY cluster HAVING max(to_ms) < $1";
      return (await db.query<{ cluster: string }>(sql, [since])).rows.map(({ cluster }) => cluster);
    },
    async uidsAfter(cluster, after, limit) {
      const sql = "SELECT DISTINCT uid FROM graph_states WHERE uid > $2 AND cluster = $1 ORDER BY uid LIMIT $3";
      const { rows } = await writing(db, cluster, (tx) => tx.query<{ uid: string }>(sql, [cluster, after, limit]));
      return rows.map(({ uid }) => uid);
    },
    restate: (cluster, uids, change) =>
      writing(db, cluster, async (tx) => {
        const whole = uids.map((uid) => ({ uid, at: 0 }));
        const { spans, links } = planRestating(cluster, await loadSpans(tx, cluster, whole), change);
        await tx.query("DELETE FROM graph_states WHERE uid = ANY ($2) AND cluster = $1", [cluster, uids]);
        await tx.query("DELETE FROM graph_links WHERE uid = ANY ($2) AND cluster = $1", [cluster, uids]);
        await editSpans(tx, cluster, spans);
        await editLinks(tx, cluster, links);
      }),
    async versions(cluster) {
      const sql = "SELECT part, version FROM graph_versions WHERE cluster = $1";
      const { rows } = await db.query<{ part: string; version: string }>(sql, [cluster]);
      return Object.fromEntries(rows.map(({ part, version }) => [part, version]));
    },
    async saveVersion(cluster, part, version) {
      const sql =
        "INSERT INTO graph_versions VALUES ($1, $2, $3) ON CONFLICT (cluster, part) DO UPDATE SET version = $3";
      await db.query(sql, [cluster, part, version]);
    },
  };
}
