import pLimit from "p-limit";
import { type Coverage, failed, objectsRead, unavailable } from "../../evidence/coverage.ts";
import { groupBy } from "../../evidence/group-by.ts";
import type { Origin, State } from "../../evidence/record.ts";
import { recordObjectLazily } from "../../evidence/records.ts";
import { objectOf } from "../../graph/gather.ts";
import type { View, ViewRequest } from "../../graph/source.ts";
import { describeKinds, pluralOf } from "../../kubernetes/kind-names.ts";
import { type AnyKind, essentialKinds, isEssential, type Resource, resourceOf } from "../../kubernetes/kinds.ts";
import { ApiError, type ClusterClient, hasStatus } from "./client.ts";
import { discover } from "./discovery.ts";
import { type Listing, listPages } from "./list.ts";
import { FORBIDDEN, pathOf } from "./resources.ts";
import { bearsName, kindsAround, kindsNamedBy, kindsWarnedOf, kindsWithin } from "./wanted-kinds.ts";

/** A cluster's objects, all taken as of `at`. */
export interface LiveSnapshot extends Pick<View, "at" | "extent" | "coverage" | "served" | "refused"> {
  states: State[];
  /** Those that were asked for, or the context's where cluster-wide reading is refused. All, if absent. */
  namespaces?: string[];
}

type Listed = Listing & {
  states: State[];
  extent: ReturnType<View["extent"]>;
  /** Why it is not complete. */
  cause?: unknown;
};

const mostOfAKind = 50_000;
const listsAtOnce = 32;

async function listOnce(client: ClusterClient, origin: Origin, listing: Listing, signal: AbortSignal): Promise<Listed> {
  const states: State[] = [];
  let cause: unknown;
  try {
    for await (const { objects, problems } of listPages(client, listing, signal)) {
      if (states.length >= mostOfAKind) throw new Error(`only the first ${mostOfAKind} were read: name a namespace`);
      states.push(...objects.map((object) => recordObjectLazily(origin, object, 0)));
      if (problems.length > 0) cause = `one could not be read (${problems[0]})`;
    }
    return { ...listing, states, cause, extent: cause ? "partial" : "complete" };
  } catch (error) {
    signal.throwIfAborted();
    return { ...listing, states, cause: error, extent: states.length > 0 ? "partial" : "unread" };
  }
}

/** That a kind beyond the essential ones is not granted, or has just been uninstalled, is a gap only where it matters. */
function isRefusal({ kind, cause }: Listed): boolean {
  return !isEssential(kind) && (hasStatus(cause, 403) || hasStatus(cause, 404));
}

/** Kinds that failed alike in one place make one gap. */
function gapsOf(lists: Listed[]): Coverage[] {
  const gaps = new Map<string, { gap: Coverage; lists: Listed[] }>();
  for (const list of lists) {
    const { namespace, extent, cause } = list;
    if (extent === "complete" || isRefusal(list)) continue;
    const outcome = extent === "partial" ? "truncated" : "failed";
    const refusal = hasStatus(cause, 403) ? FORBIDDEN : undefined;
    const gap: Coverage = { ...failed(objectsRead("", [], namespace), refusal ?? cause), outcome };
    const key = JSON.stringify(gap);
    gaps.set(key, { gap, lists: [...(gaps.get(key)?.lists ?? []), list] });
  }
  return [...gaps.values()].map(({ gap, lists }) => {
    const names = lists.map(({ kind, fieldSelector }) => (fieldSelector ? "Node Events" : pluralOf(kind)));
    const kinds = lists.map(({ kind, fieldSelector }) => (fieldSelector ? "Node" : kind));
    return { ...gap, ...objectsRead(describeKinds(names, gap.namespace), kinds, gap.namespace) };
  });
}

function extentOf(lists: Listed[], namespace?: string): Listed["extent"] {
  const covers = (list: Listed): boolean => !namespace || !list.namespace || list.namespace === namespace;
  const extents = new Set(lists.filter((one) => !one.fieldSelector && covers(one)).map((one) => one.extent));
  return extents.size > 1 ? "partial" : ([...extents][0] ?? "unread");
}

/** Lists the kinds that can matter to a target or to some namespaces, or else every kind. What cannot be listed is a gap; only an abort is thrown. */
export async function takeSnapshot(
  client: ClusterClient,
  origin: Origin,
  { namespaces: asked, target, everyKind }: Pick<ViewRequest, "namespaces" | "target"> & { everyKind?: boolean },
  signal: AbortSignal,
): Promise<LiveSnapshot> {
  const limit = pLimit(listsAtOnce);
  const list = (listing: Listing): Promise<Listed> => limit(() => listOnce(client, origin, listing, signal));
  // One small request shows whether the server answers at all, and whether this account may look everywhere.
  const refusal = await client.text({ path: pathOf("Pod", asked?.[0]), query: { limit: 1 } }, signal).then(
    () => undefined,
    (error: unknown) => error,
  );
  signal.throwIfAborted();
  if (refusal && (!(refusal instanceof ApiError) || refusal.status === 401)) {
    const coverage = [failed(objectsRead(`the API server of ${client.cluster}`), refusal)];
    return { at: client.now(), states: [], namespaces: asked, extent: () => "unread", coverage };
  }

  const isConfined = !asked && hasStatus(refusal, 403);
  const namespaces = isConfined ? [client.namespace] : asked && [...new Set(asked)];
  const lists: Listed[] = [];
  const begun = new Set<AnyKind>();
  /** Gives what it read of the kinds that had not been begun. */
  async function read(resources: Resource[]): Promise<State[]> {
    const listings = resources
      .filter(({ kind }) => !begun.has(kind))
      .flatMap((one): Listing[] =>
        one.isClusterScoped || !namespaces ? [one] : namespaces.map((namespace) => ({ ...one, namespace })),
      );
    for (const { kind } of listings) begun.add(kind);
    const found = await Promise.all(listings.map(list));
    lists.push(...found);
    return found.flatMap(({ states }) => states);
  }

  const undiscovered: Coverage[] = [];
  const discovery = discover(client, signal).catch((error): Resource[] => {
    signal.throwIfAborted();
    undiscovered.push(failed(objectsRead("the list of the cluster's kinds", []), error));
    return [];
  });
  const isNarrow = target !== undefined || (namespaces !== undefined && !everyKind);
  const wanted = (all: Resource[]): Resource[] =>
    target === undefined ? kindsWithin(all, origin.declarations) : kindsAround(target, all, origin.declarations);
  const [served, essentials, others, ofNodes] = await Promise.all([
    discovery,
    read(essentialKinds.map(resourceOf)),
    discovery.then((all) => read(isNarrow ? wanted(all) : all)),
    // A Node's Events are filed in another namespace.
    namespaces && list({ kind: "Event", fieldSelector: "involvedObject.kind=Node" }),
  ]);
  if (ofNodes) lists.push(ofNodes);
  if (isNarrow) {
    let objects = [...essentials, ...others].map(objectOf);
    if (target === undefined) objects = [...objects, ...(await read(kindsWarnedOf(objects, served))).map(objectOf)];
    else if (!bearsName(target, objects)) await read(served);
    while (objects.length > 0) objects = (await read(kindsNamedBy(objects, served))).map(objectOf);
  }
  const order = [...begun];
  lists.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));

  const at = client.now();
  const byKind = groupBy(lists, ({ kind }) => kind);
  const isInScope = ({ content: { object } }: State): boolean =>
    object.kind !== "Namespace" || !namespaces || namespaces.includes(object.metadata.name);
  const states = new Map(lists.flatMap((one) => one.states.filter(isInScope)).map((state) => [state.uid, state]));
  const confined = unavailable(
    objectsRead(`namespaces other than ${client.namespace}`),
    "403 Forbidden: name one to read it",
  );
  return {
    at,
    namespaces,
    states: [...states.values()].map((state) => Object.assign(state, { from: at })),
    extent: (kind, namespace) => extentOf(byKind.get(kind) ?? [], namespace),
    served,
    refused: new Map(
      lists.filter(isRefusal).flatMap(({ kind, cause }) => (hasStatus(cause, 403) ? [[kind, FORBIDDEN]] : [])),
    ),
    coverage: [...(isConfined ? [confined] : []), ...undiscovered, ...gapsOf(lists)],
  };
}
