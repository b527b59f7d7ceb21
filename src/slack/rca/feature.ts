import { InputError } from "../../config/input-error.ts";
import type { Cluster } from "../../incidents/clusters.ts";
import { readContext } from "../../incidents/contexts.ts";
import { type OnEnded, requestJobs } from "../../incidents/request-job.ts";
import * as requests from "../../incidents/requests.ts";
import { deliverSoon } from "../../jobs/outbox.ts";
import type { Report } from "../../rca/report/report.ts";
import { targetText } from "../../rca/subject.ts";
import { type Attachment, context, type Message, section } from "../blocks.ts";
import { offerForCommand } from "../conversation/near-commands.ts";
import type { Click, Interaction, Phrase, ReportExtension, ReportExtras, SlackBot, SlackFeature } from "../feature.ts";
import { isSentence, parseQuestion, withinScope } from "./question.ts";
import { pictureFiles, recordFiles } from "./report-files.ts";
import { recordLines } from "./report-message.ts";
import { ACTIONS, offeredSubjects, reportMessage, shortMessage, statusMessage } from "./request-message.ts";
import { shortAnswer } from "./short-answers.ts";

const MAX_RECORDS_SHOWN = 15;

const HELP: Phrase["help"] = [
  ["/rca checkout", "finds out what is wrong with it. deploy/checkout, shop/checkout and a pod's name work too."],
  ["/rca in shop since 30m", "looks at a whole namespace, over 30 minutes in place of an hour."],
  ["/rca checkout at 02:10", 'looks at the past, in your time zone. "at 40m ago" and ISO times work too.'],
  ["/rca changes checkout since 2h", "lists only what changed."],
];

/** `/rca`: from the words to a request, its message, and the message's buttons. */
export function rcaFeature(bot: SlackBot, clusters: Cluster[], extensions: ReportExtension[]): SlackFeature {
  const { db, enqueue, log } = bot;

  const onEnded: OnEnded = async (tx, request) => {
    if (!requests.showsVerdict(request.question)) return;
    for (const extension of extensions) await extension.onEnded?.(tx, request);
  };

  async function render(id: string): Promise<Message> {
    const request = await requests.readRequest(db, id);
    if (!request) throw new Error(`No request has the id ${id}`);
    if (request.state !== "reported") return statusMessage(request);
    const report = request.outcome;
    const { changesOnly, show } = request.question;
    const asked = changesOnly || (show && show.kind !== "fix") ? [] : extensions;
    const extras: ReportExtras[] = await Promise.all(
      asked.map((extension) => extension.extras?.(request, report) ?? {}),
    );
    if (show)
      return shortMessage(
        request,
        shortAnswer(show, report, await readContext(db, request.contextHash), request.timeZone),
        extras,
      );
    return { ...reportMessage(request, report, extras), files: () => filesOf(request, report, extras) };
  }

  async function filesOf(request: requests.RcaRequest, report: Report, extras: ReportExtras[]): Promise<Attachment[]> {
    const frozen = await readContext(db, request.contextHash);
    const drawing = request.question.changesOnly ? undefined : pictureFiles(report, frozen, request.timeZone);
    const pictures = await drawing?.catch((err) => log.warn({ err, requestId: request.id }, "could not draw a report"));
    const added = await Promise.all(extras.map(({ files }) => files?.() ?? []));
    return [...(pictures ?? []), ...(await recordFiles(report, frozen)), ...added.flat()];
  }

  async function cancel(click: Click): Promise<void> {
    const { id, channel } = await clickedRequest(bot, click);
    const cancelled = await db.transaction(async (tx) => {
      const ended = await requests.cancelRequest(tx, id, click.user.id);
      if (ended) await onEnded(tx, ended);
      return ended;
    });
    if (!cancelled) throw new InputError("That had already ended.");
    deliverSoon(enqueue, channel);
  }

  async function choose(click: Click): Promise<void> {
    const request = await clickedRequest(bot, click);
    const index = Number(click.value.split(" ")[1]);
    const subject = request.state === "unclear" ? offeredSubjects(request.outcome)[index] : undefined;
    if (!subject) throw new InputError("That has been chosen already.");
    const isPlace = subject.kind === "Namespace" && request.question.namespaces;
    const chosen = isPlace ? { namespaces: [subject.name] } : { target: targetText(subject) };
    const question = withinScope({ ...request.question, ...chosen }, click.channel, clusters);
    await db.transaction((tx) => requests.clarifyRequest(tx, request.id, question));
    requests.startRequest(enqueue, request);
  }

  async function showEvidence(click: Click): Promise<void> {
    const request = await clickedRequest(bot, click);
    const records = request.state === "reported" ? request.outcome.evidence : [];
    const shown = records.slice(0, MAX_RECORDS_SHOWN).map((record) => section(recordLines(record, 450)));
    const text = `${shown.length} of ${records.length} cited records. Each is whole in evidence.txt, in the thread.`;
    await click.tell({ text, blocks: [context(text), ...shown] });
  }

  async function runAgain(click: Click): Promise<void> {
    const { id, question } = await clickedRequest(bot, click);
    await askForReport(bot, click, withinScope(question, click.channel, clusters), id);
  }

  const otherClusters = clusters
    .slice(1, 2)
    .map(({ name }): Phrase["help"][number] => [`/rca checkout on ${name}`, "asks another cluster."]);
  const phrase: Phrase = {
    pattern: /^rca(?:[:,]?\s+(.*))?$/is,
    catchAll: true,
    openToApps: true,
    help: [...HELP, ...otherClusters],
    async answer(ask, [, words = ""]) {
      const offer = isSentence(words) ? await offerForCommand(ask, words, clusters) : undefined;
      if (offer) return ask.tell(offer);
      await askForReport(bot, ask, parseQuestion(words, ask.channel, clusters, ask.user.timeZone, ask.at.getTime()));
    },
  };
  return {
    phrases: [phrase],
    buttons: {
      [ACTIONS.cancel]: cancel,
      [ACTIONS.choose]: choose,
      [ACTIONS.evidence]: showEvidence,
      [ACTIONS.again]: runAgain,
    },
    views: { [requests.REQUEST_VIEW]: render },
    jobs: requestJobs(bot, clusters, onEnded),
  };
}

/** Files a request under the interaction's id, and answers where it happened. */
export async function askForReport(
  { db, enqueue }: SlackBot,
  by: Interaction,
  question: requests.RequestQuestion,
  rerunOf?: string,
): Promise<void> {
  const request = { id: by.id, channel: by.channel.id, askedBy: by.user.id, timeZone: by.user.timeZone };
  await db.transaction((tx) => requests.fileRequest(tx, { ...request, question, rerunOf }, by.replyTo));
  requests.startRequest(enqueue, request);
}

/** The request whose id begins the button's value, if it belongs to the channel of the click. */
export async function clickedRequest(
  { db }: SlackBot,
  click: Pick<Click, "value" | "channel">,
): Promise<requests.RcaRequest> {
  const request = await requests.readRequest(db, click.value.split(" ")[0] ?? "");
  if (!request) throw new InputError("That report is no longer kept. Ask again.");
  if (request.channel !== click.channel.id) throw new InputError("That button belongs to no request of this channel.");
  return request;
}
