import type { ListingContent } from "../../evidence/kinds/listing.ts";
import { type Evidence, type State, seal } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { holdsAt, objectOf } from "../../graph/gather.ts";
import { handle, handleOfReference, nameHandle, selectorHandle } from "../../graph/relations.ts";
import { servicesSelecting } from "../../graph/selecting.ts";
import { keep, latestOf, type Slice, topsOf } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeWorkloads } from "../../graph/take.ts";
import { type AnyKind, isClusterScoped } from "../../kubernetes/objects.ts";
import { referencesOf } from "../../kubernetes/references.ts";
import { formatLabels, selectorOf, serviceSelects } from "../../kubernetes/selectors.ts";
import { isWorkload } from "../../kubernetes/workloads.ts";

type Listing = Evidence<ListingContent>;

/** A listing is made only of what was read completely, because it is cited as proof of absence. */
function listing(view: View, content: Omit<ListingContent, "type">): Listing[] {
  if (view.extent(content.kind, content.namespace) !== "complete") return [];
  const { cluster, at } = view;
  const sorted = { type: "listing" as const, ...content, names: content.names.toSorted() };
  return [seal({ source: "kubernetes", cluster, from: at, to: at, content: sorted })];
}

function namesIn(states: State[], at: number, kind: AnyKind, namespace: string | undefined): string[] {
  return states.flatMap((state) => {
    const { kind: its, metadata } = objectOf(state);
    return its === kind && metadata.namespace === namespace && holdsAt(state, at) ? metadata.name : [];
  });
}

/** Every object of some kinds, and the listings that say so. */
export async function listKinds(
  slice: Slice,
  view: View,
  kinds: AnyKind[],
  namespaces: string[],
): Promise<{ states: State[]; listings: Listing[] }> {
  const places = kinds.flatMap((kind) =>
    (isClusterScoped(kind) ? [undefined] : namespaces).map((namespace) => ({ kind, namespace })),
  );
  const handles = places.map(({ kind, namespace }) => handle.kind(kind, namespace));
  const { states, whole } = await slice.find("answeringTo", handles, `${kinds.join(", ")} objects`);
  const listings = places.flatMap((place) =>
    whole ? listing(view, { ...place, names: namesIn(states, view.at, place.kind, place.namespace) }) : [],
  );
  return { states, listings };
}

export function namespacesIn(states: State[]): string[] {
  const objects = states.map(objectOf).filter((one) => isWorkload(one) || one.kind === "Service");
  return [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))].sort();
}

/** The pods of the scheduler, and those that keep a waiting pod off their nodes. */
async function takeBystanders(slice: Slice): Promise<void> {
  const waiting = latestOf(slice.states.values(), "Pod").filter((pod) => !pod.spec.nodeName);
  const handles = waiting.flatMap(({ metadata, spec, status }) => [
    ...(spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).flatMap(
      (term) => selectorHandle(metadata.namespace, term.labelSelector?.matchLabels) ?? [],
    ),
    ...(status?.conditions?.length ? [] : [handle.label("kube-system", "component", "kube-scheduler")]),
  ]);
  const { states } = await slice.find("answeringTo", handles, "pods that affect scheduling", 200);
  await takeWorkloads(slice, await topsOf(slice.find, states));
}

/** Takes what binds the slice's pods without being named by them: quotas, policies and, if one waits, Nodes and volumes. */
export async function takeSurroundings(slice: Slice, view: View, withAllNodes: boolean): Promise<Listing[]> {
  await takeBystanders(slice);
  const states = [...slice.states.values()];
  const namespaces = namespacesIn(states);
  const podWaits = states.map(objectOf).some((one) => one.kind === "Pod" && !one.spec.nodeName);
  const claimWaits = latestOf(states, "PersistentVolumeClaim").some((claim) => claim.status?.phase !== "Bound");
  const groups: AnyKind[][] = [
    ["ResourceQuota", "LimitRange", "NetworkPolicy"],
    podWaits || withAllNodes ? ["Node"] : [],
    claimWaits ? ["PersistentVolume"] : [],
    claimWaits ? ["StorageClass"] : [],
  ];
  const [own, ...lists] = await Promise.all([
    slice.find(
      "answeringTo",
      namespaces.map((name) => handle.name("Namespace", undefined, name)),
      "Namespaces",
    ),
    ...groups.map((kinds) => listKinds(slice, view, kinds, namespaces)),
  ]);
  keep(slice, [...own.states, ...lists.flatMap((list) => list.states)]);
  const capped = latestOf(slice.states.values(), "ResourceQuota").filter(({ spec }) =>
    Object.keys(spec?.hard ?? {}).some((key) => key.includes("services")),
  );
  const services = await listKinds(
    slice,
    view,
    ["Service"],
    capped.flatMap(({ metadata }) => metadata.namespace ?? []),
  );
  return [...lists, services].flatMap((list) => list.listings);
}

/** Records that a reference leads nowhere, or that a selector matches no pod. Each is looked up anew for the purpose. */
export async function recordAbsences(slice: Slice, view: View, allowed: string[] | undefined): Promise<Listing[]> {
  const current = [...slice.states.values()].filter((state) => holdsAt(state, view.at));
  const pods = latestOf(current, "Pod");
  const users = current.filter((state) => objectOf(state).kind !== "ReplicaSet");
  const references = await mapInTurns(users, (state) =>
    referencesOf(objectOf(state)).flatMap((one) =>
      one.type === "runs-on" ? [] : [[handleOfReference(one), one] as const],
    ),
  );
  const dangling = new Map(references.flat());
  for (const state of current) dangling.delete(nameHandle(objectOf(state)));
  const services = latestOf(current, "Service").filter(selectorOf);
  const selecting = servicesSelecting(services);
  const served = new Set(pods.flatMap(({ metadata }) => selecting(metadata.namespace, metadata.labels)));
  const lonely = services.filter((service) => !served.has(service));
  const selectors = lonely.flatMap((service) => selectorHandle(service.metadata.namespace, selectorOf(service)) ?? []);
  const [named, selected] = await Promise.all([
    slice.find("answeringTo", [...dangling.keys()], "referenced objects"),
    slice.find("answeringTo", selectors, "pods behind Services"),
  ]);

  const found = new Set(named.states.flatMap((state) => (holdsAt(state, view.at) ? nameHandle(objectOf(state)) : [])));
  const byName = [...dangling].flatMap(([one, { kind, namespace, name }]) => {
    if (!named.whole || (namespace && allowed && !allowed.includes(namespace))) return [];
    return listing(view, { kind, namespace, name, names: found.has(one) ? [name] : [] });
  });
  const labelled = latestOf(
    selected.states.filter((state) => holdsAt(state, view.at)),
    "Pod",
  );
  const bySelector = (selected.whole ? lonely : []).flatMap((service) => {
    const { namespace } = service.metadata;
    const names = labelled.flatMap(({ metadata }) =>
      metadata.namespace === namespace && serviceSelects(service, metadata.labels) ? metadata.name : [],
    );
    return listing(view, { kind: "Pod", namespace, selector: formatLabels(selectorOf(service) ?? {}), names });
  });
  return [...byName, ...bySelector];
}
