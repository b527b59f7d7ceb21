import { InputError } from "../config/input-error.ts";
import type { Queryable } from "../database/database.ts";
import { canonicalJson } from "../evidence/record.ts";
import { redactText, shorten } from "../evidence/redact/text.ts";
import { aside } from "../incidents/aside.ts";
import type { Baseline } from "../incidents/baseline.ts";
import { type Destination, deliverSoon } from "../jobs/outbox.ts";
import type { FrozenContext } from "../rca/context.ts";
import { sceneOf } from "../rca/facts/scene.ts";
import { withOrigin } from "../rca/report/write-fix.ts";
import { kindOfSubject, type Subject } from "../rca/subject.ts";
import { type ActionRequest, isOnUnit, type Plan } from "./action.ts";
import type { Approvals } from "./approvals.ts";
import { audit } from "./audit.ts";
import { lockActions, obstacleTo, permit } from "./policy.ts";
import { insertProposal, type NewProposal, openProposals, REVIEW_JOB, readProposal } from "./proposals.ts";
import { freshContext } from "./recovery/fresh-context.ts";

const PLAN_WITHIN_MS = 60_000;
const BASELINE_MS = 3_600_000;
const MAX = { reason: 600, records: 3, excerpt: 400 };

/** Filing the same `id` again does nothing. */
export interface ProposalRequest extends Omit<NewProposal, "plan"> {
  action: ActionRequest;
  replyTo: Destination & { thread?: string };
  /** From the report that prompted it. Without one, an RCA is made of `about`, or else of its target. */
  baseline?: Baseline;
  /** That report's. */
  context?: FrozenContext;
  about?: Subject;
  /** The proposal whose way back this is. */
  reverses?: string;
  /** Runs in the filing transaction, and throws to call it off. */
  confirm?(tx: Queryable): Promise<void>;
}

/** Checks policy, reads the target, and stores the proposal with its card. It changes nothing. Refuses by InputError. */
export async function propose(approvals: Approvals, asked: ProposalRequest): Promise<void> {
  const { db, enqueue } = approvals;
  const { id, requestedBy, replyTo } = asked;
  if (await readProposal(db, id)) return;
  try {
    const action = permit(approvals, asked.action, replyTo.channel);
    const unapprovable = await approvals.whyNobodyMayApprove(requestedBy);
    if (unapprovable) throw new InputError(unapprovable);
    const [read, before] = await Promise.all([readPlan(approvals, action), readBefore(approvals, action, asked)]);
    const planned = { ...read, baseline: before.baseline, commit: commitOf(read, before.context) };
    // A way back has none of its own, so two actions cannot take turns past the cooldown.
    const plan = asked.reverses ? { ...planned, reverses: asked.reverses, wayBack: undefined } : planned;
    await db.transaction((tx) => file(tx, approvals, asked, plan));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const detail = `Not proposed (${asked.action.kind}): ${error.message}`;
    await audit(db, { event: "refused", actor: requestedBy, channel: replyTo.channel, detail });
    throw error;
  }
  deliverSoon(enqueue, replyTo.channel);
  enqueue(REVIEW_JOB, id);
}

function readPlan({ executor }: Approvals, request: ActionRequest): Promise<Plan> {
  return executor.plan(request, AbortSignal.timeout(PLAN_WITHIN_MS)).catch((cause: Error) => {
    throw new InputError(`I cannot propose that. ${shorten(redactText(cause.message), 500)}`, { cause });
  });
}

/** A target that cannot be read now can still be acted on. It is then never called recovered. */
async function readBefore(
  approvals: Approvals,
  action: ActionRequest,
  { baseline, context: reported, about, replyTo }: ProposalRequest,
): Promise<Pick<ProposalRequest, "baseline" | "context">> {
  if (baseline || isOnUnit(action)) return { baseline, context: reported };
  const asked = { cluster: action.cluster, subject: about ?? action.subject };
  const signal = AbortSignal.timeout(PLAN_WITHIN_MS);
  const context = await freshContext(approvals, replyTo.channel, asked, BASELINE_MS, signal).catch(() => undefined);
  return { context, baseline: context && (await aside("baseline", context, [context.scope.target ?? asked.subject])) };
}

/** The source is taken from an RCA's context, which holds only what the channel may see. */
function commitOf({ action, commit }: Plan, context: FrozenContext | undefined): string | undefined {
  if (!commit || !context || isOnUnit(action)) return commit;
  const { subject } = action;
  const scene = sceneOf(context);
  const object = scene.named(kindOfSubject(subject), subject.namespace, subject.name);
  return object ? withOrigin(commit, object, scene) : commit;
}

async function file(
  tx: Queryable,
  { config, hasReviewer }: Approvals,
  asked: ProposalRequest,
  plan: Plan,
): Promise<void> {
  const { id, replyTo } = asked;
  await lockActions(tx);
  if (await readProposal(tx, id)) return;
  await asked.confirm?.(tx);
  const obstacle = await obstacleTo(tx, id, plan, config.approvals.cooldown);
  if (obstacle) throw obstacle;
  const twin = (await openProposals(tx)).find(
    (other) =>
      other.channel === replyTo.channel &&
      other.expiresAt > other.now &&
      canonicalJson(other.plan.action) === canonicalJson(plan.action),
  );
  if (twin) throw new InputError(`"${twin.title}" is already waiting for approval in this channel.`);

  const reason = shorten(redactText(asked.reason), MAX.reason);
  const evidence = asked.evidence
    .slice(0, MAX.records)
    .map(({ ref, title, excerpt }) => ({ ref, title, excerpt: shorten(excerpt, MAX.excerpt) }));
  await insertProposal(
    tx,
    { ...asked, plan, reason, evidence },
    hasReviewer ? { status: "asked" } : undefined,
    replyTo,
  );
}
