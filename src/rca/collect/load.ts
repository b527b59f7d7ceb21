import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { KubeObject, Pod } from "../../kubernetes/objects.ts";
import { isLoggedLatency, loggedSlownessIn } from "../facts/traffic/logged-latency.ts";
import type { Reading } from "./reading.ts";

/** The namespaces in which a log shows slowness. */
export async function slowByLogs(records: Evidence[]): Promise<string[]> {
  const timings = records.filter(hasContent("series")).filter(isLoggedLatency);
  const slow = await mapInTurns(timings, ({ content }) =>
    loggedSlownessIn(content) === undefined ? [] : (content.labels.namespace ?? []),
  );
  return slow.flat();
}

/** Takes more pods, and more namespaces with something slow or its caller. Gives the series that are now called for. */
export type ReadLoad = (pods: Pod[], slowIn: string[]) => Promise<Collected>;

/**
 * Causes read CPU and node series only to explain a slowdown, however slight, and they would be most of a context. So
 * they are read of what is asked about and of the slow namespaces, with their Nodes. The other Nodes are then peers.
 */
export function loadReader(reading: Reading, slice: Slice, isAsked: (object: KubeObject) => boolean): ReadLoad {
  const { collect, window, signal } = reading;
  const [known, slow, done] = [new Set<Pod>(), new Set<string | undefined>(), new Set<string>()];
  const isWanted = (one: KubeObject): boolean => isAsked(one) || slow.has(one.metadata.namespace);

  function unread<Subject extends KubeObject>(as: "load" | "peer", subjects: Subject[]): Subject[] {
    const due = subjects.filter(({ metadata: { uid } }) => !done.has(`load ${uid}`) && !done.has(`${as} ${uid}`));
    for (const { metadata } of due) done.add(`${as} ${metadata.uid}`);
    return due;
  }

  return async (more, slowIn) => {
    for (const pod of more) known.add(pod);
    for (const namespace of slowIn) slow.add(namespace);
    const [allPods, allNodes] = [latestOf(slice.states.values(), "Pod"), latestOf(slice.states.values(), "Node")];
    const hosts = new Set(allPods.filter(isWanted).map(({ spec }) => spec.nodeName));
    const pods = unread("load", [...known].filter(isWanted));
    const nodes = unread(
      "load",
      allNodes.filter((node) => isAsked(node) || hosts.has(node.metadata.name)),
    );
    const peers = unread("peer", slow.size > 0 ? allNodes : []);
    const parts = [
      collect((one) => (pods.length + nodes.length > 0 ? one.load?.(pods, nodes, window, signal) : undefined)),
      collect((one) => (peers.length > 0 ? one.peers?.(peers, window, signal) : undefined)),
    ];
    return mergeCollected(await Promise.all(parts));
  };
}
