import { type Queryable, storableText } from "../database/database.ts";
import { mergeCollected } from "../evidence/coverage.ts";
import { allInTurns } from "../evidence/turns.ts";
import { handle } from "../graph/relations.ts";
import type { Collector } from "../graph/source.ts";
import { logBudget } from "../sources/kubernetes/log-budget.ts";
import { liveLogReader, runOf } from "../sources/kubernetes/logs.ts";
import { collectLogs, type LogReader, wasRead } from "../sources/kubernetes/pod-logs.ts";
import type { ClusterHistory } from "./cluster-history.ts";

export interface CapturedLog {
  podUid: string;
  /** The runtime's id of the container. */
  run: string;
  /** Redacted, each line after its time. */
  log: string;
  /** Earlier lines were left out. */
  cut: boolean;
}

/** Of two reads of one run, the one that starts later came from the next run, so the earlier is kept. */
export async function saveLog(db: Queryable, cluster: string, captured: CapturedLog, at: number): Promise<void> {
  await db.query(
    `INSERT INTO captured_logs (cluster, pod_uid, run, log, cut, captured_ms) VALUES ($1, $2, $3, $4, $5, $6)
     ON CONFLICT (pod_uid, cluster, run) DO UPDATE SET log = excluded.log, cut = excluded.cut
     WHERE excluded.log <> '' AND (captured_logs.log = ''
       OR split_part(excluded.log, ' ', 1) <= split_part(captured_logs.log, ' ', 1))`,
    [cluster, captured.podUid, captured.run, storableText(captured.log), captured.cut, at],
  );
}

export async function forgetLogs(db: Queryable, cluster: string, before: number): Promise<void> {
  await db.query("DELETE FROM captured_logs WHERE cluster = $1 AND captured_ms < $2", [cluster, before]);
}

async function findLog(db: Queryable, cluster: string, podUid: string, run = ""): Promise<CapturedLog | undefined> {
  const { rows } = await db.query<CapturedLog>(
    `SELECT pod_uid AS "podUid", run, log, cut FROM captured_logs WHERE pod_uid = $1 AND cluster = $2 AND run = $3`,
    [podUid, cluster, run],
  );
  return rows[0];
}

async function podsWithLogs(db: Queryable, cluster: string, podUids: string[]): Promise<Set<string>> {
  const { rows } = await db.query<{ uid: string }>(
    "SELECT DISTINCT pod_uid AS uid FROM captured_logs WHERE pod_uid = ANY($1) AND cluster = $2",
    [podUids, cluster],
  );
  return new Set(rows.map(({ uid }) => uid));
}

/** Each log from its node while that still has it, and else as it was captured when the container died. */
export function historyLogCollector({ client, origin, store, db }: ClusterHistory, isPast: boolean): Collector {
  const budget = logBudget();
  return {
    async pods(pods, window, signal, search) {
      const now = Math.max(client.now(), window.to);
      const uids = pods.map(({ metadata }) => metadata.uid);
      const handles = uids.map(handle.uid);
      const lookup = { cluster: origin.cluster, handles, window: { from: now, to: now }, limit: 2 * pods.length };
      const existing = new Set((await store.answeringTo(lookup)).map(({ uid }) => uid));
      let kept: Promise<Set<string>> | undefined;
      async function hasCapture(uid: string): Promise<boolean> {
        kept ??= podsWithLogs(db, origin.cluster, uids);
        return (await kept).has(uid);
      }

      function reader(): LogReader {
        const readLive = liveLogReader(client, window, isPast, signal, budget);
        return async (owner, write) => {
          const { uid } = owner.pod.metadata;
          // A gone pod's name may have passed to another, so it is not asked for.
          const live = existing.has(uid) ? await readLive(owner, write) : { failure: "the pod is gone" };
          const captured =
            wasRead(live) || !(await hasCapture(uid))
              ? undefined
              : await findLog(db, origin.cluster, uid, runOf(owner));
          if (!captured) return live;
          write(captured.log);
          return { cut: captured.cut ? "only its last lines were captured" : undefined };
        };
      }
      return mergeCollected(await allInTurns(pods, (pod) => collectLogs(origin, pod, window, reader(), search)));
    },
  };
}
