import { groupBy } from "../../evidence/group-by.ts";
import type { Content } from "../../evidence/kinds/kinds.ts";
import type { ListingContent } from "../../evidence/kinds/listing.ts";
import { type Evidence, hasContent, overlaps, type State, type Window } from "../../evidence/record.ts";
import { deepestOwnership, holdsAt } from "../../graph/gather.ts";
import { servicesSelecting } from "../../graph/selecting.ts";
import type { KubeEvent } from "../../kubernetes/events.ts";
import type { AnyKind, KubeObject, Node, Of, Pod, PodTemplate, Service } from "../../kubernetes/objects.ts";
import { onceEach } from "../../kubernetes/once-each.ts";
import {
  isReplica,
  isWorkload,
  ownerOf,
  replicasOf,
  templateOf,
  type WorkloadObject,
} from "../../kubernetes/workloads.ts";
import type { FrozenContext, Numbered, Scope } from "../context.ts";
import type { Subject } from "../subject.ts";
import { ownSubject, sameSubject, subjectOf, targetText } from "../subject.ts";

/** A record of the context. `excerpt` is the part that a check read, where the record holds much more. */
export type Cited<C extends Content = Content> = Numbered<Evidence<C>> & { excerpt?: string };

/** An object together with the record that shows it. */
export type Observed<T extends KubeObject = KubeObject> = T & { record: Cited };

/** Pods that are made from one template. A custom resource that runs several such sets is the subject of each. */
export interface Workload {
  subject: Subject;
  name: string;
  namespace: string;
  /** The highest object with a pod template. Under a custom or unread controller, its current ReplicaSet or pod. */
  top: Observed<WorkloadObject>;
  /** The objects above `top` that were read, nearest first. */
  owners: Observed[];
  template: PodTemplate;
  /** The top and all that it owns. */
  members: Observed[];
  pods: Observed<Pod>[];
  /** Those that select its pods. */
  services: Observed<Service>[];
}

/** A Frozen Context as it stood at one instant, indexed for the checks. */
export interface Scene {
  window: Window;
  scope: Scope;
  coverage: FrozenContext["coverage"];
  declarations: FrozenContext["declarations"];
  records: Cited[];
  /** Every object of every kind, but for Events. */
  objects: Observed[];
  workloads: Workload[];
  /** Any record of the context, even one that does not hold at this instant. */
  record(ref: string): Cited | undefined;
  /** The states that had ended by this instant: of one object, or of a kind. */
  pastOf(which: KubeObject | AnyKind): Numbered<State>[];
  all<K extends AnyKind>(kind: K, namespace?: string): Observed<Of<K>>[];
  named<K extends AnyKind>(
    kind: K,
    namespace: string | undefined,
    name: string | undefined,
  ): Observed<Of<K>> | undefined;
  /** Records of one type about an object; with no object, all of that type. */
  recordsOf<T extends Content["type"]>(type: T, object?: KubeObject): Cited<Extract<Content, { type: T }>>[];
  /** Newest first. */
  eventsOf(object: KubeObject, reason?: RegExp): Observed<KubeEvent>[];
  /** The complete listing of a kind, or the one that was narrowed by this name or selector. */
  listing(query: Omit<ListingContent, "type" | "names">): Cited<ListingContent> | undefined;
  /** The object's owners that were read, nearest first. */
  ownersOf(object: KubeObject): Observed[];
  /** The top-level object that it belongs to, or itself. */
  subjectOf(object: KubeObject): Subject;
  workloadOf(object: KubeObject): Workload | undefined;
  nodeOf(pod: Pod): Observed<Node> | undefined;
}

export function isObject(record: Cited): record is Numbered<State> {
  return record.content.type === "object";
}

export function isState(record: Cited): record is Numbered<State> {
  return record.content.type === "object" && record.content.object.kind !== "Event";
}

function listingKey({ kind, namespace, name, selector }: Omit<ListingContent, "type" | "names">): string {
  return JSON.stringify([kind, namespace, name, selector]);
}

/** A rollback brings an old ReplicaSet back, so one that wants pods comes before a newer one that wants none. */
function currentFirst(a: Observed, b: Observed): number {
  const isIdle = (one: Observed): number => Number(one.kind === "ReplicaSet" && replicasOf(one)?.wanted === 0);
  return isIdle(a) - isIdle(b) || bornAt(b) - bornAt(a);
}

/** Half the cost of a scene, and one that only shows records has no need of them. */
const workloadsIn = derived(({ objects, ownersOf }): Workload[] => {
  const topOf = onceEach((object: Observed): Observed => ownersOf(object).findLast(isWorkload) ?? object);
  const controllerOf = (top: Observed): Subject => (isReplica(top) ? subjectOf(top) : ownSubject(top));
  const services = objects.filter((object) => object.kind === "Service");
  const selecting = servicesSelecting(services);
  const places = new Map(services.map((service, place) => [service, place]));
  const owned = objects.filter((object) => isWorkload(topOf(object)));
  const familyOf = onceEach((top: Observed): string => `${top.kind} ${targetText(controllerOf(top))}`);
  const families = groupBy(owned, (object) => familyOf(topOf(object)));
  return [...families.values()].flatMap((members) => {
    const [top] = members.map(topOf).sort(currentFirst);
    if (!top || !isWorkload(top)) return [];
    const owners = ownersOf(top);
    const subject = subjectOf(owners.at(-1) ?? top);
    const { namespace = "", name } = controllerOf(top);
    const template = templateOf(top);
    const pods = members.filter((member) => member.kind === "Pod");
    const selected = new Set([template, ...pods].flatMap(({ metadata }) => selecting(namespace, metadata?.labels)));
    const fronts = [...selected].sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
    return [{ subject, name, namespace, top, owners, template, members, pods, services: fronts }];
  });
});

const byMember = derived(
  ({ workloads }) => new Map(workloads.flatMap((one) => one.members.map(({ metadata }) => [metadata.uid, one]))),
);

export function bornAt({ metadata }: KubeObject): number {
  return Date.parse(metadata.creationTimestamp ?? "") || 0;
}

export function sceneOf(context: FrozenContext, at: number = context.window.to): Scene {
  const window = { from: context.window.from, to: at };
  const records = context.records.filter((record) =>
    isState(record) ? holdsAt(record, at) : overlaps(record, window),
  );
  const seen = records.filter(hasContent("object")).map((record): Observed => ({ ...record.content.object, record }));
  const objects = seen.filter(({ kind }) => kind !== "Event");
  const events = groupBy(
    seen.filter((object) => object.kind === "Event").sort((a, b) => (b.record.to ?? 0) - (a.record.to ?? 0)),
    ({ record }) => record.uid,
  );
  const byKind = groupBy(objects, ({ kind }) => kind);
  const byPlace = groupBy(objects, ({ kind, metadata }) => `${kind}/${metadata.namespace}`);
  const byName = new Map(
    objects.map((one) => [`${one.kind}/${one.metadata.namespace ?? ""}/${one.metadata.name}`, one]),
  );
  const past = context.records.filter(isState).filter(({ to }) => to !== undefined && to <= at);
  const pastByKind = groupBy(past, ({ content }): string => content.object.kind);
  const pastByUid = groupBy(past, ({ uid }) => uid);
  const byRef = new Map(context.records.map((record) => [record.ref, record]));
  const byType = groupBy(records, ({ content }) => content.type);
  const byTypeAndUid = groupBy(records, ({ content, uid }) => `${content.type} ${uid}`);
  const byUid = new Map(objects.map((object) => [object.metadata.uid, object]));
  const ownersOf = (object: KubeObject, levels = deepestOwnership): Observed[] => {
    const owner = levels > 0 ? byUid.get(ownerOf(object)?.uid ?? "") : undefined;
    return owner ? [owner, ...ownersOf(owner, levels - 1)] : [];
  };
  const listings = new Map(records.filter(hasContent("listing")).map((one) => [listingKey(one.content), one]));

  const scene: Scene = {
    window,
    scope: context.scope,
    coverage: context.coverage,
    declarations: context.declarations,
    records,
    objects,
    get workloads() {
      return workloadsIn(scene);
    },
    ownersOf: (object) => ownersOf(object),
    subjectOf: (object) => subjectOf(ownersOf(object).at(-1) ?? object),
    record: (ref) => byRef.get(ref),
    pastOf: (which) => (typeof which === "string" ? pastByKind.get(which) : pastByUid.get(which.metadata.uid)) ?? [],
    all: <K extends AnyKind>(kind: K, namespace?: string) =>
      [...((namespace ? byPlace.get(`${kind}/${namespace}`) : byKind.get(kind)) ?? [])] as Observed<Of<K>>[],
    named: <K extends AnyKind>(kind: K, namespace = "", name = "") =>
      byName.get(`${kind}/${namespace}/${name}`) as Observed<Of<K>> | undefined,
    recordsOf: <T extends Content["type"]>(type: T, object?: KubeObject) =>
      ((object ? byTypeAndUid.get(`${type} ${object.metadata.uid}`) : byType.get(type)) ?? []) as Cited<
        Extract<Content, { type: T }>
      >[],
    eventsOf: ({ metadata }, reason) =>
      (events.get(metadata.uid) ?? []).filter((event) => reason?.test(event.reason ?? "") ?? true),
    listing: (query) => listings.get(listingKey(query)),
    workloadOf: ({ metadata }) => byMember(scene).get(metadata.uid),
    nodeOf: ({ spec }) => scene.named("Node", undefined, spec.nodeName),
  };
  return scene;
}

/** Works a fact out once for each scene, however many causes read it. */
export function derived<T>(compute: (scene: Scene) => T): (scene: Scene) => T {
  return onceEach(compute);
}

/** Looks up the items of a scene that have a key, without going through them all each time. */
export function indexed<T, K>(items: (scene: Scene) => T[], keyOf: (item: T) => K): (scene: Scene, key: K) => T[] {
  const indexOf = derived((scene) => groupBy(items(scene), keyOf));
  return (scene, key) => indexOf(scene).get(key) ?? [];
}

const workloadsByName = indexed(
  ({ workloads }) => workloads,
  ({ subject }) => subject.name,
);

export function workloadsOf(scene: Scene, subject: Subject): Workload[] {
  return workloadsByName(scene, subject.name).filter((workload) => sameSubject(workload.subject, subject));
}
