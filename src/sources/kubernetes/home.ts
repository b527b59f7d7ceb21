import { z } from "zod";
import { namesKind } from "../../kubernetes/kind-names.ts";
import { type Kind, kinds } from "../../kubernetes/kinds.ts";
import type { KubeObject } from "../../kubernetes/objects.ts";
import { ownerOf } from "../../kubernetes/workloads.ts";
import type { ClusterClient } from "./client.ts";
import { listPages } from "./list.ts";
import { pathOf } from "./resources.ts";

/** A cluster with fewer pods is read whole in about the time that it takes to find a target in it. */
const manyPods = 1000;
/** What a name with no kind may mean. */
const usualKinds: Kind[] = [
  "Deployment",
  "StatefulSet",
  "DaemonSet",
  "CronJob",
  "Job",
  "ReplicaSet",
  "Pod",
  "Service",
  "Node",
  "Namespace",
];
const counted = z.object({ metadata: z.object({ remainingItemCount: z.number().default(0) }) });
const isLabel = (word: string): boolean => /^[a-z\d][a-z\d-]*$/.test(word);

export async function isLarge(client: ClusterClient, signal: AbortSignal): Promise<boolean> {
  const text = await client.text({ path: pathOf("Pod"), query: { limit: 1 } }, signal);
  return counted.parse(JSON.parse(text)).metadata.remainingItemCount >= manyPods;
}

async function bearersOf(client: ClusterClient, name: string, signal: AbortSignal): Promise<KubeObject[]> {
  const lists = usualKinds.map(async (kind) => {
    const objects: KubeObject[] = [];
    for await (const page of listPages(client, { kind, fieldSelector: `metadata.name=${name}` }, signal))
      objects.push(...page.objects);
    return objects;
  });
  return (await Promise.all(lists)).flat();
}

/** The one namespace that a target must be in, or the objects of several namespaces that it could mean. */
export type Whereabouts = { home?: string; rivals?: KubeObject[] };

/** As the target says itself, or as a search by name shows. */
export async function whereaboutsOf(client: ClusterClient, target: string, signal: AbortSignal): Promise<Whereabouts> {
  const words = target.trim().toLowerCase().split("/");
  const name = words.pop() ?? "";
  const places = words.filter((word) => !kinds.some((kind) => namesKind(word, kind)));
  if (![name, ...places].every(isLabel) || places.length > 1) return {};
  if (places[0]) return { home: places[0] };
  const bearers = await bearersOf(client, name, signal);
  const homes = new Set(bearers.map(({ kind, metadata }) => metadata[kind === "Namespace" ? "name" : "namespace"]));
  if (homes.size === 1) return { home: [...homes][0] };
  const rivals = bearers.filter(({ kind }) => words.every((word) => namesKind(word, kind)));
  const isAmbiguous = words.length < 2 && new Set(rivals.flatMap(({ metadata }) => metadata.namespace ?? [])).size > 1;
  // One that has an owner goes by that owner's name, which only a listing gives.
  return isAmbiguous && !rivals.some(ownerOf) ? { rivals } : {};
}
