import { alertsIn, eventsIn, logsIn, panelsIn, statusIn } from "../../agents/reads/reads.ts";
import { around } from "../../evidence/kinds/log.ts";
import type { SourceName } from "../../evidence/sources.ts";
import type { Show } from "../../incidents/requests.ts";
import type { FrozenContext } from "../../rca/context.ts";
import { type Cited, type Scene, sceneOf } from "../../rca/facts/scene.ts";
import { describeRecord } from "../../rca/report/records-text.ts";
import type { Finding, Report } from "../../rca/report/report.ts";
import { type Attachment, type Block, context, type Message, section } from "../blocks.ts";
import { code, codeBlock, join, type Markup, md } from "../markup.ts";
import { shortTime } from "./moment.ts";
import { fixBlock, nextLine, recordLines, refs, smallPrint, verdictLine } from "./report-message.ts";

const MOST_RECORDS = 8;
const MOST_LOGS = 4;
const MOST_LINES = 8;
const MOST_PANELS = 3;

type Of<Kind> = Extract<Show, { kind: Kind }>;

/** The answer to an everyday request, from the context and the report that were made for it. */
export function shortAnswer(show: Show, report: Report, frozen: FrozenContext, timeZone: string): Message {
  const scene = sceneOf(frozen);
  const { scope } = report;
  if (report.verdict === "blind" && show.kind !== "firing")
    return headed(verdictLine(report), gaps(report, "kubernetes", "history"));
  switch (show.kind) {
    case "logs":
      return logs(show, report, scene);
    case "events": {
      const events = eventsIn(scene).map(({ record }) => record);
      const text = events.length > 0 ? md`*Events* of ${scope}, warnings first.` : md`*I found no Event* of ${scope}.`;
      const when = ({ from, to }: Cited): string => `${shortTime(to ?? from, scene.window.to, timeZone)} `;
      return headed(text, ...listed(events, when), gaps(report, "kubernetes"));
    }
    case "status":
      return headed(
        md`*Status* of ${scope}. ${verdictLine(report)}`,
        ...listed(statusIn(scene).map(({ record }) => record)),
      );
    case "firing": {
      const alerts = alertsIn(scene);
      const text = alerts.length > 0 ? md`*Firing:* ${alerts.length}.` : md`*I know of no alert that is firing.*`;
      const reach = "I know the alerts that are sent to me, and those in Prometheus for these namespaces.";
      return headed(text, ...listed(alerts), context(reach), gaps(report, "alerts", "prometheus"));
    }
    case "chart":
      return chart(show, report, scene, timeZone);
    case "still":
      return headed(
        md`I have just looked at ${scope}. ${verdictLine(report)}`,
        smallPrint(
          "Not checked",
          report.gaps.map(({ source, reason }) => `${source}: ${reason}`),
          3,
        ),
      );
    case "fix":
      return fix(report);
    case "cause":
      return cause(show, report);
  }
}

function headed(text: Markup, ...blocks: (Block | undefined)[]): Message {
  return { text, blocks: [section(text), ...blocks] };
}

function gaps(report: Report, ...sources: SourceName[]): Block | undefined {
  const reasons = report.gaps.filter(({ source }) => sources.includes(source));
  return smallPrint(
    "Not checked",
    reasons.map(({ source, reason }) => `${source}: ${reason}`),
    3,
  );
}

function more(count: number): Block | undefined {
  return count > 0 ? context(`${count} more are left out.`) : undefined;
}

function listed(records: Cited[], prefix = (_record: Cited): string => ""): (Block | undefined)[] {
  const lines = records
    .slice(0, MOST_RECORDS)
    .map((record) => md`${prefix(record)}${recordLines({ ref: record.ref, ...describeRecord(record) }, 250)}`);
  return [...lines.map(section), more(records.length - MOST_RECORDS)];
}

function logs(show: Of<"logs">, report: Report, scene: Scene): Message {
  // Replicas repeat each other.
  const found = [
    ...new Map(
      logsIn(scene, show)
        .reverse()
        .map((one) => [one.lines.join("\n"), one]),
    ).values(),
  ].reverse();
  const what = md`${show.errorsOnly ? "errors" : "lines"}${show.search ? md` with ${code(show.search)}` : ""}`;
  const text =
    found.length > 0
      ? md`*Logs* of ${report.scope}${show.errorsOnly || show.search ? md`: ${what}` : ""}.`
      : md`*I found no* ${what} in the logs that I read of ${report.scope}.`;
  const quoted = found.slice(0, MOST_LOGS).map(({ record, lines }) => {
    const { part, count } = record.content;
    const which = part === "error" ? `, an error (×${count})` : part === "tail" ? ", last lines" : ", last matches";
    const shown = lines.slice(-MOST_LINES).map((line) => around(line, show.search ?? "", 240));
    return section(md`${code(record.ref)} ${describeRecord(record).title}${which}\n${codeBlock(shown.join("\n"))}`);
  });
  return headed(text, ...quoted, more(found.length - MOST_LOGS), gaps(report, "logs"));
}

function chart({ measure }: Of<"chart">, report: Report, scene: Scene, timeZone: string): Message {
  const panels = panelsIn(scene, measure).slice(0, MOST_PANELS);
  if (panels.length === 0) {
    return headed(
      md`*I have no series* ${measure ? `of ${measure} ` : ""}to chart for ${report.scope}.`,
      gaps(report, "prometheus"),
    );
  }
  const title = panels.map((panel) => panel.title).join(", ");
  async function files(): Promise<Attachment[]> {
    const { chartSvg } = await import("../../rca/report/pictures/chart.ts");
    const { toPng } = await import("../../rca/report/pictures/png.ts");
    const content = await toPng(await chartSvg(panels, undefined, timeZone));
    return [{ name: "chart.png", title: `Metrics of ${report.scope}`, altText: title, content }];
  }
  return { ...headed(md`*Chart* of ${title}.`), files };
}

function fix(report: Report): Message {
  const findings = report.findings.slice(0, 3);
  const steps = findings.map((finding) => fixBlock(finding, findings.length > 1) ?? section(nextLine(finding)));
  const lead = findings.some(({ status }) => status === "confirmed") ? "" : "No cause is proven, so I have no fix. ";
  const next = findings.length === 0 && report.next;
  return headed(
    md`${lead}${verdictLine(report)}`,
    ...steps,
    next ? section(md`*Next:* ${next.advice}\n${codeBlock(next.command)}`) : undefined,
  );
}

/** Says no only of what a check has ruled out. */
function cause({ name, causes, subject }: Of<"cause">, report: Report): Message {
  if (causes.length === 0 && !subject) return headed(md`*I have no check for ${name}.* ${verdictLine(report)}`);
  const fits = (one: Pick<Finding, "cause" | "subject">): boolean =>
    one.subject.name === subject || causes.some((start) => one.cause.startsWith(start));
  const told = ({ summary, evidence }: Finding): Markup => md`${summary}${refs(evidence)}`;
  const [finding, over] = [report.findings.find(fits), report.recovered.find(fits)];
  if (finding?.status === "confirmed") return headed(md`*Yes*, ${code(finding.cause)} is confirmed: ${told(finding)}`);
  if (finding) {
    const settle = finding.wouldSettle ? section(md`*Would settle it:* ${finding.wouldSettle}`) : undefined;
    return headed(md`*Perhaps.* ${code(finding.cause)} is suspected, and not proven: ${told(finding)}`, settle);
  }
  const verdict = section(verdictLine(report));
  if (over) return headed(md`*Earlier*, and it is over (${over.status}): ${told(over)}`, verdict);
  const trigger = causes.includes("workload.bad-rollout") ? report.findings[0]?.trigger : undefined;
  if (trigger)
    return headed(
      md`*A change came first:* ${trigger.subject.name}: ${trigger.text}${refs(trigger.evidence)}`,
      verdict,
    );
  const ruledOut = report.ruledOut
    .filter(fits)
    .map(
      ({ cause, subject, reason, evidence }) =>
        md`${code(cause)} is ruled out for ${subject.name}: ${reason}${refs(evidence)}`,
    );
  const rest = ruledOut.length > 0 ? join(ruledOut.slice(0, 3)) : "That does not rule it out.";
  return headed(md`*Nothing that I read points to ${name}.* ${rest}`, verdict);
}
