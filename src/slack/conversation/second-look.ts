import { storedMeter, tokensText } from "../../agents/budget.ts";
import { readSecondLook } from "../../agents/investigator/job.ts";
import type { SecondLook } from "../../agents/investigator/second-look.ts";
import { secondLookLines, secondLookText } from "../../agents/investigator/wording.ts";
import type { Queryable } from "../../database/database.ts";
import { shorten } from "../../evidence/redact/text.ts";
import { isoTime } from "../../evidence/time.ts";
import { readContext } from "../../incidents/contexts.ts";
import type { RcaRequest } from "../../incidents/requests.ts";
import type { FrozenContext } from "../../rca/context.ts";
import { describeRecord, observedAt } from "../../rca/report/records-text.ts";
import type { Report } from "../../rca/report/report.ts";
import { reportText } from "../../rca/report/text.ts";
import { citedRecordsText } from "../../rca/report/whole-records.ts";
import type { Attachment } from "../blocks.ts";
import type { ReportExtras } from "../feature.ts";
import { bullets, join, md } from "../markup.ts";

const OPINIONS_SHOWN = 3;
const OPINION_CHARACTERS = 700;

/** What the investigator adds to a report's message. */
export async function secondLookExtras(db: Queryable, request: RcaRequest, report: Report): Promise<ReportExtras> {
  const row = await readSecondLook(db, request.id);
  if (!row) return {};
  const { outcome: look, payer } = row;
  if (!look) return { lines: [md`⏳ The investigator is taking a second look…`] };

  const lines = secondLookLines(look).map((line) => shorten(line, OPINION_CHARACTERS));
  const more = lines.length > OPINIONS_SHOWN ? [`and ${lines.length - OPINIONS_SHOWN} more in the attachment`] : [];
  // A conversation shows its own tokens, these included.
  const tokens = payer === request.id ? ` (${tokensText((await storedMeter(db, payer).read()).request)})` : "";
  const files = async (): Promise<Attachment[]> => [
    await attachment(report, look, await readContext(db, request.contextHash)),
  ];
  return {
    lines: [join([md`*Investigator*${tokens}`, bullets([...lines.slice(0, OPINIONS_SHOWN), ...more])])],
    files: look.opinions.length > 0 || look.collected ? files : undefined,
  };
}

/** The first attachment went out before the model spoke, so this one has the report again. */
async function attachment(report: Report, look: SecondLook, context: FrozenContext): Promise<Attachment> {
  const refs = new Set(look.opinions.flatMap(({ supporting, contradicting }) => [...supporting, ...contradicting]));
  for (const { ref } of report.evidence) refs.delete(ref);
  const further = context.records
    .filter(({ ref }) => refs.has(ref))
    .map((record) => ({
      ...record,
      ...describeRecord(record),
      observedAt: isoTime(observedAt(record, context.window.to)),
    }));
  const records = await citedRecordsText({ ...report, evidence: [...report.evidence, ...further] }, context);
  return {
    name: "investigator.txt",
    title: "The report after the investigator's look, and every record cited",
    content: [reportText(report), secondLookText(look), records].join("\n"),
  };
}
