import { shorten } from "../../evidence/redact/text.ts";
import { isoTime } from "../../evidence/time.ts";
import { giveWay } from "../../evidence/turns.ts";
import { catalogue } from "../../rca/causes/catalogue.ts";
import type { Cause } from "../../rca/causes/cause.ts";
import type { FrozenContext } from "../../rca/context.ts";
import { isState } from "../../rca/facts/scene.ts";
import { describeRecord } from "../../rca/report/records-text.ts";
import type { Report } from "../../rca/report/report.ts";
import { reportText } from "../../rca/report/text.ts";
import { recordText } from "../../rca/report/whole-records.ts";
import { abridge } from "../abridge.ts";
import { fenced } from "../persona.ts";

const REPORT_CHARACTERS = 60_000;
/** More than fit. */
const MOST_FINDINGS = 200;
const INDEX_CHARACTERS = 60_000;
const EXCERPT_CHARACTERS = 200;
const RECORD_CHARACTERS = 8000;

type Frozen = FrozenContext["records"][number];

/** Made from the declarations that the gate itself runs. */
export function gateCriteria(): string {
  return `Code, not you, decides what is confirmed. It refuses a hypothesis unless every supporting record exists, falls in the window and belongs to the subject: to itself, its pods, or what they use. What another object's record adds goes in the summary, in words. It confirms one only if the supporting records meet one whole "proven by" line, and no "refuted by" check holds anywhere in the evidence.
The subject is the top-level workload, Service, Node or Namespace at fault, never a pod that has an owner. A cause outside this catalogue can only be suspected: give it a short id of the same form.

${catalogue.map(criteriaOf).join("\n")}`;
}

function criteriaOf({ id, meaning, provenBy, refutedBy = [], contestedBy = [] }: Cause): string {
  return [
    `${id}: ${meaning}`,
    ...provenBy.map((checks) => `  proven by: ${checks.map(({ says }) => says).join(", and ")}`),
    ...refutedBy.map(({ says }) => `  refuted by: ${says}`),
    ...contestedBy.map(({ says }) => `  only suspected while: ${says}`),
  ].join("\n");
}

/** The rules' report, every gap, and an index of the records: those that the report cites first. */
export async function caseFile({ records }: FrozenContext, report: Report): Promise<string> {
  const cited = new Set(report.evidence.map(({ ref }) => ref));
  const listed: string[] = [];
  let room = INDEX_CHARACTERS;
  for (const record of records.toSorted((a, b) => Number(cited.has(b.ref)) - Number(cited.has(a.ref)))) {
    await giveWay();
    const line = indexLine(record);
    room -= line.length;
    if (room < 0) break;
    listed.push(line);
  }
  const findings = report.findings.slice(0, MOST_FINDINGS);
  await giveWay();
  const gaps = report.gaps.map(({ source, reason }) => `${source}: ${reason}`);
  return [
    `The rules' report:\n${fenced("record", abridge(reportText({ ...report, findings, gaps: [] }), REPORT_CHARACTERS))}`,
    `What could not be read:\n${fenced("record", gaps.join("\n") || "Nothing.")}`,
    `${listed.length} of the ${records.length} records:`,
    fenced("record", listed.join("\n")),
  ].join("\n\n");
}

function indexLine(record: Frozen): string {
  const { title, excerpt } = describeRecord(record);
  const isPast = isState(record) && record.to !== undefined;
  return `${record.ref} ${title}${isPast ? " (an earlier state)" : ""}: ${shorten(excerpt, EXCERPT_CHARACTERS)}`.replace(
    /\s+/g,
    " ",
  );
}

export function wholeRecord(record: Frozen): string {
  const text = abridge(recordText(record), RECORD_CHARACTERS);
  const span = `from ${isoTime(record.from)}${record.to === undefined ? " on" : ` to ${isoTime(record.to)}`}`;
  return fenced("record", `${describeRecord(record).title} (${record.source}), ${span}\n${text}`, record.ref);
}
