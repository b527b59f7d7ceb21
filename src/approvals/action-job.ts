import type { Logger } from "pino";
import { InputError } from "../config/input-error.ts";
import type { Queryable } from "../database/database.ts";
import { saveContext } from "../incidents/contexts.ts";
import type { Job } from "../jobs/job.ts";
import { type Lease, withLease } from "../jobs/lease.ts";
import { deliverSoon } from "../jobs/outbox.ts";
import type { Approvals } from "./approvals.ts";
import { audit } from "./audit.ts";
import { conclude, expireIfDue } from "./decide.ts";
import type { RunResult } from "./executor.ts";
import { lockActions, obstacleTo, refusalOf } from "./policy.ts";
import { ACTION_JOB, advance, dueProposals, type Proposal, readProposal } from "./proposals.ts";
import { verify } from "./recovery/verify.ts";

/** An approval is for now, not for whenever ongrid comes back. */
const START_WITHIN_MINUTES = 5;
const LONGEST_LOOK_GAP_MS = 10_000;
const INTERRUPTED = "ongrid was interrupted.";

/**
 * Takes a proposal one step on. `running` is committed before anything is changed, and only the call that committed it
 * runs the action. Whoever finds a proposal `running` therefore comes after a crash, and cannot know what happened.
 */
export function actionJob(approvals: Approvals): Job {
  const { config, db, enqueue, executor } = approvals;

  async function objection(
    tx: Queryable,
    { id, channel, plan, decidedAt, now }: Proposal,
  ): Promise<InputError | undefined> {
    if (now.getTime() - (decidedAt?.getTime() ?? 0) > START_WITHIN_MINUTES * 60_000) {
      return new InputError(`ongrid could not start it within ${START_WITHIN_MINUTES} minutes of the approval.`);
    }
    const refusal = refusalOf(approvals, plan.action, channel);
    return refusal ? new InputError(refusal) : obstacleTo(tx, id, plan, config.approvals.cooldown);
  }

  async function start(tx: Queryable, proposal: Proposal): Promise<Proposal | undefined> {
    await lockActions(tx);
    const obstacle = await objection(tx, proposal);
    if (!obstacle) return advance(tx, proposal, { to: "running", set: "started_at = now()", event: "started" });
    await conclude(tx, approvals, proposal, { state: "not-run", text: obstacle.message, person: obstacle.person });
    return undefined;
  }

  function record(tx: Queryable, running: Proposal, result: RunResult): Promise<unknown> {
    const { outcome, text } = result;
    if (outcome !== "ran") return conclude(tx, approvals, running, { state: outcome, text });
    const values = [JSON.stringify({ text, mark: result.mark })];
    return advance(tx, running, {
      to: "verifying",
      set: "ran = $4, ran_at = now()",
      values,
      event: "ran",
      detail: text,
    });
  }

  async function execute(proposal: Proposal, lease: Lease, log: Logger): Promise<void> {
    const running = await lease.save((tx) => start(tx, proposal));
    if (!running) return;
    const { id, channel, plan } = running;
    deliverSoon(enqueue, channel);
    const result = await executor
      .run(plan.action, id, lease.signal)
      .catch((error: Error): RunResult => ({ outcome: "unknown", text: error.message }));
    if (lease.signal.aborted && result.outcome !== "ran") result.text = INTERRUPTED;
    log.info({ outcome: result.outcome, action: running.title }, "ran an approved action");
    try {
      await lease.save((tx) => record(tx, running, result));
    } catch (error) {
      // The card will say "outcome unknown". The log can still keep what this worker saw.
      await audit(db, { event: "late-result", proposal: id, channel, detail: `${result.outcome}: ${result.text}` });
      throw error;
    }
    enqueue(ACTION_JOB, id);
  }

  async function look(proposal: Proposal, lease: Lease): Promise<void> {
    const { ending, context, upSince } = await verify(approvals, proposal, lease.signal);
    const afterMs = Math.min(config.approvals.settle / 4, LONGEST_LOOK_GAP_MS);
    await lease.save(async (tx) => {
      if (ending && context) await saveContext(tx, context);
      if (ending) return conclude(tx, approvals, proposal, { ...ending, contextHash: context?.hash });
      const sql = `UPDATE proposals SET up_since = $2, first_up_at = coalesce(first_up_at, $2),
        due_at = now() + $3 * interval '1 ms' WHERE id = $1`;
      return tx.query(sql, [proposal.id, upSince, afterMs]);
    });
    if (!ending) enqueue(ACTION_JOB, proposal.id, { afterMs });
  }

  async function step(proposal: Proposal, lease: Lease, log: Logger): Promise<unknown> {
    switch (proposal.state) {
      case "pending":
        return lease.save((tx) => expireIfDue(tx, approvals, proposal));
      case "approved":
        return execute(proposal, lease, log);
      case "running":
        return lease.save((tx) => conclude(tx, approvals, proposal, { state: "unknown", text: INTERRUPTED }));
      case "verifying":
        return look(proposal, lease);
    }
  }

  return {
    name: ACTION_JOB,
    concurrency: 8,
    due: () => dueProposals(db),
    run: (id, shutdown, log) =>
      withLease(db, `action/${id}`, shutdown, async (lease) => {
        const proposal = await readProposal(db, id);
        if (!proposal) return;
        await step(proposal, lease, log);
        deliverSoon(enqueue, proposal.channel);
      }),
  };
}
