import type { NodeSeriesName } from "../../config/telemetry.ts";
import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { KubeObject, Node, Pod } from "../../kubernetes/objects.ts";
import { isLoggedLatency, loggedSlownessIn } from "../facts/traffic/logged-latency.ts";
import type { Reading } from "./reading.ts";

export async function logsShowSlowness(records: Evidence[]): Promise<boolean> {
  const timings = records.filter(hasContent("series")).filter(isLoggedLatency);
  return (await mapInTurns(timings, ({ content }) => loggedSlownessIn(content))).some((by) => by !== undefined);
}

/** Takes more pods, and whether more is known to be slow. Gives the series that are now called for, and none twice. */
export type ReadLoad = (pods: Pod[], isSlow: boolean) => Promise<Collected>;

/**
 * Causes read CPU and node series only to explain a slowdown, and they would be most of a context. So until anything is
 * slow, however slightly, they are read only of what is asked about. Then it is every pod's, the CPU of their Nodes, and
 * the retransmits of every Node, for comparison.
 */
export function loadReader(reading: Reading, slice: Slice, isAsked: (object: KubeObject) => boolean): ReadLoad {
  const { collect, window, signal } = reading;
  const [known, done] = [new Set<Pod>(), new Set<string>()];
  let isAnySlow = false;

  /** A series that was read twice could pass for two. */
  function unread<Subject extends KubeObject>(series: string, subjects: Subject[]): Subject[] {
    const due = subjects.filter(({ metadata: { uid } }) => !done.has(`all ${uid}`) && !done.has(`${series} ${uid}`));
    for (const { metadata } of due) done.add(`${series} ${metadata.uid}`);
    return due;
  }

  function readOne(name: NodeSeriesName, among: Node[]): Promise<Collected> {
    const nodes = unread(name, isAnySlow ? among : []);
    return collect((one) => (nodes.length > 0 ? one.nodeSeries?.(name, nodes, window, signal) : undefined));
  }

  return async (more, isSlow) => {
    for (const pod of more) known.add(pod);
    isAnySlow ||= isSlow;
    const [allPods, allNodes] = [latestOf(slice.states.values(), "Pod"), latestOf(slice.states.values(), "Node")];
    const hostsOf = (pods: Pod[]): Node[] => {
      const names = new Set(pods.map(({ spec }) => spec.nodeName));
      return allNodes.filter((node) => isAsked(node) || names.has(node.metadata.name));
    };
    const pods = unread("all", isAnySlow ? [...known] : [...known].filter(isAsked));
    const nodes = unread("all", hostsOf(allPods.filter(isAsked)));
    const parts = [
      collect((one) => (pods.length + nodes.length > 0 ? one.load?.(pods, nodes, window, signal) : undefined)),
      readOne("node:cpu:ratio", hostsOf(allPods)),
      readOne("node:tcp_retransmits:rate", allNodes),
    ];
    return mergeCollected(await Promise.all(parts));
  };
}
