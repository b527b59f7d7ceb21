import type { Channel } from "../../config/channels.ts";
import type { Database, Queryable } from "../../database/database.ts";
import { type Cluster, clusterNamed } from "../../incidents/clusters.ts";
import { readContext } from "../../incidents/contexts.ts";
import { noteOutcome } from "../../incidents/outcome.ts";
import {
  CHANNEL_OF_REQUEST,
  type RcaRequest,
  readRequest,
  requestMessage,
  reviseReport,
} from "../../incidents/requests.ts";
import { sharedFairly } from "../../jobs/fair-share.ts";
import { type Due, type Enqueue, type Job, PRIORITY } from "../../jobs/job.ts";
import { revokeLease, withLease } from "../../jobs/lease.ts";
import { deliverSoon, refreshMessage } from "../../jobs/outbox.ts";
import { storedMeter } from "../budget.ts";
import type { Team } from "../team.ts";
import { type Reach, type SecondLook, takeSecondLook } from "./second-look.ts";

const SECOND_LOOK_JOB = "second-look";
const MAX_ATTEMPTS = 2;
/** Time for the report's transaction to commit. If it takes longer, the sweep finds the row. */
const AFTER_COMMIT_MS = 200;

export interface SecondLookRow {
  outcome: SecondLook | null;
  /** Whose tokens it spends: the turn's that dispatched it, else its own request's. */
  payer: string;
}

/** Call it in the transaction that stores the rules' report, which is then posted without waiting for the model. */
export async function askForSecondLook(tx: Queryable, enqueue: Enqueue, request: RcaRequest): Promise<void> {
  if (request.state !== "reported" || request.question.changesOnly || request.outcome.verdict === "blind") return;
  if (request.askedBy === null && request.outcome.verdict === "confirmed") return;
  // A request with a turn's id stands in for a model that has just failed.
  await tx.query(
    "INSERT INTO second_looks (request_id) SELECT $1 WHERE NOT EXISTS (SELECT FROM turns WHERE id = $1) ON CONFLICT DO NOTHING",
    [request.id],
  );
  const priority = request.askedBy ? PRIORITY.person : PRIORITY.automatic;
  enqueue(SECOND_LOOK_JOB, request.id, { priority, afterMs: AFTER_COMMIT_MS });
}

export async function readSecondLook(db: Queryable, requestId: string): Promise<SecondLookRow | undefined> {
  const { rows } = await db.query<SecondLookRow>(
    `SELECT outcome, coalesce((SELECT turn_id FROM dispatches WHERE id = $1), request_id) AS payer
     FROM second_looks WHERE request_id = $1`,
    [requestId],
  );
  return rows[0];
}

/** The rules' report stands. Does nothing if the look has ended. */
export async function cancelSecondLook(tx: Queryable, requestId: string): Promise<void> {
  await revokeLease(tx, secondLookLease(requestId));
  const look: SecondLook = { opinions: [], failure: "the question was cancelled" };
  const sql = "UPDATE second_looks SET outcome = $2 WHERE request_id = $1 AND outcome IS NULL";
  if ((await tx.query(sql, [requestId, JSON.stringify(look)])).rowCount)
    await refreshMessage(tx, requestMessage(requestId));
}

function secondLookLease(requestId: string): string {
  return `look/${requestId}`;
}

interface Runtime {
  db: Database;
  enqueue: Enqueue;
  team: Team;
  channels: Channel[];
  clusters: Cluster[];
}

/** What both the question and the channel, as it is configured now, allow. */
function reachOf({ channel, question }: RcaRequest, { channels, clusters }: Runtime): Reach | undefined {
  const scope = channels.find(({ id }) => id === channel);
  const cluster = clusters.find(({ name }) => name.toLowerCase() === (question.cluster ?? name).toLowerCase());
  if (!scope || !cluster) return undefined;
  if (scope.namespaces && clusterNamed(clusters, scope.cluster) !== cluster) return undefined;
  const namespaces = question.allowed?.filter((one) => scope.namespaces?.includes(one) ?? true) ?? scope.namespaces;
  return { source: cluster.source, scope: { ...scope, cluster: cluster.name, namespaces } };
}

export function secondLookJob(runtime: Runtime): Job {
  const { db, enqueue, team } = runtime;
  return sharedFairly({ db, enqueue }, CHANNEL_OF_REQUEST, {
    name: SECOND_LOOK_JOB,
    concurrency: 8,
    due: () => openSecondLooks(db),
    run: (id, shutdown) =>
      withLease(db, secondLookLease(id), shutdown, async (lease) => {
        const attempts = await lease.save((tx) => beginSecondLook(tx, id));
        const [request, row] = [await readRequest(db, id), await readSecondLook(db, id)];
        if (attempts === undefined || !row || request?.state !== "reported") return;
        const budget = {
          meter: storedMeter(db, row.payer),
          deadline: Date.now() + team.limits.timeout,
          signal: lease.signal,
        };
        const { report, look, context } =
          attempts > MAX_ATTEMPTS
            ? {
                report: request.outcome,
                context: undefined,
                look: { opinions: [], failure: `the work was interrupted ${MAX_ATTEMPTS} times` },
              }
            : await takeSecondLook(
                team,
                await readContext(db, request.contextHash),
                request.outcome,
                budget,
                reachOf(request, runtime),
              );
        await lease.save(async (tx) => {
          await tx.query("UPDATE second_looks SET outcome = $2 WHERE request_id = $1", [id, JSON.stringify(look)]);
          await noteOutcome(tx, { ...request, outcome: report });
          await reviseReport(tx, request, report, context);
        });
        deliverSoon(enqueue, request.channel);
      }),
  });
}

async function beginSecondLook(tx: Queryable, id: string): Promise<number | undefined> {
  const sql =
    "UPDATE second_looks SET attempts = attempts + 1 WHERE request_id = $1 AND outcome IS NULL RETURNING attempts";
  return (await tx.query<{ attempts: number }>(sql, [id])).rows[0]?.attempts;
}

async function openSecondLooks(db: Queryable): Promise<Due[]> {
  const { rows } = await db.query<Due>(
    `SELECT r.id, CASE WHEN r.asked_by IS NULL THEN $1::int ELSE $2::int END AS priority
     FROM second_looks l JOIN rca_requests r ON r.id = l.request_id WHERE l.outcome IS NULL
       AND NOT EXISTS (SELECT FROM leases WHERE key = 'look/' || r.id AND expires_at > now())
     ORDER BY priority, r.created_at LIMIT 100`,
    [PRIORITY.automatic, PRIORITY.person],
  );
  return rows;
}
