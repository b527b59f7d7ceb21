import { shorten } from "../../evidence/redact/text.ts";
import type { Change } from "../../rca/facts/changes/change.ts";
import { otherChanges } from "../../rca/report/relevant-changes.ts";
import type { CitedRecord, Finding, LocatedSymptom, Report, Verdict } from "../../rca/report/report.ts";
import { formatSubject } from "../../rca/subject.ts";
import { type Block, context, section } from "../blocks.ts";
import { bullets, code, codeBlock, join, type Markup, md, type Text } from "../markup.ts";
import { shortTime } from "./moment.ts";

const VERDICTS: Record<Verdict, Markup> = {
  confirmed: md`🔴 *Confirmed*`,
  inconclusive: md`🟡 *Cannot tell yet*`,
  healthy: md`🟢 *Healthy*`,
  blind: md`⚫ *Cannot see*`,
};

type Clock = (iso: string) => string;

export function verdictLine({ verdict, headline }: Report): Markup {
  return md`${VERDICTS[verdict]}: ${shorten(headline, 700)}`;
}

/** What fits a phone's screen. Every list is cut short here, and whole in the attachment. */
export function reportBlocks(report: Report, timeZone: string): (Block | undefined)[] {
  const clock = clockOf(report, timeZone);
  const [first, ...others] = report.findings;
  const affected = first?.effects ?? [];
  const ruledOut = report.ruledOut.map(
    ({ cause, reason, evidence }) => md`${code(cause)} (${brief(reason)}${refs(evidence)})`,
  );
  const background = (report.background ?? []).map(({ subject, text }) => `${subject.name} ${brief(text)}`);
  const unchecked = [
    ...(first?.unchecked ?? []).map((check) => `whether ${check}`),
    ...report.gaps.map(({ source, reason }) => `${source}: ${reason}`),
  ];
  return [
    section(verdictLine(report)),
    first && section(causeLines(first, report, clock)),
    listed("Affected", affected, 3, (symptom) => symptomLine(symptom, clock)),
    listed("Also wrong", others, 3, (finding) => md`${findingLine(finding, clock)}\n${nextLine(finding)}`),
    listed("Unexplained", report.unexplained, 3, (symptom) => symptomLine(symptom, clock)),
    listed("Recovered", report.recovered, 3, (finding) => findingLine(finding, clock)),
    strongestRecords(report),
    listed(first?.trigger ? "Also changed" : "Changed", otherChanges(report), 3, (change) => changeLine(change, clock)),
    report.next && section(md`*Next:* ${shorten(report.next.advice, 400)}\n${codeBlock(report.next.command)}`),
    ...report.findings.slice(0, 4).map((finding) => fixBlock(finding, others.length > 0)),
    smallPrint(
      "Nearby, with no sign of an effect here",
      (report.nearby ?? []).map(({ summary }) => brief(summary)),
      2,
    ),
    smallPrint("Background", background, 2),
    smallPrint("Ruled out", ruledOut, 3),
    smallPrint("Not checked", unchecked.map(brief), 4),
  ];
}

export function changesBlocks(report: Report, timeZone: string): (Block | undefined)[] {
  const clock = clockOf(report, timeZone);
  const gaps = report.gaps.filter(({ source }) => source === "kubernetes" || source === "history");
  return [
    section(changesLine(report)),
    ...report.changes.slice(0, 15).map((change) => section(changeLine(change, clock))),
    report.changes.length > 15
      ? context(md`${report.changes.length - 15} earlier ones are in the attachment.`)
      : undefined,
    smallPrint(
      "Not checked",
      gaps.map(({ reason }) => brief(reason)),
      4,
    ),
  ];
}

export function changesLine(report: Report): Markup {
  const { length } = report.changes;
  if (report.verdict === "blind") return verdictLine(report);
  if (length === 0) return md`*I found no change* in ${report.scope}.`;
  return md`*${length} ${length === 1 ? "change" : "changes"}* in ${report.scope}, newest first.`;
}

export function recordLines(
  { ref, title, excerpt }: Pick<CitedRecord, "ref" | "title" | "excerpt">,
  maxLength: number,
): Markup {
  // The cut falls between words, since half a number would read as a smaller one.
  const quoted = shorten(excerpt, maxLength)
    .replace(/ \S{0,30}…$/, " …")
    .split("\n")
    .filter(Boolean)
    .slice(0, 4);
  return join([md`${code(ref)} ${brief(title)}`, ...quoted.map((line) => md`> ${line}`)]);
}

function causeLines(finding: Finding, { headline }: Report, clock: Clock): Markup {
  const { cause, status, subject, summary, since, trigger, otherTriggers = [], wouldSettle, proposedBy } = finding;
  const heading = status === "confirmed" ? md`*Cause:*` : md`*Suspected:*`;
  const standing = status === "confirmed" ? "proven by code" : "unproven";
  const origin = proposedBy === "model" ? ` (proposed by the model, ${standing})` : "";
  return join([
    md`${heading} ${code(cause)} in ${formatSubject(subject)}${since ? `, since ${clock(since)}` : ""}${origin}`,
    finding.declaredIn && md`This cause is your team's own, from ${code(finding.declaredIn)}.`,
    headline.includes(summary) ? undefined : shorten(summary, 400),
    trigger && md`*Trigger:* ${changeLine(trigger, clock)}`,
    ...otherTriggers.slice(0, 2).map((change) => md`*Or:* ${changeLine(change, clock)}`),
    wouldSettle && md`*Would settle it:* ${shorten(wouldSettle, 400)}`,
  ]);
}

function strongestRecords({ findings, unexplained, recovered, evidence }: Report): Block | undefined {
  const cited = new Set([...findings, ...unexplained, ...recovered].flatMap((claim) => claim.evidence));
  const byRef = new Map(evidence.map((record) => [record.ref, record]));
  const records = [...cited].flatMap((ref) => byRef.get(ref) ?? []).slice(0, 3);
  if (records.length === 0) return undefined;
  return section(join([md`*Evidence*`, ...records.map((record) => recordLines(record, 220))]));
}

function findingLine({ status, cause, summary, since, trigger, evidence }: Finding, clock: Clock): Markup {
  const when = since ? `, from ${clock(since)}` : "";
  const after = trigger ? `. Trigger: ${brief(trigger.text)}` : "";
  return md`${code(cause)} (${status}${when}): ${brief(summary)}${after}${refs(evidence)}`;
}

export function fixBlock({ subject, fix, noFix }: Finding, isOneOfSeveral: boolean): Block | undefined {
  const heading = isOneOfSeveral ? md`*Fix for ${subject.name}:*` : md`*Fix:*`;
  if (!fix?.commands.length) return noFix ? section(md`${heading} ${shorten(noFix, 400)}`) : undefined;
  const commands = fix.commands.join("\n");
  return section(
    join([
      md`${heading} ${shorten(fix.advice, 400)}`,
      // Part of a command is worse than none.
      commands.length > 1500 ? "Its commands are long, so they are in the attachment." : codeBlock(commands),
      fix.source && md`⚠️ ${shorten(fix.source.text, 300)} It is in fix.diff.`,
    ]),
  );
}

export function nextLine({ next }: Finding): Markup {
  return md`Next: ${brief(next.advice)} ${code(next.command)}`;
}

function symptomLine({ subject, text, since, evidence }: LocatedSymptom, clock: Clock): Markup {
  return md`${formatSubject(subject)} ${brief(text)}${since ? `, since ${clock(since)}` : ""}${refs(evidence)}`;
}

function changeLine({ subject, text, at, after, revision, release, manager, evidence }: Change, clock: Clock): Markup {
  const when = after ? `between ${clock(after)} and ${clock(at)}` : `at ${clock(at)}`;
  const details = join(
    [when, revision === undefined ? undefined : `revision ${revision}`, manager && `by ${brief(release ?? manager)}`],
    ", ",
  );
  return md`${subject.kind} ${subject.name}: ${brief(text)} (${details})${refs(evidence)}`;
}

function listed<Item>(title: string, items: Item[], max: number, line: (item: Item) => Text): Block | undefined {
  if (items.length === 0) return undefined;
  return section(md`*${title}*\n${bullets(firstOf(items.slice(0, max).map(line), items.length))}`);
}

export function smallPrint(title: string, items: Text[], max: number): Block | undefined {
  return items.length === 0
    ? undefined
    : context(md`*${title}:* ${join(firstOf(items.slice(0, max), items.length), "; ")}`);
}

function firstOf(shown: Text[], count: number): Text[] {
  return count > shown.length ? [...shown, `and ${count - shown.length} more in the attachment`] : shown;
}

export function refs(evidence: string[]): Markup {
  return join(
    evidence.slice(0, 2).map((ref) => md` ${code(ref)}`),
    "",
  );
}

function brief(text: string): string {
  return shorten(text.replace(/\s+/g, " "), 200);
}

function clockOf({ window }: Report, timeZone: string): Clock {
  return (iso) => shortTime(Date.parse(iso), Date.parse(window.to), timeZone);
}
