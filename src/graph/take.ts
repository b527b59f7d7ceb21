import { groupBy } from "../evidence/group-by.ts";
import type { State } from "../evidence/record.ts";
import { mapInTurns } from "../evidence/turns.ts";
import { lastingKinds } from "../kubernetes/kinds.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { referencesOf } from "../kubernetes/references.ts";
import { selectorMatches, selectorOf, serviceSelects } from "../kubernetes/selectors.ts";
import { isReplica, isWorkload, isWorkloadKind, ownerOf, replicasOf, templateOf } from "../kubernetes/workloads.ts";
import { latestStates, limitHit, objectOf } from "./gather.ts";
import {
  handle,
  handleOfReference,
  handlesOf,
  labelHandles,
  looksTroubled,
  nameHandle,
  selectorHandle,
} from "./relations.ts";
import { servicesSelecting } from "./selecting.ts";
import { fresh, keep, latestOf, relationHandles, type Slice, topsOf, topsOfWorkloads, workloadsOnly } from "./slice.ts";

const mostTroubledPods = 40;
/** A ready pod's fault shows only in its log, so these are all read, up to a number that few controllers have. */
const mostHealthyPods = 200;
const mostReplacedPods = 10;
const mostCallers = 15;

/** Replicas are alike, so a sample of each controller's pods stands for them all. */
function samplePods(slice: Slice, states: State[]): State[] {
  const troubled = new Set(states.filter((state) => looksTroubled(objectOf(state))).map(({ uid }) => uid));
  const pods = latestStates(states.filter((state) => objectOf(state).kind === "Pod")).sort(
    (a, b) => (b.to ?? Number.MAX_VALUE) - (a.to ?? Number.MAX_VALUE) || a.uid.localeCompare(b.uid),
  );
  const left = new Set<string>();
  const most = { troubled: mostTroubledPods, healthy: mostHealthyPods, replaced: mostReplacedPods };
  const sortOf = ({ uid, to }: State): keyof typeof most =>
    troubled.has(uid) ? "troubled" : to === undefined || to > (slice.at ?? to) ? "healthy" : "replaced";
  for (const group of groupBy(pods, (pod) => `${ownerOf(objectOf(pod))?.uid ?? pod.uid} ${sortOf(pod)}`).values()) {
    const [first] = group;
    const sort = first && sortOf(first);
    if (!sort) continue;
    const taken = Math.min(most[sort], slice.podsEach ?? most[sort]);
    for (const { uid } of group.slice(taken)) left.add(uid);
    // A survey tells of its own sampling once.
    if (group.length <= most[sort]) continue;
    const pod = objectOf(first);
    const gap = limitHit(
      `${sort} pods of ${ownerOf(pod)?.name}`,
      `read ${taken} of ${group.length}`,
      pod.metadata.namespace,
    );
    slice.coverage.push(sort === "replaced" ? { ...gap, topic: { type: "history" } } : gap);
  }
  return states.filter(({ uid }) => !left.has(uid));
}

/** What these objects own, down to pods, and the Events about all of them. */
async function takeOwned(slice: Slice, states: State[]): Promise<State[]> {
  const uids = states.flatMap((state) => handlesOf(objectOf(state)).filter((one) => one.startsWith("uid:")));
  const found = await slice.find("pointingAt", fresh(slice, "owned", uids), "pods and Events");
  const kept = keep(slice, samplePods(slice, found.states));
  const owned = kept.filter((state) => objectOf(state).kind !== "Event");
  return owned.length === 0 ? [] : [...owned, ...(await takeOwned(slice, owned))];
}

/** A Service or a workload is taken whole or not at all, and an attachment's Node runs none of the slice's pods. */
function neededBy(state: State): string[] {
  return referencesOf(objectOf(state))
    .filter(
      ({ type, kind }) =>
        type === "runs-on" ||
        (["references", "mounts"].includes(type) && !["Service", "Node"].includes(kind) && !isWorkloadKind(kind)),
    )
    .map(handleOfReference);
}

/** Owned by something that is neither a workload nor a Service, which as a rule is a custom resource. */
function hasForeignOwner(state: State): boolean {
  const kind = ownerOf(objectOf(state))?.kind;
  return kind !== undefined && kind !== "Service" && !isWorkloadKind(kind);
}

/** The custom resources above these objects, without what else they own. */
export async function takeOwners(slice: Slice, states: State[]): Promise<void> {
  const handles = fresh(slice, "owner", relationHandles(states.filter(hasForeignOwner), "owned-by"));
  const { states: owners } = await slice.find("answeringTo", handles, "owners");
  if (owners.length > 0) await takeOwners(slice, keep(slice, owners));
}

export async function takeReferenced(slice: Slice, states: State[]): Promise<State[]> {
  const handles = fresh(slice, "referenced", (await mapInTurns(states, neededBy)).flat());
  const found = keep(slice, (await slice.find("answeringTo", handles, "referenced objects")).states);
  return found.length === 0 ? [] : [...found, ...(await takeReferenced(slice, found))];
}

/** The Services that select these workloads or bear their names, and their autoscalers and disruption budgets. */
async function takeFronts(slice: Slice, tops: State[]): Promise<State[]> {
  const workloads = tops.map(objectOf).filter(isWorkload);
  const labelsOf = (workload: (typeof workloads)[number]): Record<string, string> | undefined =>
    templateOf(workload).metadata?.labels;
  const pointing = [
    ...tops.map((top) => handle.about(nameHandle(objectOf(top)))),
    ...workloads.flatMap((one) => [
      handle.top(one.metadata.namespace),
      ...labelHandles(one.metadata.namespace, labelsOf(one)),
    ]),
  ];
  const namesakes = workloads.map(({ metadata }) => handle.name("Service", metadata.namespace, metadata.name));
  const [selecting, named] = await Promise.all([
    slice.find("pointingAt", pointing, "Services"),
    slice.find("answeringTo", namesakes, "Services"),
  ]);
  const services = servicesSelecting(selecting.states.map(objectOf).filter((one) => one.kind === "Service"));
  const selected = new Set(workloads.flatMap((one) => services(one.metadata.namespace, labelsOf(one))));
  const fronts = selecting.states.filter((state) => {
    const front = objectOf(state);
    if (front.kind === "PodDisruptionBudget") {
      return workloads.some(
        (workload) =>
          workload.metadata.namespace === front.metadata.namespace &&
          selectorMatches(front.spec?.selector ?? {}, labelsOf(workload)),
      );
    }
    return front.kind !== "Service" || selected.has(front);
  });
  return keep(slice, [...fronts, ...named.states]);
}

/** Under an owner that was not read, the other ReplicaSets or pods of that owner are the same workload. */
async function withSiblings(slice: Slice, tops: State[]): Promise<State[]> {
  const owners = relationHandles(
    tops.filter((top) => isReplica(objectOf(top))),
    "owned-by",
  );
  const { states } = await slice.find("pointingAt", fresh(slice, "siblings", owners), "pods and ReplicaSets");
  return [...tops, ...workloadsOnly(states)];
}

/** Takes workloads whole: pods, Events, configuration, volumes, Nodes and Services. Returns what was new. */
export async function takeWorkloads(slice: Slice, states: State[]): Promise<State[]> {
  const tops = await withSiblings(slice, await topsOfWorkloads(slice.find, states));
  const uids = new Set(
    fresh(
      slice,
      "top",
      tops.map(({ uid }) => uid),
    ),
  );
  const unseen = keep(
    slice,
    samplePods(
      slice,
      tops.filter(({ uid }) => uids.has(uid)),
    ),
  );
  const [owned, own] = await Promise.all([takeOwned(slice, unseen), takeFronts(slice, unseen)]);
  // A custom controller has no template that we read: what it owns directly stands in for one.
  const delegates = owned.filter(hasForeignOwner);
  const fronts = [...own, ...(await takeFronts(slice, delegates))];
  // A scaled-down ReplicaSet is kept for its template's sake. What it refers to no longer matters.
  const active = [
    ...unseen,
    ...delegates.filter((state) => replicasOf(objectOf(state))?.wanted !== 0),
    ...owned.filter((state) => objectOf(state).kind === "Pod"),
  ];
  return [...active, ...fronts, ...(await takeReferenced(slice, active))];
}

/** The workloads behind Services: those that they select, and those that they were probably meant to. */
export async function workloadsBehind(slice: Slice, states: State[]): Promise<State[]> {
  const services = latestOf(keep(slice, states), "Service");
  const handles = services.flatMap((service) => {
    const { namespace, name } = service.metadata;
    const selector = selectorHandle(namespace, selectorOf(service));
    const namesakes = lastingKinds.map((kind) => handle.name(kind, namespace, name));
    return selector ? [selector, ...namesakes] : [];
  });
  const found = await slice.find("answeringTo", handles, "pods behind Services");
  const behind = found.states.filter((state) => {
    const object = objectOf(state);
    if (!isWorkload(object)) return false;
    return services.some(
      (service) =>
        service.metadata.namespace === object.metadata.namespace &&
        (service.metadata.name === object.metadata.name ||
          serviceSelects(service, templateOf(object).metadata?.labels)),
    );
  });
  return topsOf(slice.find, behind);
}

/** Takes the Services of these names with the workloads behind them, or their namesakes. Returns what was new. */
export async function takeServices(slice: Slice, handles: string[]): Promise<State[]> {
  const wanted = fresh(slice, "service", handles);
  const { states } = await slice.find("answeringTo", wanted, "Services");
  const found = new Set(states.map((state) => nameHandle(objectOf(state))));
  const unserved = wanted
    .filter((one) => !found.has(one))
    .flatMap((one) => lastingKinds.map((kind) => one.replace(":Service/", `:${kind}/`)));
  const namesakes = await slice.find("answeringTo", unserved, "workloads without a Service");
  return [...states, ...(await takeWorkloads(slice, [...(await workloadsBehind(slice, states)), ...namesakes.states]))];
}

/** Takes the workloads whose env or ConfigMaps hold the address of one of these Services. Returns what was new. */
export async function takeCallers(slice: Slice, services: KubeObject[]): Promise<State[]> {
  const { states } = await slice.find("pointingAt", services.map(nameHandle), "callers");
  const settings = latestOf(states, "ConfigMap").map(nameHandle);
  const throughSettings = await slice.find("pointingAt", settings, "callers", 200);
  const callers = workloadsOnly([...states, ...throughSettings.states]);
  return takeFew(slice, await topsOf(slice.find, callers), "callers");
}

/** Takes a bounded number of these workloads, the troubled ones first. */
export function takeFew(slice: Slice, tops: State[], what: string): Promise<State[]> {
  const order = (state: State): string => `${Number(!looksTroubled(objectOf(state)))} ${objectOf(state).metadata.name}`;
  const unseen = latestStates(tops).filter(({ uid }) => !slice.followed.has(`top ${uid}`));
  const chosen = new Set(
    unseen
      .sort((a, b) => order(a).localeCompare(order(b)))
      .slice(0, mostCallers)
      .map(({ uid }) => uid),
  );
  if (unseen.length > mostCallers) {
    const reason = `read ${mostCallers} of ${unseen.length}`;
    slice.coverage.push({ ...limitHit(what, reason), topic: { type: "neighbours" } });
  }
  return takeWorkloads(
    slice,
    tops.filter(({ uid }) => chosen.has(uid)),
  );
}
