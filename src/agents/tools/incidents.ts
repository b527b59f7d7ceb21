import { z } from "zod";
import type { SeriesContent } from "../../evidence/kinds/series.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { isoTime } from "../../evidence/time.ts";
import { collected, failed, type ReadResult } from "../../hosts/read-result.ts";
import { type Analysis, analyseIncident } from "../../incidents/analysis.ts";
import { readContext } from "../../incidents/contexts.ts";
import * as incidents from "../../incidents/incidents.ts";
import { investigationOf } from "../../incidents/investigation.ts";
import { changeText, timelineOf } from "../../incidents/timeline.ts";
import { formatLabels } from "../../kubernetes/selectors.ts";
import { describeRecord } from "../../rca/report/records-text.ts";
import { defineTool, type IncidentAccess, type ToolContext, type ToolResult } from "./tool.ts";

type Incident = incidents.Incident;

const MOST = { incidents: 30, alerts: 40, entries: 60, series: 20, errors: 20, changes: 30 };

const oneIncident = z.strictObject({
  incident: z.int32().min(1).optional().describe("Its number. Leave it out for the incident of this thread"),
});

export const getActiveIncidents = defineTool({
  name: "get_active_incidents",
  access: "read",
  description:
    "The incidents whose alerts are firing, newest first: number, subject, since when, alerts and proven cause.",
  input: z.strictObject({}),
  activity: () => "listing the active incidents",
  async run(_input, context) {
    const { db, firingIds } = incidentsOf(context);
    const ids = await firingIds();
    const lines: string[] = [];
    for (const id of ids.slice(0, MOST.incidents)) {
      const incident = await incidents.readIncident(db, id);
      if (incident) lines.push(overview(incident));
    }
    const none = "No incident is firing. ongrid knows only the alerts that are sent to it.";
    return [{ ...listed(lines, MOST.incidents, none, ids.length), source: "ongrid", title: "Active incidents" }];
  },
});

export const getIncidentDetail = defineTool({
  name: "get_incident_detail",
  access: "read",
  description:
    "One incident, firing or resolved: its alerts with their labels, and its timeline of findings and actions.",
  input: oneIncident,
  activity: ({ incident }) => `reading incident ${incident ?? "details"}`,
  async run(input, context) {
    const incident = await incidentsOf(context).find(input.incident);
    const alerts = incidents
      .rulesOf(incident)
      .flatMap((rule) => rule.alerts.map((alert, index) => ({ alert, index })))
      .sort((a, b) => a.index - b.index)
      .map(({ alert }) => alertLine(alert));
    const { db } = incidentsOf(context);
    const scope = { ...context.scope, id: incident.channel };
    const { entries } = await timelineOf(db, await investigationOf(db, incident), scope);
    const timeline = entries.map(({ at, kind, text }) => `${isoTime(+at)} ${kind}: ${text}`).reverse();
    const name = `incident ${incident.id}`;
    return [
      { ...collected(overview(incident)), source: "ongrid", title: `State of ${name}` },
      { ...listed(alerts, MOST.alerts, "None."), source: "ongrid", title: `Alerts of ${name}` },
      { ...listed(timeline, MOST.entries, "Empty."), source: "ongrid", title: `Timeline of ${name}, newest first` },
    ];
  },
});

export const correlateIncident = defineTool({
  name: "correlate_incident",
  access: "read",
  description:
    "The metrics that moved most, the error logs and the changes around one incident, from an hour before it began. What coincides is not proven to be the cause.",
  input: oneIncident,
  activity: ({ incident }) => `correlating incident ${incident ?? "signals"}`,
  async run(input, context) {
    const incident = await incidentsOf(context).find(input.incident);
    const { clusters = [], scope, signal } = context;
    const { request } = incident;
    const notes: string[] = [];
    const found = await analyseIncident(clusters, incident, scope.namespaces, signal).catch(async (error: Error) => {
      if (signal.aborted || request?.state !== "reported") throw error;
      notes.push(`From the evidence of its first report, since a new look failed: ${error.message}`);
      return { report: request.outcome, context: await readContext(incidentsOf(context).db, request.contextHash) };
    });
    return signalsIn(found).map((one) => ({ ...one, notes: [...one.notes, ...notes] }));
  },
});

function incidentsOf(context: ToolContext): IncidentAccess {
  if (!context.incidents) throw new Error("Incidents can be read only in Slack.");
  return context.incidents;
}

function overview(incident: Incident): string {
  const { id, title, cluster, alerts, startedAt, resolvedAt, mutedUntil } = incident;
  const rules = incidents
    .rulesOf(incident)
    .map(({ name, severity, firing }) => `${name} (${severity ?? "no severity"}, ${firing.length} firing)`);
  const heardAt = alerts.reduce((latest, alert) => Math.max(latest, +alert.heardAt), 0);
  return [
    `Incident ${id}: ${title} on ${cluster}, since ${isoTime(+startedAt)}`,
    resolvedAt ? `resolved at ${isoTime(+resolvedAt)}` : `firing when last heard of, at ${isoTime(heardAt)}`,
    ...(mutedUntil ? [`muted until ${isoTime(+mutedUntil)}`] : []),
    `${incidents.counted(alerts.length, "alert")}: ${incidents.someOf(rules, 5)}`,
    `proven cause: ${incidents.provenCause(incident) ?? "none"}`,
  ].join("; ");
}

function alertLine({ startsAt, resolvedAt, labels, summary }: incidents.Alert): string {
  const until = resolvedAt ? `to ${isoTime(+resolvedAt)}` : "and firing";
  return `from ${isoTime(+startsAt)} ${until} {${formatLabels(labels)}} ${summary ?? ""}`.trimEnd();
}

export function signalsIn({ context: { records }, report }: Analysis): ToolResult[] {
  const lineOf = (record: Evidence): string => Object.values(describeRecord(record)).join(": ");
  // A counter only ever rises, and a pod's own series repeat those of its containers.
  const series = records
    .filter(hasContent("series"))
    .filter(({ content: { name, labels } }) => !name.endsWith("_total") && (!labels.pod || labels.container))
    .sort((a, b) => swingOf(b.content) - swingOf(a.content))
    .map(lineOf);
  const errors = records
    .filter(hasContent("log"))
    .filter(({ content }) => content.part === "error")
    .sort((a, b) => b.content.count - a.content.count)
    .map((record) => `from ${isoTime(record.from)} ${lineOf(record)}`);
  const changes = report.changes.map((one) => `${one.after ? "by" : "at"} ${one.at} ${changeText(one)}`);
  const part = (title: string, sources: ToolResult["source"][], lines: string[], most: number): ToolResult => {
    const gaps = report.gaps.filter(({ source }) => sources.includes(source)).map(({ reason }) => reason);
    const wasRead = lines.length > 0 || records.some(({ source }) => sources.includes(source));
    const result =
      !wasRead && gaps.length > 0 ? failed("Nothing was read.") : listed(lines, most, "None in what was read.");
    const status = gaps.length > 0 && result.status !== "failed" ? "truncated" : result.status;
    const whole = `${title} around ${report.scope}, ${report.window.from} to ${report.window.to}`;
    return { ...result, status, notes: [...result.notes, ...gaps], source: sources[0] ?? "ongrid", title: whole };
  };
  return [
    part("Metrics", ["prometheus"], series, MOST.series),
    part("Error logs", ["logs", "loki"], errors, MOST.errors),
    part("Changes", ["kubernetes", "history"], changes, MOST.changes),
  ];
}

/** From 0 for a flat series to 1 for one that left or reached zero. */
function swingOf({ points }: SeriesContent): number {
  const values = points.map(([, value]) => Math.abs(value));
  return 1 - Math.min(...values) / Math.max(...values) || 0;
}

function listed(lines: string[], most: number, none: string, total = lines.length): ReadResult {
  if (total === 0) return { status: "empty", text: none, notes: [] };
  const text = lines.slice(0, most).join("\n");
  return total > most ? { status: "truncated", text, notes: [`The first ${most} of ${total}.`] } : collected(text);
}
