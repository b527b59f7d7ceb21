import type { Team } from "../../agents/team.ts";
import { actionJob } from "../../approvals/action-job.ts";
import type { Approvals } from "../../approvals/approvals.ts";
import { readAuditEntry } from "../../approvals/audit.ts";
import { serveAudit } from "../../approvals/audit-socket.ts";
import { PAUSE_VIEW } from "../../approvals/decide.ts";
import { refusalOf } from "../../approvals/policy.ts";
import { type Proposal, RESULT_VIEW, readProposal } from "../../approvals/proposals.ts";
import { CARD_VIEW } from "../../incidents/actions.ts";
import { aside } from "../../incidents/aside.ts";
import { readContext } from "../../incidents/contexts.ts";
import { feedbackOn } from "../../incidents/feedback.ts";
import { type Attachment, type Message, note } from "../blocks.ts";
import type { SlackBot, SlackFeature } from "../feature.ts";
import { md, mention } from "../markup.ts";
import { recordFiles } from "../rca/report-files.ts";
import { cardMessage, resultMessage } from "./card.ts";
import { decisionListeners } from "./decisions.ts";
import { fixButtons } from "./fixes.ts";
import { reviewJob } from "./model.ts";
import { orderPhrases } from "./orders.ts";
import { pausePhrases } from "./pause.ts";

/** From a finding or an order to a card, and from a click to an action that is run once and verified. */
export async function approvalFeature(bot: SlackBot, approvals: Approvals, team: Team): Promise<SlackFeature> {
  const { config, db, slack, log } = bot;

  async function stored(id: string): Promise<Proposal> {
    const proposal = await readProposal(db, id);
    if (!proposal) throw new Error(`No proposal has the id ${id}`);
    return proposal;
  }

  async function renderCard(id: string): Promise<Message> {
    const proposal = await stored(id);
    const feedback = proposal.requestId ? await feedbackOn(db, proposal.requestId) : [];
    return cardMessage(
      proposal,
      config.approvals,
      feedback.filter(({ isRight }) => !isRight),
    );
  }

  async function renderResult(id: string): Promise<Message> {
    const proposal = await stored(id);
    const hash = proposal.outcome?.contextHash;
    const files = async (): Promise<Attachment[]> => {
      const context = await readContext(db, hash ?? null);
      return recordFiles(await aside("report", context, []), context);
    };
    const back = proposal.plan.wayBack?.request;
    const mayGoBack = !!back && !refusalOf(approvals, back, proposal.channel);
    return { ...resultMessage(proposal, mayGoBack), files: hash ? files : undefined };
  }

  async function renderPause(id: string): Promise<Message> {
    const entry = await readAuditEntry(db, id);
    const who = mention(entry?.actor ?? "");
    const why = entry?.detail ? ` Reason: ${entry.detail}` : "";
    if (entry?.event === "resumed") return note(md`▶️ ${who} *resumed actions.*${why}`);
    return note(
      md`⏸️ ${who} *paused all actions*, in every channel. None starts until an approver sends \`/rca resume\`.${why}`,
    );
  }

  const [decisions, fixes] = [decisionListeners(approvals, slack), fixButtons(bot, approvals)];
  return {
    phrases: [...orderPhrases(approvals), ...pausePhrases(approvals, slack)],
    ...decisions,
    ...fixes,
    buttons: { ...decisions.buttons, ...fixes.buttons },
    views: {
      [CARD_VIEW]: renderCard,
      [RESULT_VIEW]: renderResult,
      [PAUSE_VIEW]: renderPause,
    },
    jobs: [actionJob(approvals), reviewJob(approvals, team)],
    close: db.embedded ? await serveAudit(db, config.env.ONGRID_DATA_DIR, log) : undefined,
  };
}
