import type { Evidence, State } from "../../evidence/record.ts";
import { latestStates, objectOf } from "../../graph/gather.ts";
import { takeBackends, takeDependents, takeReleases } from "../../graph/neighbours.ts";
import { handle, looksTroubled } from "../../graph/relations.ts";
import { keep, latestOf, relationHandles, type Slice, topsOf, workloadsOnly } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeCallers, takeFew, takeServices, takeWorkloads, workloadsBehind } from "../../graph/take.ts";
import type { KubeEvent } from "../../kubernetes/events.ts";
import { isEssential, kindNamedBy } from "../../kubernetes/kinds.ts";
import { isWorkloadKind } from "../../kubernetes/workloads.ts";
import { observedCalls } from "../facts/traffic/observed-calls.ts";
import { kindOfSubject, type Subject } from "../subject.ts";
import { mostPodsTakenWhole, mostStates, podsWantedBy, survey, troubledTops } from "./survey.ts";

const deepestCall = 3;

/** Takes the Events that warn of objects whose kind was not read whole, and gives the tops of the others that they warn of. */
async function takeWarned(slice: Slice, view: View, places: (string | undefined)[]): Promise<State[]> {
  const { states: events } = await slice.find("answeringTo", places.map(handle.warnings), "Warning Events", mostStates);
  const { states } = await slice.find("answeringTo", relationHandles(events, "about"), "objects with warnings");
  const found = new Set(states.map(({ uid }) => uid));
  const isOfUnread = ({ involvedObject: about }: KubeEvent): boolean =>
    !found.has(about?.uid ?? "") &&
    !isEssential(kindNamedBy(about)) &&
    view.extent(kindNamedBy(about), about?.namespace) !== "complete";
  const unread = new Set(latestOf(events, "Event").flatMap((one) => (isOfUnread(one) ? one.metadata.uid : [])));
  keep(
    slice,
    events.filter(({ uid }) => unread.has(uid)),
  );
  return topsOf(
    slice.find,
    states.filter((state) => objectOf(state).kind !== "Node"),
  );
}

export interface Explored {
  /** The top-level workloads and Services, taken or not. */
  tops: State[];
  /** Of all top-level objects. */
  count: number;
  /** Where their pods are too many, no workload is taken yet. This takes those with a sign. */
  survey?(): Promise<void>;
}

/** Examines every object of these namespaces, and takes all workloads whole. */
export async function exploreNamespaces(slice: Slice, view: View, namespaces: string[] | undefined): Promise<Explored> {
  const places = namespaces ?? [undefined];
  const own = (namespaces ?? []).map((name) => handle.name("Namespace", undefined, name));
  const [all, others, warned] = await Promise.all([
    slice.find("answeringTo", places.map(handle.top), "workloads and Services", mostStates),
    slice.find("answeringTo", [...places.map(handle.others), ...own], "other objects", mostStates),
    takeWarned(slice, view, places),
  ]);
  keep(slice, others.states);
  const workloads = latestStates(workloadsOnly(all.states));
  const count = workloads.length + others.states.filter((state) => objectOf(state).metadata.namespace).length;
  if (podsWantedBy(workloads) > mostPodsTakenWhole)
    return { tops: all.states, count, survey: () => survey(slice, view, places, all.states, warned) };
  keep(slice, all.states);
  const failing = [...(await troubledTops(slice, places)), ...warned];
  // A pod whose owner was not read stands at the top, with no handle that says so.
  const made = places.flatMap((namespace) => [handle.kind("Pod", namespace), handle.kind("ReplicaSet", namespace)]);
  const strays = await topsOf(slice.find, (await slice.find("answeringTo", made, "pods", mostStates)).states);
  const taken = await takeWorkloads(slice, [...workloadsOnly(all.states), ...failing, ...strays]);
  await takeServices(
    slice,
    relationHandles(taken, "calls").filter((one) => namespaces?.every((ns) => !one.includes(`/${ns}/`))),
  );
  await Promise.all([takeBackends(slice, others.states), takeReleases(slice, taken)]);
  return { tops: all.states, count };
}

async function exploreNode(slice: Slice, node: Subject, states: State[]): Promise<State[]> {
  keep(slice, states);
  const pods = await slice.find("pointingAt", [handle.name("Node", undefined, node.name)], `pods on ${node.name}`);
  // A drain is held up by pods that are well.
  const isCordoned = latestOf(states, "Node").some(({ spec }) => spec?.unschedulable);
  const telling = pods.states.filter((pod) => isCordoned || looksTroubled(objectOf(pod)));
  return [...states, ...(await takeWorkloads(slice, await topsOf(slice.find, telling)))];
}

/** Takes a target and what is its own, and gives those. */
export async function takeTarget(slice: Slice, target: Subject, tops: State[]): Promise<State[]> {
  const kind = kindOfSubject(target);
  if (kind === "Node") return exploreNode(slice, target, tops);
  const own = [
    ...tops,
    ...(await takeWorkloads(slice, kind === "Service" ? await workloadsBehind(slice, tops) : tops)),
    ...(kind === "Service" || isWorkloadKind(kind) ? [] : await takeDependents(slice, tops)),
  ];
  await takeReleases(slice, own);
  return own;
}

/** What a target calls to a depth of three, and what calls it. */
export async function exploreCalls(slice: Slice, target: Subject, own: State[], traffic: Evidence[]): Promise<void> {
  if (kindOfSubject(target) === "Node") return;
  const calls = traffic.flatMap(observedCalls);
  const service = (name: string): string => handle.name("Service", target.namespace, name);
  let frontier = own;
  for (let depth = 0; depth < deepestCall && frontier.length > 0; depth++) {
    const names = new Set(frontier.map((state) => objectOf(state).metadata.name));
    const observed = calls.flatMap(([caller, callee]) => (names.has(caller) ? service(callee) : []));
    frontier = await takeServices(slice, [...relationHandles(frontier, "calls"), ...observed]);
  }

  const services = latestOf(own, "Service");
  if (services.length === 0 && calls.length === 0) return;
  const names = new Set([target.name, ...services.map(({ metadata }) => metadata.name)]);
  const callers = [
    ...(await takeCallers(slice, services)),
    ...(await takeServices(
      slice,
      calls.flatMap(([caller, callee]) => (names.has(callee) ? service(caller) : [])),
    )),
  ];
  // Where nothing declares a caller, only the neighbours' logs can show that an idle-looking target is missed.
  if (callers.length === 0 && latestOf(own, "Pod").length === 0) {
    const neighbours = await slice.find("answeringTo", [handle.top(target.namespace)], "possible callers");
    await takeFew(slice, workloadsOnly(neighbours.states), "possible callers");
  }
}
