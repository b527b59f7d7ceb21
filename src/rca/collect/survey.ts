import { truncated } from "../../evidence/coverage.ts";
import { groupBy } from "../../evidence/group-by.ts";
import type { State } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { latestStates, objectOf } from "../../graph/gather.ts";
import { handle } from "../../graph/relations.ts";
import { latestOf, relationHandles, type Slice, topsOf, workloadsOnly } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeServices, takeWorkloads, workloadsBehind } from "../../graph/take.ts";
import { badStatesOf, staleGenerationOf } from "../../kubernetes/health.ts";
import type { KubeObject, Service } from "../../kubernetes/objects.ts";
import { selectorOf, serviceSelects } from "../../kubernetes/selectors.ts";
import { containersOf, isWorkload, replicasOf, templateOf, type WorkloadObject } from "../../kubernetes/workloads.ts";
import { missedRunsOf } from "../symptoms/schedules.ts";

export const mostPodsTakenWhole = 2000;
export const mostStates = 200_000;
const fewestPodsEach = 2;
/** Most of what a survey reads is not kept, so it reads a little at a time. */
const atOnce = { pods: 1000, objects: 50 };

type Place = string | undefined;

export function podsWantedBy(workloads: State[]): number {
  return workloads.reduce((sum, state) => sum + Math.max(1, replicasOf(objectOf(state))?.wanted ?? 1), 0);
}

export async function troubledTops(slice: Slice, places: Place[]): Promise<State[]> {
  const troubled = await slice.find(
    "answeringTo",
    places.map(handle.troubled),
    "troubled pods and workloads",
    mostStates,
  );
  return topsOf(slice.find, troubled.states);
}

/** Runs `work` on a batch at a time. Each batch is the fewest items that weigh `enough`. */
async function inBatches<Item, Result>(
  items: Item[],
  enough: number,
  work: (batch: Item[]) => Promise<Result[]>,
  weightOf: (item: Item) => number = () => 1,
): Promise<Result[]> {
  const results: Result[][] = [];
  let [start, weight] = [0, 0];
  for (const [index, item] of items.entries()) {
    weight += weightOf(item);
    if (weight < enough && index < items.length - 1) continue;
    results.push(await work(items.slice(start, index + 1)));
    [start, weight] = [index + 1, 0];
  }
  return results.flat();
}

/** An object's states stay in one batch. */
function byObject(states: State[], work: (batch: State[]) => Promise<State[]>): Promise<State[]> {
  return inBatches([...groupBy(states, ({ uid }) => uid).values()], atOnce.objects, (batch) => work(batch.flat()));
}

/** The namespaces of these objects, and all that were listed. */
export async function withEveryNamespace(slice: Slice, objects: State[]): Promise<string[]> {
  const known = objects.flatMap((state) => objectOf(state).metadata.namespace ?? []);
  const { states } = await slice.find("answeringTo", [handle.kind("Namespace")], "Namespaces", mostStates);
  return [...new Set([...latestOf(states, "Namespace").map(({ metadata }) => metadata.name), ...known])];
}

/** The whole cluster by its namespaces, where every one is known. */
async function apart(slice: Slice, view: View, places: Place[], tops: State[]): Promise<Place[]> {
  if (!places.includes(undefined) || view.extent("Namespace") !== "complete") return places;
  return withEveryNamespace(slice, tops);
}

/** Whether the templates alone show that each of a Service's ports leads somewhere. */
function isPlainlyWired(service: Service, workloads: WorkloadObject[]): boolean {
  const behind = workloads.filter((one) => serviceSelects(service, templateOf(one).metadata?.labels));
  const declared = behind.flatMap((one) => containersOf(templateOf(one).spec).flatMap(({ ports = [] }) => ports));
  const isDeclared = ({
    port,
    targetPort = port,
    protocol = "TCP",
  }: NonNullable<Service["spec"]["ports"]>[number]): boolean =>
    declared.some(
      (one) => [one.containerPort, one.name].includes(targetPort) && (one.protocol ?? "TCP") === protocol,
    ) ||
    (declared.length === 0 && typeof targetPort === "number");
  return behind.some((one) => replicasOf(one)?.wanted !== 0) && (service.spec.ports ?? []).every(isDeclared);
}

/** Of the top-level workloads and Services of a scope too large to take whole, those that may show a sign. */
async function withPossibleSigns(tops: State[], at: number): Promise<State[]> {
  const latest = latestStates(tops).filter(({ to }) => to === undefined || to > at);
  const workloads = groupBy(latest.map(objectOf).filter(isWorkload), ({ metadata }) => metadata.namespace);
  const mayShowSign = (object: KubeObject): boolean => {
    if (object.metadata.deletionTimestamp || staleGenerationOf(object) || badStatesOf(object).length > 0) return true;
    if (object.kind === "CronJob") return missedRunsOf(object, at).length > 0;
    if (object.kind !== "Service" || !selectorOf(object)) return false;
    return !isPlainlyWired(object, workloads.get(object.metadata.namespace) ?? []);
  };
  const suspects = new Set(await mapInTurns(latest, (state) => mayShowSign(objectOf(state)) && state.uid));
  return tops.filter(({ uid }) => suspects.has(uid));
}

/** For a scope too large to take whole: takes a few pods of each workload that shows a sign, and what it calls. */
export async function survey(whole: Slice, view: View, places: Place[], tops: State[], warned: State[]): Promise<void> {
  // A lookup's usual limit grows with what is asked for, and in a small batch one large workload would crowd out the rest.
  const slice: Slice = {
    ...whole,
    find: (direction, handles, what) => whole.find(direction, handles, what, mostStates),
  };
  const workloads = latestStates(workloadsOnly(tops));
  const byPlace = groupBy(workloads, (state) => objectOf(state).metadata.namespace);
  const failing = await inBatches(
    await apart(slice, view, places, tops),
    atOnce.pods,
    (some) => troubledTops(slice, some),
    (place) => podsWantedBy(byPlace.get(place) ?? []),
  );
  const suspects = [...failing, ...warned, ...(await withPossibleSigns(tops, view.at))];
  const distinct = latestStates(workloadsOnly(suspects)).length;
  whole.podsEach = Math.max(fewestPodsEach, Math.floor(mostPodsTakenWhole / Math.max(1, distinct)));
  slice.podsEach = whole.podsEach;
  const isService = (state: State): boolean => objectOf(state).kind === "Service";
  const behind = await byObject(suspects.filter(isService), (some) => workloadsBehind(slice, some));
  const called = new Set<string>();
  await byObject([...suspects.filter((state) => !isService(state)), ...behind], async (some) => {
    for (const one of relationHandles(await takeWorkloads(slice, some), "calls")) called.add(one);
    return [];
  });
  await inBatches([...called], atOnce.objects, (some) => takeServices(slice, some));
  const reason = `of ${workloads.length} workloads, only a few pods of those whose status or Events show a sign were read. Ask about one by name`;
  slice.coverage.push(truncated({ source: "ongrid", topic: { type: "log" }, what: "logs" }, reason));
}
