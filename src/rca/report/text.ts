import { withoutControls } from "../../evidence/redact/text.ts";
import { onceEach } from "../../kubernetes/once-each.ts";
import type { Change } from "../facts/changes/change.ts";
import { formatSubject } from "../subject.ts";
import { otherChanges } from "./relevant-changes.ts";
import type { Finding, LocatedSymptom, Report } from "./report.ts";

const mostRecords = 3;

function refs(evidence: string[]): string {
  return evidence.length > 0 ? ` [${evidence.join(", ")}]` : "";
}

function indent(lines: string[]): string[] {
  return lines.flatMap((line) => line.split("\n")).map((line) => `  ${line}`);
}

function listed(mostLines: number, title: string, lines: string[]): string[] {
  const more = lines.length > mostLines ? [`and ${lines.length - mostLines} more`] : [];
  return lines.length === 0 ? [] : [`${title}:`, ...indent([...lines.slice(0, mostLines), ...more])];
}

function symptomLine({ subject, text, since, evidence }: LocatedSymptom): string {
  return `${formatSubject(subject)} ${text}${since ? `, since ${since}` : ""}${refs(evidence)}`;
}

function changeLine({ subject, text, at, after, revision, release, manager, evidence }: Change): string {
  const details = [revision && `revision ${revision}`, manager && `by ${release ?? manager}`]
    .filter(Boolean)
    .join(", ");
  return `${after ? `between ${after} and ` : ""}${at} ${formatSubject(subject)}: ${text}${details ? ` (${details})` : ""}${refs(evidence)}`;
}

function recoveredLines({ cause, status, since, summary, evidence, trigger }: Finding): string {
  const line = `${cause} (${status}${since ? `, from ${since}` : ""}, now over): ${summary}${refs(evidence)}`;
  return [line, ...indent(trigger ? [`Trigger: ${changeLine(trigger)}`] : [])].join("\n");
}

function fixLines({ fix, noFix }: Finding): string[] {
  if (!fix) return noFix ? [noFix] : [];
  const source = fix.source ? [fix.source.text, fix.source.diff.trimEnd()] : [];
  return [fix.advice, ...fix.commands.map((command) => `$ ${command}`), ...source];
}

const evidenceByRef = onceEach(({ evidence }: Report) => new Map(evidence.map((record) => [record.ref, record])));

function findingLines(finding: Finding, index: number, report: Report, mostLines: number): string[] {
  const section = listed.bind(null, mostLines);
  const records = finding.evidence
    .slice(0, mostRecords)
    .flatMap((ref) => evidenceByRef(report).get(ref) ?? [])
    .map(({ ref, title, excerpt }) => [`${ref} ${title}`, ...indent([excerpt])].join("\n"));
  return [
    `${index + 1}. ${finding.cause} (${finding.status}): ${formatSubject(finding.subject)}`,
    ...indent([
      finding.summary,
      ...(finding.declaredIn ? [`This cause is your team's own, from ${finding.declaredIn}.`] : []),
      ...section("Trigger", [finding.trigger ?? [], finding.otherTriggers ?? []].flat().map(changeLine)),
      ...section("Affected", finding.effects.map(symptomLine)),
      ...section(
        "Checked",
        finding.proof.map(({ check, evidence }) => `${check}${refs(evidence)}`),
      ),
      ...section("Records", records),
      ...section("Could not check whether", finding.unchecked),
      ...section("Would settle it", finding.wouldSettle ? [finding.wouldSettle] : []),
      ...section("Next", [finding.next.advice, `$ ${finding.next.command}`]),
      ...listed(Number.POSITIVE_INFINITY, "Fix", fixLines(finding)),
    ]),
  ];
}

/** The report for a terminal. */
export function reportText(report: Report, mostLines = 8): string {
  const section = listed.bind(null, mostLines);
  const { next, findings, window } = report;
  const paragraphs = [
    [
      `${report.verdict.toUpperCase()}: ${report.headline}`,
      `${report.scope} on ${report.cluster}, ${window.from} to ${window.to}`,
    ],
    ...findings.map((finding, index) => findingLines(finding, index, report, mostLines)),
    section("Not explained", report.unexplained.map(symptomLine)),
    section("Recovered", report.recovered.map(recoveredLines)),
    section(
      "Ruled out",
      report.ruledOut.map(
        ({ cause, subject, reason, evidence }) => `${cause} of ${subject.name}: ${reason}${refs(evidence)}`,
      ),
    ),
    section(
      "Nearby, with no sign of an effect here",
      (report.nearby ?? []).map(({ summary }) => summary),
    ),
    section("Background", (report.background ?? []).map(symptomLine)),
    section("Changes", otherChanges(report).map(changeLine)),
    section(
      "Not read",
      report.gaps.map(({ source, reason }) => `${source}: ${reason}`),
    ),
    section("Notes", report.notes),
    section("Next", next && findings.length === 0 ? [next.advice, `$ ${next.command}`] : []),
  ];
  return `${withoutControls(paragraphs.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n"))}\n`;
}
