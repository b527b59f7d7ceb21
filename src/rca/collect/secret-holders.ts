import { kindOfRecord, namespacesOfRecord } from "../../evidence/kinds/kinds.ts";
import type { Evidence } from "../../evidence/record.ts";
import { objectOf } from "../../graph/gather.ts";
import { handle } from "../../graph/relations.ts";
import { fresh, type Slice } from "../../graph/slice.ts";
import type { KubeObject } from "../../kubernetes/objects.ts";
import { mostStates } from "./survey.ts";

/**
 * A log, a span or an alert can quote any secret of its namespace, whether or not the question led to what holds it.
 * Gives the objects that hold one, in those of these namespaces that were not asked for before.
 */
export async function secretHoldersIn(slice: Slice, namespaces: string[]): Promise<KubeObject[]> {
  const handles = fresh(slice, "hiding", namespaces.map(handle.hiding));
  const { states } = await slice.find("answeringTo", handles, "objects that hold secrets", mostStates);
  // A weak password may be the name of a Service.
  const services = states.map((state) => handle.kind("Service", objectOf(state).metadata.namespace));
  const named = await slice.find("answeringTo", services, "Services", mostStates);
  return [...states, ...named.states].map(objectOf);
}

/**
 * The same for the records whose words are yet to be masked. An alert may tell of a pod that was not taken, with a
 * secret that was injected into it or has been rotated since.
 */
export async function secretHoldersFor(slice: Slice, records: Evidence[]): Promise<KubeObject[]> {
  const homesOf = (some: Evidence[]): string[] => some.flatMap(({ content }) => namespacesOfRecord(content)[0] ?? []);
  const worded = records.filter(({ content }) => kindOfRecord(content).masked);
  const alerting = homesOf(worded.filter(({ content }) => content.type === "alert" && content.summary));
  const replicas = alerting.flatMap((one) => [handle.kind("Pod", one), handle.kind("ReplicaSet", one)]);
  const { states } = await slice.find("answeringTo", replicas, "pods that alerts may quote", mostStates);
  return [...(await secretHoldersIn(slice, homesOf(worded))), ...states.map(objectOf)];
}
