import {
  type Collected,
  type Coverage,
  completed,
  failed,
  isAbout,
  kernelRead,
  mergeCollected,
  type Read,
  seriesRead,
  truncated,
  unavailable,
  unitsRead,
} from "../../evidence/coverage.ts";
import { type Evidence, type Origin, seal, type Window } from "../../evidence/record.ts";
import { parseDmesg, recordKernel, recordUnit } from "../../evidence/records.ts";
import type { Collector } from "../../graph/source.ts";
import type { Node, Pod } from "../../kubernetes/objects.ts";
import { collectLogs, isLostLog, type LogReader, lostLog } from "../kubernetes/pod-logs.ts";
import { recordAlerts } from "../prometheus/alerts.ts";
import { isTrafficSeries, type Matrix, parseMatrix, recordMatrix } from "../prometheus/matrix.ts";
import { podMetrics } from "../prometheus/presets.ts";
import { parseJson } from "./documents.ts";
import { absent, type Recording } from "./recording.ts";
import { collectTraces } from "./traces.ts";

function gap(coverage: Coverage): Collected {
  return { records: [], coverage: [coverage] };
}

function found(read: Read, records: Evidence[]): Collected {
  return { records, coverage: [completed(read, records)] };
}

function logReader({ readLog, gaps }: Recording): LogReader {
  const noted = new Map(
    gaps
      .filter(isAbout("log"))
      .map((gap) => [`${gap.namespace} ${gap.topic.pod} ${gap.topic.container} ${gap.topic.previous}`, gap]),
  );
  return async (owner, write) => {
    const { namespace, name } = owner.pod.metadata;
    const { reason, outcome } = noted.get(`${namespace} ${name} ${owner.container} ${owner.previous}`) ?? {};
    let isFirst = true;
    try {
      const chunks = await readLog(owner);
      if (!chunks) return reason === undefined ? { unavailable: absent } : { failure: reason };
      for await (const chunk of chunks) {
        if (isFirst && isLostLog(chunk)) return { failure: lostLog };
        isFirst = false;
        write(chunk);
      }
      return outcome === "unavailable" ? { rotated: reason } : { cut: reason };
    } catch (failure) {
      return isFirst ? { failure } : { cut: String(failure) };
    }
  };
}

async function collectKernel({ folder }: Recording, origin: Origin, node: Node, window: Window): Promise<Collected> {
  const read = kernelRead("kernel", node.metadata.name);
  try {
    const log = await folder?.read("nodes", node.metadata.name, "kernel.log");
    if (log === undefined) return gap(unavailable(read, absent));
    const lines = parseDmesg(log);
    if (lines.length === 0 && log.trim() !== "") throw new Error("it is not what `dmesg --time-format iso` prints");
    return found(read, recordKernel(origin, node, lines, window));
  } catch (cause) {
    return gap(failed(read, cause));
  }
}

async function collectUnits(recording: Recording, origin: Origin, node: Node, window: Window): Promise<Collected> {
  const { folder, latest } = recording;
  const read = unitsRead(node.metadata.name);
  try {
    const units = ["nodes", node.metadata.name, "units"];
    const files = ((await folder?.list(...units)) ?? []).filter((file) => /^[^.].*\.txt$/.test(file));
    if (files.length === 0) return gap(unavailable(read, absent));
    if (window.to < latest.at) throw new Error("they were recorded after the time asked for");
    const records = files.map(async (file) =>
      recordUnit(origin, node, file.slice(0, -4), (await folder?.read(...units, file)) ?? "", latest.at),
    );
    return found(read, await Promise.all(records));
  } catch (cause) {
    return gap(failed(read, cause));
  }
}

async function readMetrics({ folder }: Recording): Promise<Matrix & { coverage: Coverage }> {
  const read = seriesRead("metrics");
  try {
    const text = await folder?.read("metrics.json");
    if (text === undefined) return { series: [], warnings: [], coverage: unavailable(read, absent) };
    const { series, warnings } = await parseMatrix(parseJson(text));
    const coverage = warnings.length > 0 ? truncated(read, warnings.join("; ")) : completed(read, series);
    return { series, warnings, coverage };
  } catch (cause) {
    return { series: [], warnings: [], coverage: failed(read, cause) };
  }
}

function declaredCalls({ calls, cluster }: Recording, window: Window): Evidence[] {
  return calls.length > 0 ? [seal({ source: "ongrid", cluster, ...window, content: { type: "calls", calls } })] : [];
}

/** Reads a file only when its pod or node is asked for. */
export function recordingCollector(recording: Recording, origin: Origin): Collector {
  const readLog = logReader(recording);
  let reading: ReturnType<typeof readMetrics> | undefined;
  const metrics = (): ReturnType<typeof readMetrics> => {
    reading ??= readMetrics(recording);
    return reading;
  };
  async function seriesOf(
    subjects: (Pod | Node)[],
    window: Window,
    wants: (name: string) => boolean,
  ): Promise<Collected> {
    const series = (await metrics()).series.filter((one) => !isTrafficSeries(one) && wants(one.name));
    return { records: await recordMatrix(origin, series, window, subjects), coverage: [] };
  }
  const isMemory = (name: string): boolean => podMetrics.memory.includes(name);
  return {
    async traffic(namespaces, window) {
      const { series, coverage } = await metrics();
      const wanted = series.filter((one) => isTrafficSeries(one) && namespaces.includes(one.labels.namespace ?? ""));
      const records = [...(await recordMatrix(origin, wanted, window)), ...declaredCalls(recording, window)];
      return { records, coverage: [coverage] };
    },
    alerts: async (_, window) => ({ records: recordAlerts(origin, (await metrics()).series, window), coverage: [] }),
    load: (pods, nodes, window) => seriesOf([...pods, ...nodes], window, (name) => !isMemory(name)),
    nodeSeries: (only, nodes, window) => seriesOf(nodes, window, (name) => name === only),
    traces: (namespaces, _, window) => collectTraces(recording, origin, namespaces, window),
    async pods(pods, window, signal, search) {
      const parts = [await seriesOf(pods, window, isMemory)];
      for (const pod of pods) {
        signal.throwIfAborted();
        parts.push(await collectLogs(origin, pod, window, readLog, search));
      }
      return mergeCollected(parts);
    },
    async nodes(nodes, window, signal) {
      const parts: Collected[] = [];
      for (const node of nodes) {
        signal.throwIfAborted();
        parts.push(await collectKernel(recording, origin, node, window));
        parts.push(await collectUnits(recording, origin, node, window));
      }
      return mergeCollected(parts);
    },
  };
}
