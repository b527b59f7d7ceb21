import { z } from "zod";
import { type Cited, type Scene, sceneOf } from "../../../rca/facts/scene.ts";
import { belongingTo } from "../../../rca/gate/citations.ts";
import { describeRecord } from "../../../rca/report/records-text.ts";
import { recordText } from "../../../rca/report/whole-records.ts";
import { logsIn, ownReads } from "../../reads/reads.ts";
import { defineTool } from "../tool.ts";
import { focus, place, targetField } from "./reader.ts";
import { gapsAbout, shown, summed } from "./results.ts";

export const logSearch = focus.extend({
  search: z.string().min(1).max(200).optional().describe("Plain text, in any letter case"),
  errors_only: z.boolean().optional(),
});

export const LOG_SEARCH =
  "Reads the pod logs of a target, or of a namespace, errors first. Repeats count as one. A search reads every line, and gives each log's last 20 that match.";

export const searchLogs = defineTool({
  name: "search_logs",
  access: "read",
  description: LOG_SEARCH,
  input: logSearch,
  activity: ({ target, namespace }) => `reading the logs of ${target ?? namespace ?? "the cluster"}`,
  async run(input, { cluster, signal }) {
    const scene = sceneOf(await cluster().slice(input, signal));
    const found = logsIn(scene, { search: input.search, errorsOnly: input.errors_only }).map(({ record, lines }) => {
      const { part, count } = record.content;
      const heading = part === "matches" ? [`Its last ${count} matching lines; there may be earlier ones:`] : [];
      return shown(record, part === "error" ? `${recordText(record)}\n(×${count})` : [...heading, ...lines].join("\n"));
    });
    return summed("Logs", scene.window, found, gapsAbout(ownReads(scene), ["log"]));
  },
});

function targetsOwn(scene: Scene, records: Cited[]): Cited[] {
  const { target } = scene.scope;
  return target ? records.filter(belongingTo(scene, target, [])) : records;
}

export const getMetrics = defineTool({
  name: "get_metrics",
  access: "read",
  description:
    "Gives a target's requests, errors, latency, CPU and memory, and its Nodes' figures. It needs no PromQL.",
  input: place.extend({
    target: targetField,
    measure: z.string().min(1).max(100).optional().describe("A word of the title, such as memory or latency"),
  }),
  activity: ({ target }) => `reading the metrics of ${target}`,
  async run({ measure = "", ...asked }, { cluster, signal }) {
    const scene = sceneOf(await cluster().slice({ ...asked, everySeries: true }, signal));
    const series = targetsOwn(scene, scene.recordsOf("series"))
      .filter((record) => describeRecord(record).title.toLowerCase().includes(measure.toLowerCase()))
      .map((record) => shown(record, measure ? recordText(record) : undefined));
    return summed(`Metrics of ${asked.target}`, scene.window, series, gapsAbout(scene.coverage, ["series"]));
  },
});

export const getTraces = defineTool({
  name: "get_traces",
  access: "read",
  description: "Gives a sample of a target's traced requests by operation, with their times and errors.",
  input: place.extend({ target: targetField }),
  activity: ({ target }) => `reading the traces of ${target}`,
  async run(input, { cluster, signal }) {
    const scene = sceneOf(await cluster().slice(input, signal));
    const spans = targetsOwn(scene, scene.recordsOf("spans")).map((record) =>
      shown(record, `${describeRecord(record).excerpt}\n${recordText(record)}`),
    );
    return summed(`Traces of ${input.target}`, scene.window, spans, gapsAbout(scene.coverage, ["traces"]));
  },
});
