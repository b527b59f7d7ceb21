import type { Collected } from "../../evidence/coverage.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { KubeObject, Pod } from "../../kubernetes/objects.ts";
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
 * slow, however slightly, they are read only of what is asked about.
 */
export function loadReader(reading: Reading, slice: Slice, isAsked: (object: KubeObject) => boolean): ReadLoad {
  const { collect, window, signal } = reading;
  const [known, done] = [new Set<Pod>(), new Set<string>()];
  let isAnySlow = false;
  return (more, isSlow) => {
    for (const pod of more) known.add(pod);
    isAnySlow ||= isSlow;
    const hosts = new Set([...known].filter(isAsked).map(({ spec }) => spec.nodeName));
    const isDue = (one: KubeObject): boolean =>
      !done.has(one.metadata.uid) &&
      (isAnySlow || isAsked(one) || (one.kind === "Node" && hosts.has(one.metadata.name)));
    const [pods, nodes] = [[...known].filter(isDue), latestOf(slice.states.values(), "Node").filter(isDue)];
    for (const { metadata } of [...pods, ...nodes]) done.add(metadata.uid);
    return collect((one) => (pods.length + nodes.length > 0 ? one.load?.(pods, nodes, window, signal) : undefined));
  };
}
