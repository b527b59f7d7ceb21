import pLimit from "p-limit";
import { failed, momentRead, objectsRead, unavailable } from "../../evidence/coverage.ts";
import type { Origin } from "../../evidence/record.ts";
import { recordObjectLazily } from "../../evidence/records.ts";
import { objectOf } from "../../graph/gather.ts";
import { handle, placeOfHandle } from "../../graph/relations.ts";
import type { Source, View, ViewRequest } from "../../graph/source.ts";
import type { GraphReader, Lookup } from "../../graph/store.ts";
import { snapshotReader } from "../../graph/stores/snapshot.ts";
import { namesKind } from "../../kubernetes/kind-names.ts";
import { replicasOf } from "../../kubernetes/workloads.ts";
import type { ClusterClient } from "./client.ts";
import { isLarge, type Whereabouts, whereaboutsOf } from "./home.ts";
import { logCollector } from "./logs.ts";
import { type LiveSnapshot, takeSnapshot } from "./snapshot.ts";

/** A request for "now" that waited in a queue is still one for now. */
const presentMs = 60_000;
const mostNamespacesApart = 6;

type Listed = Omit<View, "cluster" | "collectors">;
type Take = (namespaces: string[] | undefined) => Promise<LiveSnapshot>;

function indexed({ states, ...snapshot }: LiveSnapshot, at = snapshot.at): Listed {
  for (const state of states) state.from = at;
  return { ...snapshot, at, graph: snapshotReader(states, at) };
}

/** Whether one namespace tells enough. Only its callers, wherever they are, can show that an idle target is missed. */
function isEnough({ states, served = [] }: LiveSnapshot, target: string): boolean {
  const words = target.trim().toLowerCase().split("/");
  const name = words.pop();
  const bearers = states.map(objectOf).filter(({ metadata }) => metadata.name === name);
  const mayNameKind = words.some((word) =>
    served.some((one) => one.kind.includes(".") && namesKind(word, one.kind, [one])),
  );
  return bearers.length > 0 && !mayNameKind && !bearers.some((one) => replicasOf(one)?.wanted === 0);
}

/** Begins with the target's namespace, and lists others as lookups lead there. What calls it from elsewhere is a gap. */
function widening(first: LiveSnapshot, target: string, take: Take): Listed {
  const own = handle.called(target.trim().split("/").at(-1) ?? "");
  const coverage: Listed["coverage"] = [];
  const inTurn = pLimit(1);
  let listed: Listed;
  function adopt(snapshot: LiveSnapshot): void {
    listed = indexed(snapshot, first.at);
    const others = objectsRead(`callers outside ${snapshot.namespaces?.join(", ")}`, []);
    const gap = snapshot.namespaces ? [unavailable(others, "the cluster is large, so they were not listed")] : [];
    coverage.splice(0, coverage.length, ...snapshot.coverage, ...gap);
  }
  const find = (direction: keyof GraphReader) => (lookup: Lookup) =>
    inTurn(async () => {
      const held = listed.namespaces;
      const places = lookup.handles.flatMap((one) => (one === own ? [] : (placeOfHandle(one, direction) ?? [])));
      const wanted = new Set([...(held ?? []), ...places]);
      if (held && wanted.size > held.length)
        adopt(await take(wanted.has("") || wanted.size > mostNamespacesApart ? undefined : [...wanted]));
      return listed.graph[direction](lookup);
    });
  adopt(first);
  const { at, served, refused } = first;
  const graph = { answeringTo: find("answeringTo"), pointingAt: find("pointingAt") };
  return { at, served, refused, coverage, graph, extent: (kind, namespace) => listed.extent(kind, namespace) };
}

async function list(client: ClusterClient, origin: Origin, request: ViewRequest, signal: AbortSignal): Promise<Listed> {
  const { target, namespaces } = request;
  const take: Take = (places) => takeSnapshot(client, origin, { target, namespaces: places }, signal);
  if (target === undefined || namespaces) return indexed(await take(namespaces));
  // Whatever fails here fails again in the whole listing, which tells of it.
  const { home, rivals }: Whereabouts = await isLarge(client, signal)
    .then((is) => (is ? whereaboutsOf(client, target, signal) : {}))
    .catch(() => ({}));
  // They are enough to ask back.
  if (rivals) {
    const states = rivals.map((object) => recordObjectLazily(origin, object, 0));
    return widening({ at: client.now(), states, namespaces: [], extent: () => "unread", coverage: [] }, target, take);
  }
  const near = home === undefined ? undefined : await take([home]);
  return near && isEnough(near, target) ? widening(near, target, take) : indexed(await take(undefined));
}

/** The cluster as one listing shows it. That says nothing of how it was earlier, so a past time is left unread. */
export function liveSource(client: ClusterClient, origin: Origin): Source {
  return async (request, signal) => {
    const { cluster, hashKey, declarations } = origin;
    if (request.at !== undefined && request.at < client.now() - presentMs) {
      const coverage = [failed(momentRead, "no history is kept, and a listing shows only the present")];
      return {
        cluster,
        at: request.at,
        graph: snapshotReader([], request.at),
        extent: () => "unread",
        coverage,
        collectors: [],
      };
    }
    const listed = await list(client, origin, request, signal);
    return { ...listed, cluster, hashKey, declarations, collectors: [logCollector(client, origin)] };
  };
}
