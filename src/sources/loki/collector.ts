import type { LokiSettings } from "../../config/telemetry.ts";
import {
  type Collected,
  type Coverage,
  completed,
  failed,
  kernelRead,
  mergeCollected,
  truncated,
  unavailable,
} from "../../evidence/coverage.ts";
import { groupBy, inBatchesOf } from "../../evidence/group-by.ts";
import { logRecorder } from "../../evidence/log/records.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { recordKernel } from "../../evidence/records.ts";
import type { Collector } from "../../graph/source.ts";
import type { Node } from "../../kubernetes/objects.ts";
import { gapOfLog, withGap } from "../kubernetes/pod-logs.ts";
import { oneOf, selector } from "../prometheus/selectors.ts";
import type { Loki } from "./client.ts";
import { lokiLogReader } from "./pod-logs.ts";

const mostLines = 1000;
/** The query is part of a URL. */
const nodesAQuery = 25;
/** A kernel can be silent for hours. One that has said nothing for a day is more likely not shipped. */
export const longestSilenceMs = 24 * 3_600_000;
/** What `dmesg` or syslog put before the kernel's own words. */
const prefix = /^(?:\S.{0,100}? kernel: )?(?:\[ *[\d.]+\] )?/;

/** The kernel's out-of-memory kills, each under the UID of the pod that it killed, and the logs that nodes have lost. */
export function lokiCollector(client: Loki, settings: LokiSettings, origin: Origin): Collector {
  const { labels, kernelLabels, nodeLabel } = settings;
  const streamOf = (nodes: string[]): string => selector({ ...labels, ...kernelLabels }, oneOf(nodeLabel, nodes));

  /** A talkative node crowds out the others' lines, so those that gave none are asked again. */
  async function silentAmong(nodes: string[], lately: Window, signal: AbortSignal): Promise<string[]> {
    if (nodes.length === 0) return [];
    const { lines } = await client.range(streamOf(nodes), lately, signal, { limit: 4 * nodes.length, keep: "newest" });
    const silent = nodes.filter((node) => !lines.some((line) => line.labels[nodeLabel] === node));
    return silent.length < nodes.length ? silentAmong(silent, lately, signal) : silent;
  }

  async function kills(nodes: Node[], window: Window, signal: AbortSignal): Promise<Collected[]> {
    const names = nodes.map(({ metadata }) => metadata.name);
    try {
      const query = `${streamOf(names)} |~ "oom-kill:|Killed process"`;
      const { lines, warnings } = await client.range(query, window, signal, { limit: mostLines, keep: "newest" });
      // Each node has the limit to itself.
      if (lines.length >= mostLines && nodes.length > 1)
        return (await Promise.all(nodes.map((node) => kills([node], window, signal)))).flat();
      const byNode = groupBy(lines, (line) => line.labels[nodeLabel]);
      const lately = { from: Math.min(window.from, window.to - longestSilenceMs), to: window.to };
      const quiet = names.filter((name) => !byNode.has(name));
      const silent = await silentAmong(quiet, lately, signal).catch((cause: Error) => cause);
      signal.throwIfAborted();
      const gapOf = (name: string): Coverage | undefined => {
        const read = kernelRead("loki", name);
        if (silent instanceof Error) return quiet.includes(name) ? failed(read, silent) : undefined;
        const stream = selector({ ...labels, ...kernelLabels, [nodeLabel]: name });
        return silent.includes(name) ? unavailable(read, `Loki has no recent line under ${stream}`) : undefined;
      };
      return nodes.map((node) => {
        const { name } = node.metadata;
        const [read, gap] = [kernelRead("loki", name), gapOf(name)];
        if (gap) return { records: [], coverage: [gap] };
        const bare = (byNode.get(name) ?? []).map(({ at, text }) => ({ at, text: text.replace(prefix, "") }));
        const records = recordKernel(origin, node, bare, window);
        return {
          records,
          coverage: [warnings.length > 0 ? truncated(read, warnings.join("; ")) : completed(read, records)],
        };
      });
    } catch (cause) {
      signal.throwIfAborted();
      return names.map((name) => ({ records: [], coverage: [failed(kernelRead("loki", name), cause)] }));
    }
  }

  return {
    async archivedLog(owner, window, signal, search) {
      const recorder = logRecorder(origin, owner, window, search);
      const read = await lokiLogReader(client, settings, window, signal)(owner, recorder.write);
      const { records, coverage } = withGap(recorder.end(), gapOfLog(owner, read));
      return { records, coverage: coverage.map((one) => ({ ...one, source: "loki" })) };
    },
    async nodes(nodes, window, signal) {
      const parts = await Promise.all(inBatchesOf(nodesAQuery, nodes).map((some) => kills(some, window, signal)));
      return mergeCollected(parts.flat());
    },
  };
}
