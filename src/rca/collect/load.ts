import type { Collected } from "../../evidence/coverage.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { KubeObject, Pod } from "../../kubernetes/objects.ts";
import { slowdownOf } from "../facts/traffic/anomalies.ts";
import { isLoggedLatency, loggedSlownessIn } from "../facts/traffic/logged-latency.ts";
import { servicesIn } from "../facts/traffic/services.ts";
import type { Reading } from "./reading.ts";

/** Other Nodes, to compare those of a slow service with. */
const mostPeers = 50;

/** Where series, spans or logs show any slowdown, however slight. */
async function slowNamespaces(records: Evidence[]): Promise<string[]> {
  await giveWay();
  const measured = await mapInTurns(servicesIn(records), (one) => (slowdownOf(one, true)[0] ? one.namespace : []));
  const timings = records.filter(hasContent("series")).filter(isLoggedLatency);
  const logged = await mapInTurns(timings, ({ content }) =>
    loggedSlownessIn(content) === undefined ? [] : (content.labels.namespace ?? []),
  );
  return [...measured, ...logged].flat();
}

/** Takes more pods, and more of what has been collected. Gives the series that they call for, and none twice. */
export type ReadLoad = (pods: Pod[], records: Evidence[]) => Promise<Collected>;

/**
 * Causes read CPU and node series only to explain a slowdown, and they would be most of a context. So they are read of
 * what is asked about, and of each namespace in which something is slow, with their Nodes.
 */
export function loadReader(reading: Reading, slice: Slice, isAsked: (object: KubeObject) => boolean): ReadLoad {
  const { collect, window, signal } = reading;
  const [known, slow, done] = [new Set<Pod>(), new Set<string | undefined>(), new Set<string>()];
  const isNew = ({ metadata: { uid } }: KubeObject): boolean => !done.has(uid) && Boolean(done.add(uid));
  return async (more, records) => {
    for (const pod of more) known.add(pod);
    for (const namespace of await slowNamespaces(records)) slow.add(namespace);
    const wanted = [...known].filter((pod) => slow.has(pod.metadata.namespace) || isAsked(pod));
    const hosts = new Set(wanted.map(({ spec }) => spec.nodeName));
    const pods = wanted.filter(isNew);
    const all = latestOf(slice.states.values(), "Node").sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
    const peers = slow.size > 0 ? all.slice(0, mostPeers) : [];
    const nodes = [...all.filter((node) => hosts.has(node.metadata.name) || isAsked(node)), ...peers].filter(isNew);
    return collect((one) => (pods.length + nodes.length > 0 ? one.load?.(pods, nodes, window, signal) : undefined));
  };
}
