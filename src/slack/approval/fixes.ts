import type { Approvals } from "../../approvals/approvals.ts";
import { actionsFor } from "../../approvals/fix.ts";
import { firstPermitted } from "../../approvals/policy.ts";
import { readProposal } from "../../approvals/proposals.ts";
import { InputError } from "../../config/input-error.ts";
import { aside } from "../../incidents/aside.ts";
import { clusterNamed } from "../../incidents/clusters.ts";
import { readContext } from "../../incidents/contexts.ts";
import type { RcaRequest } from "../../incidents/requests.ts";
import type { Report } from "../../rca/report/report.ts";
import type { ButtonSpec } from "../blocks.ts";
import type { Click, ReportExtras, SlackBot, SlackFeature } from "../feature.ts";
import { clickedRequest } from "../rca/feature.ts";
import { BUTTONS, commitFile } from "./card.ts";
import { proposeFor } from "./propose-for.ts";

/** A message holds 25 buttons, and a report has others. */
const MOST_OFFERED = 15;

/** The buttons that propose: a finding's fix, and the way back from an action that did not help. */
export function fixButtons(bot: SlackBot, approvals: Approvals): Pick<SlackFeature, "buttons" | "reports"> {
  async function proposeFix(click: Click): Promise<void> {
    const request = await clickedRequest(bot, click);
    const report = request.state === "reported" ? request.outcome : undefined;
    const cluster = clusterNamed(approvals.clusters, request.question.cluster).name;
    const [, place] = click.value.split(" ");
    const finding = report?.findings.find(
      (one, index) => (place === undefined || Number(place) === index) && actionsFor(one, cluster).length > 0,
    );
    if (!report || !finding) throw new InputError("That report has no confirmed cause that I can undo.");
    const { cause, summary, trigger, evidence } = finding;
    const context = await readContext(approvals.db, request.contextHash);
    await proposeFor(approvals, click, {
      action: firstPermitted(approvals, actionsFor(finding, cluster), click.channel.id),
      reason: `${summary}.${trigger ? ` Trigger: ${trigger.text}.` : ""}`,
      evidence: evidence.flatMap((ref) => report.evidence.find((record) => record.ref === ref) ?? []),
      baseline: await aside("baseline", context, [finding.subject, finding]),
      context,
      requestId: request.id,
      cause,
    });
  }

  async function proposeWayBack(click: Click): Promise<void> {
    const done = await readProposal(approvals.db, click.value);
    const action = done?.channel === click.channel.id && done.ran ? done.plan.wayBack?.request : undefined;
    if (!done || !action) throw new InputError("That button belongs to no action of this channel.");
    const reason = `The way back from "${done.title}".`;
    await proposeFor(approvals, click, {
      action,
      reason,
      evidence: [],
      reverses: done.id,
      about: done.plan.baseline?.about,
    });
  }

  async function extras(request: RcaRequest, { findings, cluster }: Report): Promise<ReportExtras> {
    const fixable = [...findings.entries()].filter(([, finding]) => actionsFor(finding, cluster).length > 0);
    const buttons = fixable.slice(0, MOST_OFFERED).map(([index, finding]): ButtonSpec => {
      const hasNamesake = findings.some((other) => other !== finding && other.subject.name === finding.subject.name);
      const which = `: ${finding.subject.name}${hasNamesake ? ` (${finding.cause})` : ""}`;
      const label = `Propose fix${findings.length > 1 ? which : ""}`;
      return { action: BUTTONS.fix, label, value: `${request.id} ${index}`, style: "primary" };
    });
    const diffs = findings.flatMap(({ fix }) => fix?.source?.diff ?? []);
    return {
      buttons,
      files: diffs.length > 0 ? async () => [commitFile(diffs.join("---\n"))] : undefined,
    };
  }

  return { buttons: { [BUTTONS.fix]: proposeFix, [BUTTONS.back]: proposeWayBack }, reports: { extras } };
}
