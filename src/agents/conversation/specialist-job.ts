import type { Logger } from "pino";
import { clusterNamed } from "../../incidents/clusters.ts";
import { readContext } from "../../incidents/contexts.ts";
import { fileRequest, readRequest, startRequest } from "../../incidents/requests.ts";
import { sharedFairly } from "../../jobs/fair-share.ts";
import type { Job } from "../../jobs/job.ts";
import { type Lease, withLease } from "../../jobs/lease.ts";
import { deliverSoon } from "../../jobs/outbox.ts";
import type { Question } from "../../rca/collect/investigate.ts";
import { noAnswer, type PersonaAnswer } from "../answer.ts";
import { readSecondLook } from "../investigator/job.ts";
import { reportAnswer, unclearAnswer } from "../investigator/wording.ts";
import { INVESTIGATOR } from "../persona.ts";
import { consult } from "../specialist.ts";
import type { Work } from "../tool-session.ts";
import {
  answerDispatch,
  beginDispatch,
  type DispatchRow,
  dueDispatches,
  noteActivity,
  SPECIALIST_JOB,
} from "./dispatches.ts";
import { poll } from "./poll.ts";
import { type ConversationRuntime, MAX_ATTEMPTS, workOn } from "./turn-job.ts";
import { readTurn, type Turn } from "./turns.ts";

/** Runs dispatches. It waits only for the RCA's queues, never for a coordinator's, so no queue can starve itself. */
export function specialistJob(runtime: ConversationRuntime): Job {
  const { db, enqueue, team, clusters } = runtime;

  /** The report gets a message of its own, as with `/rca`. If the second look is late, the rules' report is the answer. */
  async function runRca(id: string, turn: Turn, question: Question, work: Work, lease: Lease): Promise<PersonaAnswer> {
    const cluster = clusterNamed(clusters, work.scope.cluster).name;
    const request = { ...turn, id, question: { ...question, cluster } };
    await lease.save((tx) => fileRequest(tx, request, { channel: turn.channel, thread: turn.threadTs }));
    startRequest(enqueue, request);
    work.onActivity?.("running the root-cause analysis");
    const { ended, look } = await poll(async () => {
      // In this order, so that a look that has ended is read with the report that it revised.
      const [before, current, after] = [
        await readSecondLook(db, id),
        await readRequest(db, id),
        await readSecondLook(db, id),
      ];
      const isOver = current?.outcome && (before?.outcome || !after);
      return isOver || Date.now() >= work.deadline ? { ended: current, look: before?.outcome ?? undefined } : undefined;
    }, work.signal);
    if (ended?.state === "reported")
      return reportAnswer(await readContext(db, ended.contextHash), ended.outcome, look, work.ledger);
    if (ended?.state === "unclear") return unclearAnswer(ended.outcome);
    if (ended?.state === "failed") return noAnswer(INVESTIGATOR, `the analysis failed: ${ended.outcome.reason}`);
    return noAnswer(INVESTIGATOR, ended?.state === "cancelled" ? "it was cancelled" : "the analysis is still running");
  }

  function answer(
    dispatch: DispatchRow,
    turn: Turn,
    lease: Lease,
    log: Logger,
  ): Promise<PersonaAnswer> | PersonaAnswer {
    const { persona, task, question } = dispatch.assignment;
    if (dispatch.attempts > MAX_ATTEMPTS) return noAnswer(persona, `the work was interrupted ${MAX_ATTEMPTS} times`);
    const onActivity = (activity: string): void =>
      void lease
        .save((tx) => noteActivity(tx, dispatch, activity))
        .then(() => deliverSoon(enqueue, turn.channel))
        .catch((err) => log.debug({ err }, "could not note progress"));
    const work = { ...workOn(runtime, turn, dispatch.deadline.getTime(), lease.signal), onActivity };
    return question ? runRca(dispatch.id, turn, question, work, lease) : consult(team, persona, task, work);
  }

  const job: Job = {
    name: SPECIALIST_JOB,
    concurrency: 24,
    due: () => dueDispatches(db),
    run: (id, shutdown, log) =>
      withLease(db, `dispatch/${id}`, shutdown, async (lease) => {
        const dispatch = await lease.save((tx) => beginDispatch(tx, id));
        const turn = dispatch && (await readTurn(db, dispatch.turnId));
        if (!dispatch || !turn) return;
        const answered = await answer(dispatch, turn, lease, log);
        await lease.save((tx) => answerDispatch(tx, dispatch, answered));
        deliverSoon(enqueue, turn.channel);
      }),
  };
  return sharedFairly(
    runtime,
    "SELECT c.channel FROM dispatches d JOIN turns t ON t.id = d.turn_id JOIN conversations c ON c.id = t.conversation_id WHERE d.id = $1",
    job,
  );
}
