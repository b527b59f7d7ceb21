import { z } from "zod";
import type { SeriesContent } from "../../evidence/kinds/series.ts";
import type { Evidence, Origin, Window } from "../../evidence/record.ts";
import { podUidIn, recordSeries } from "../../evidence/records.ts";
import { timeOf } from "../../evidence/time.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import type { Node, Pod } from "../../kubernetes/objects.ts";
import { itemOf } from "../json-outline.ts";

/** Unlike a record's, these points may be NaN or infinite. The name is empty where a function dropped it. */
export type MatrixSeries = Omit<SeriesContent, "type">;

export interface Matrix {
  series: MatrixSeries[];
  /** With a warning, the answer may be partial. */
  warnings: string[];
}

type Sample = [seconds: number, value: string];

const isSample = (one: unknown): boolean =>
  Array.isArray(one) && one.length === 2 && typeof one[0] === "number" && typeof one[1] === "string";

/** A series of native histograms has no `values`. They are checked as one, since a schema for each would copy it. */
const oneSeries = z.object({
  metric: z.record(z.string(), z.string()),
  values: z
    .custom<Sample[]>((all) => Array.isArray(all) && all.every(isSample), "expected pairs of a time and a value")
    .default([]),
});

const answer = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("success").optional(),
    data: z.object({ resultType: z.literal("matrix"), result: z.array(z.unknown()) }),
    warnings: z.array(z.string()).default([]),
    isPartial: z.boolean().optional(),
  }),
  z.object({ status: z.literal("error"), error: z.string().default("no reason given") }),
]);

function parse<T>(schema: z.ZodType<T>, json: unknown, ...within: PropertyKey[]): T {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  const [{ path, message } = { path: [], message: "" }] = parsed.error.issues;
  const place = z.core.toDotPath([...within, ...path]) || "top level";
  throw new Error(`not a Prometheus query_range answer (${place}: ${message})`);
}

function seriesOf([index, item]: [number, unknown]): MatrixSeries {
  const { metric, values } = parse(oneSeries, itemOf(item), "data", "result", index);
  const { __name__: name = "", ...labels } = metric;
  const points = values.map((one): [number, number] => [Math.round(one[0] * 1000), toNumber(one[1])]);
  return { name, labels, points: points.sort((a, b) => a[0] - b[0]) };
}

function toNumber(value: string): number {
  return Number.parseFloat(value.endsWith("Inf") ? `${value}inity` : value);
}

/** Reads the JSON of a `query_range` answer, as Loki gives for a metric query too. Throws if it is an error, or no such answer. */
export async function parseMatrix(json: unknown, mostSeries = Number.POSITIVE_INFINITY): Promise<Matrix> {
  const parsed = parse(answer, json);
  if (parsed.status === "error") throw new Error(`Prometheus answered with an error: ${parsed.error}`);
  const { data, warnings, isPartial } = parsed;
  return {
    series: await mapInTurns(data.result.slice(0, mostSeries).entries(), seriesOf),
    warnings: [
      ...(data.result.length > mostSeries ? [`only the first ${mostSeries} series were kept`] : []),
      ...(isPartial ? ["some of its stores did not answer"] : []),
      // Thanos, and Prometheus before 3, put remarks on the query among the warnings.
      ...warnings.filter((warning) => !warning.startsWith("PromQL info")),
    ],
  };
}

function uidOf({ labels, name }: MatrixSeries, nodeUids: Map<string, string>): string | undefined {
  if (/^(?:node[:_]|kube_node_|machine_)/.test(name)) return nodeUids.get(labels.node ?? "");
  return podUidIn(labels.id ?? "") ?? labels.pod_uid ?? (name.startsWith("kube_pod_") ? labels.uid : undefined);
}

/**
 * One record a series that has a finite sample in the window, under the UID of the pod or Node that it measures. Some
 * charts drop the labels that hold a pod's UID. Its name will do then, for the samples since it was created: a
 * StatefulSet's earlier pod bore the same one. With `subjects`, only theirs are recorded.
 */
export async function recordMatrix(
  origin: Origin,
  series: MatrixSeries[],
  window: Window,
  subjects?: (Pod | Node)[],
): Promise<Evidence<SeriesContent>[]> {
  const known = subjects ?? [];
  const nodeUids = new Map(
    known.flatMap(({ kind, metadata }) => (kind === "Node" ? [[metadata.name, metadata.uid]] : [])),
  );
  const pods = new Map(known.map(({ metadata }) => [`${metadata.namespace}/${metadata.name}`, metadata]));
  const uids = new Set<string | undefined>(known.map(({ metadata }) => metadata.uid));
  const records = await mapInTurns(series, (one) => {
    const uid = uidOf(one, nodeUids);
    const isOfPod = !uid && /^(?:container|kube_pod)_/.test(one.name);
    const pod = isOfPod ? pods.get(`${one.labels.namespace}/${one.labels.pod}`) : undefined;
    if (subjects && !uids.has(uid ?? pod?.uid)) return [];
    const from = Math.max(window.from, timeOf(pod?.creationTimestamp) ?? 0);
    return recordSeries(origin, one, { ...window, from }, uid ?? pod?.uid) ?? [];
  });
  return records.flat();
}

export function isTrafficSeries({ name }: { name: string }): boolean {
  return /^(?:service|call):/.test(name);
}
