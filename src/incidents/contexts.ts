import type { Queryable } from "../database/database.ts";
import type { FrozenContext } from "../rca/context.ts";
import { parseLines } from "../rca/context-file.ts";
import { pack, unpack } from "../rca/context-packing.ts";

export async function saveContext(tx: Queryable, context: FrozenContext): Promise<void> {
  const sql = "INSERT INTO frozen_contexts (hash, gzipped) VALUES ($1, $2) ON CONFLICT DO NOTHING";
  await tx.query(sql, [context.hash, await pack(context)]);
}

export async function readContext(db: Queryable, hash: string | null): Promise<FrozenContext> {
  const sql = "SELECT body, gzipped FROM frozen_contexts WHERE hash = $1";
  const [row] = (await db.query<{ body: string; gzipped: Buffer | null }>(sql, [hash])).rows;
  if (!row) throw new Error(`No Frozen Context has the hash ${hash}`);
  return row.gzipped ? unpack(row.gzipped) : parseLines(row.body.split("\n"));
}

export async function dropUnusedContexts(tx: Queryable, hashes: (string | null)[]): Promise<void> {
  await tx.query(
    `DELETE FROM frozen_contexts WHERE hash = ANY ($1)
       AND hash NOT IN (SELECT context_hash FROM rca_requests WHERE context_hash = ANY ($1))
       AND NOT EXISTS (SELECT FROM proposals WHERE outcome->>'contextHash' = hash)`,
    [hashes],
  );
}
