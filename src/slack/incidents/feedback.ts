import { z } from "zod";
import type { Queryable } from "../../database/database.ts";
import { groupBy } from "../../evidence/group-by.ts";
import { shorten } from "../../evidence/redact/text.ts";
import { aside } from "../../incidents/aside.ts";
import { readContext } from "../../incidents/contexts.ts";
import { type Correction, NOTHING_WAS_WRONG } from "../../incidents/exported-case.ts";
import { correctionText, type Feedback, feedbackOn, saveFeedback } from "../../incidents/feedback.ts";
import type { RcaRequest } from "../../incidents/requests.ts";
import { deliverSoon } from "../../jobs/outbox.ts";
import type { Declarations } from "../../kubernetes/declarations.ts";
import { catalogue } from "../../rca/causes/catalogue.ts";
import type { Report } from "../../rca/report/report.ts";
import type { Attachment } from "../blocks.ts";
import type { Choice } from "../dialog.ts";
import type { Click, Dialog, ReportExtras, SlackBot, SlackFeature, Submission } from "../feature.ts";
import { join, type Markup, md, mention } from "../markup.ts";
import { clickedRequest } from "../rca/feature.ts";

const ACTIONS = { right: "feedback.right", wrong: "feedback.wrong" };
const MOST_VIEWS = 5;

function causeChoices(declarations: Declarations | undefined): Choice[] {
  const causes = [...groupBy([...catalogue, ...(declarations?.causes ?? [])], ({ id }) => id)]
    .map(([id, [first]]) => ({
      group: id.split(".")[0] ?? id,
      label: [id, first?.meaning].filter(Boolean).join(": "),
      value: id,
    }))
    .sort((a, b) => a.value.localeCompare(b.value));
  return [{ group: "No fault", label: "Nothing was wrong", value: NOTHING_WAS_WRONG }, ...causes];
}

/** The Right and Wrong buttons. Wrong counts at the click, whether or not its form is then filled in. */
export function feedbackHandlers(
  bot: SlackBot,
  declarations?: Declarations,
): Pick<SlackFeature, "buttons" | "dialogs"> {
  async function save(by: Click | Submission, isRight: boolean, correction: Correction | null = null): Promise<void> {
    const { id, channel } = await clickedRequest(bot, by);
    await bot.db.transaction((tx) => saveFeedback(tx, id, { givenBy: by.user.id, at: by.at, isRight, correction }));
    deliverSoon(bot.enqueue, channel);
  }

  function correct(form: Submission): Promise<void> {
    const typed = (name: string): string | undefined => form.fields[name]?.trim() || undefined;
    const subject = typed("subject")?.replace(/[`"']/g, "").toLowerCase().split(/[/\s]/).at(-1)?.slice(0, 253);
    return save(form, false, { cause: typed("cause"), subject: subject || undefined, note: typed("note") });
  }

  const form: Dialog = {
    dialog: "feedback.correction",
    openedBy: ACTIONS.wrong,
    title: "What was it really?",
    submit: "Save",
    fields: [
      { name: "note", label: "What happened", optional: true },
      { name: "subject", label: "The name of the workload, Service or node at fault", optional: true, isOneLine: true },
      { name: "cause", label: "The cause", optional: true, choices: causeChoices(declarations) },
    ],
    hint: "Saving attaches the evidence to the thread, as a test case.",
    async saved({ value, user }) {
      const all = z.guid().safeParse(value).success ? await feedbackOn(bot.db.ahead, value) : [];
      return { ...all.find(({ givenBy }) => givenBy === user)?.correction };
    },
    onSubmit: correct,
  };
  return {
    buttons: { [ACTIONS.right]: (click) => save(click, true), [ACTIONS.wrong]: (click) => save(click, false) },
    dialogs: [form],
  };
}

export async function feedbackExtras(db: Queryable, request: RcaRequest, report: Report): Promise<ReportExtras> {
  const all = await feedbackOn(db, request.id);
  const right = all.filter(({ isRight }) => isRight);
  const wrong = all.filter(({ isRight }) => !isRight);
  const views = wrong.filter(({ correction }) => correctionText(correction)).slice(-MOST_VIEWS);
  const silent = wrong.filter((one) => !views.includes(one));
  const lines = [
    right.length > 0 ? md`👍 Marked right by ${people(right)}.` : undefined,
    ...views.map((one) => md`👎 *Marked wrong* by ${people([one])}: ${viewText(one)}`),
    silent.length > 0 ? md`👎 *Marked wrong* by ${people(silent)}.` : undefined,
  ];
  const saved = wrong.flatMap(({ correction }) => correction ?? []);
  const label = saved.findLast(({ cause }) => cause) ?? saved.at(-1);
  const files = async (correction: Correction): Promise<Attachment[]> => {
    const context = await readContext(db, request.contextHash);
    const { name, base64 } = await aside("caseZip", context, [report, correction]);
    const title = `A test case labelled ${correction.cause ?? "unknown"}: unzip it, then ongrid eval ${name}`;
    return [{ name: `${name}.zip`, slot: "case", title, content: Buffer.from(base64, "base64") }];
  };
  const buttons = [
    { action: ACTIONS.right, label: "Right", value: request.id },
    { action: ACTIONS.wrong, label: "Wrong", value: request.id },
  ];
  return { lines: all.length > 0 ? [join(lines)] : [], buttons, files: label && (() => files(label)) };
}

/** On one line, so that nobody can write a line in another's name. */
export function viewText({ correction }: Feedback): string {
  return shorten(correctionText(correction).replace(/\s+/g, " "), 400);
}

function people(feedback: Feedback[]): Markup {
  return join(
    feedback.map(({ givenBy }) => mention(givenBy)),
    ", ",
  );
}
