import pTimeout from "p-timeout";
import { type Coverage, failed, historyRead, objectsRead, unavailable } from "../evidence/coverage.ts";
import type { State } from "../evidence/record.ts";
import { handle } from "../graph/relations.ts";
import type { Source, View, ViewRequest } from "../graph/source.ts";
import type { GraphReader, Lookup } from "../graph/store.ts";
import { createMemoryStore } from "../graph/stores/memory.ts";
import { namesKind } from "../kubernetes/kind-names.ts";
import { isKind, type Resource } from "../kubernetes/kinds.ts";
import { discover } from "../sources/kubernetes/discovery.ts";
import { liveKinds } from "../sources/kubernetes/resources.ts";
import { liveSource } from "../sources/kubernetes/source.ts";
import { historyLogCollector } from "./captured-logs.ts";
import type { ClusterHistory } from "./cluster-history.ts";
import { NOT_LISTED_YET } from "./follow.ts";
import { describeTime, gapsIn, refusedAt } from "./gaps.ts";
import { isIndexed } from "./upgrade.ts";
import { extentAt, isWatched, LONGEST_QUIET_MS, readWatched, type Watched } from "./watched.ts";

const STORE_ANSWERS_WITHIN_MS = 5000;
const DISCOVERY_WITHIN_MS = 2000;
const LOOKUP_WITHIN_MS = 20_000;

/**
 * The store as a view may read it. Other namespaces are hidden, and so is a kind that was not being watched at the
 * view's time: its last known states look as if they still held, and would be taken for the truth.
 */
function visiblePart(
  store: GraphReader,
  isVisible: (state: State) => boolean,
  dated: (state: State) => State,
  signal: AbortSignal,
): GraphReader {
  async function find(read: GraphReader["answeringTo"], lookup: Lookup): Promise<State[]> {
    // Fewer than the limit must mean that there are no more.
    for (let limit = lookup.limit; ; limit *= 4) {
      const found = await pTimeout(read({ ...lookup, limit }), {
        milliseconds: LOOKUP_WITHIN_MS,
        signal,
        message: "the graph store did not answer",
      });
      const visible = found.filter(isVisible);
      if (visible.length >= lookup.limit || found.length < limit) return visible.slice(0, lookup.limit).map(dated);
    }
  }
  return {
    answeringTo: (lookup) => find(store.answeringTo, lookup),
    pointingAt: (lookup) => find(store.pointingAt, lookup),
  };
}

function viewAt(
  history: ClusterHistory,
  watched: Watched,
  request: ViewRequest,
  at: number,
  signal: AbortSignal,
): View {
  const confinedTo = request.namespaces ? undefined : watched.namespacesAt(at);
  const namespaces = request.namespaces ?? confinedTo;
  const extent = extentAt(watched, at, namespaces);
  const anywhere = extentAt(watched, at, undefined);
  const window = { from: at - request.sinceMs, to: at };
  const isVisible = ({ to, content: { object } }: State): boolean => {
    const { name, namespace } = object.metadata;
    // Found changed only when watching resumed, it may have changed days before the window.
    const resumed = (): number | undefined =>
      watched.stretchesOf(object.kind, namespace).find((one) => isWatched(one) && one.to >= window.from)?.from;
    if (to !== undefined && to <= (resumed() ?? 0)) return false;
    if (object.kind === "Namespace" && namespaces && !namespaces.includes(name)) return false;
    // A Node's Events are filed in another namespace.
    const isOfNode = object.kind === "Event" && object.involvedObject?.kind === "Node";
    return (isOfNode ? anywhere : extent)(object.kind, namespace) !== "unread";
  };
  const coverage = gapsIn(watched, window, namespaces);
  if (confinedTo) {
    coverage.push(
      unavailable(objectsRead(`namespaces other than ${confinedTo.join(", ")}`), "403 Forbidden: name one to read it"),
    );
  }
  // What a listing found dates from the start of a stretch, and may have happened at any time before it.
  const dated = (state: State): State => {
    const { kind, metadata } = state.content.object;
    if (kind === "Event") return state;
    const stretches = watched.stretchesOf(kind, metadata.namespace).filter(isWatched);
    const wasWatched = (time = 0): boolean => stretches.some(({ from, to }) => from < time && time <= to);
    return {
      ...state,
      ...(wasWatched(state.from) && { isStartExact: true }),
      ...(wasWatched(state.to) && state.to !== undefined && state.to <= at && { isEndExact: true }),
    };
  };
  const graph = visiblePart(history.store, isVisible, dated, signal);
  const collectors = [historyLogCollector(history, request.at !== undefined)];
  return {
    cluster: history.origin.cluster,
    hashKey: history.origin.hashKey,
    at,
    namespaces: confinedTo,
    graph,
    extent,
    declarations: history.origin.declarations,
    refused: refusedAt(watched, at, namespaces),
    coverage,
    collectors,
  };
}

/** Why the history cannot answer for the present, if so. A kind that is refused would be refused to a listing too. */
function whyBehind(watched: Watched, now: number, asked: string[] | undefined): string | undefined {
  for (const namespace of asked ?? watched.namespacesAt(now) ?? [undefined]) {
    for (const kind of liveKinds) {
      const stretch = watched.stretchAt(now, kind, namespace);
      if (isWatched(stretch) || (stretch?.status === "refused" && kind !== "Pod")) continue;
      const last = watched.stretchesOf(kind, namespace).findLast(isWatched);
      const reason = stretch?.reason ?? "the watcher is not running, or has not caught up";
      return last ? `${reason}; the history stops at ${describeTime(last.to)}` : reason;
    }
    if (watched.kinds.some((kind) => watched.stretchAt(now, kind, namespace)?.reason === NOT_LISTED_YET))
      return NOT_LISTED_YET;
  }
  return undefined;
}

/** The custom kinds that a target's words may name. */
type KindsNamedIn = (
  target: string | undefined,
  watched: Watched,
  view: View,
  signal: AbortSignal,
) => Promise<Resource[]>;

/** Only a word that names no kind that is known costs a request. */
function kindFinder({ client, origin: { cluster } }: ClusterHistory): KindsNamedIn {
  let last: { kinds: string; served: Resource[] } | undefined;
  return async (target, watched, { graph, at }, signal) => {
    const words = target?.trim().split("/").slice(0, -1) ?? [];
    if (words.length === 0 || words.some((word) => watched.kinds.some((kind) => namesKind(word, kind)))) return [];
    const handles = words.map((word) => handle.name("Namespace", undefined, word));
    const namespaces = await graph.answeringTo({ cluster, handles, window: { from: at, to: at }, limit: 1 });
    const kinds = watched.kinds.join();
    // A namespace's name may be a kind's short name too, which the last answer shows while the kinds are the same.
    if (words.length > 1 || namespaces.length === 0 || last?.kinds !== kinds) {
      const patience = AbortSignal.any([signal, AbortSignal.timeout(DISCOVERY_WITHIN_MS)]);
      // The history answers for a cluster that is down too, by the kinds' full names.
      const served = await discover(client, patience).catch(() => undefined);
      last = served ? { kinds, served } : last;
    }
    return (last?.served ?? []).filter(
      (one) => !isKind(one.kind) && words.some((word) => namesKind(word, one.kind, [one])),
    );
  };
}

/**
 * A cluster as its history shows it. The present is read from a live listing whenever the history cannot vouch for
 * it. The past never is: without history it is unread.
 */
export function historySource(history: ClusterHistory): Source {
  const { client, origin, store, log } = history;
  const live = liveSource(client, origin);
  const kindsNamedIn = kindFinder(history);

  async function without(reason: string, request: ViewRequest, signal: AbortSignal): Promise<View> {
    const { at } = request;
    const gap = (instead: string): Coverage => failed(historyRead(), `${instead}: ${reason}`);
    if (at !== undefined) {
      const coverage = [gap("there was no history to read")];
      return {
        cluster: origin.cluster,
        at,
        graph: createMemoryStore(),
        extent: () => "unread",
        coverage,
        collectors: [],
      };
    }
    const view = await live(request, signal);
    return { ...view, coverage: [gap("answered from a live listing, with no history"), ...view.coverage] };
  }

  return async (asked, signal) => {
    const request = { ...asked, at: asked.at !== undefined && asked.at < client.now() ? asked.at : undefined };
    const since = (request.at ?? client.now()) - request.sinceMs - LONGEST_QUIET_MS;
    const stored = await pTimeout(Promise.all([store.stretches(origin.cluster, since), isIndexed(history)]), {
      milliseconds: STORE_ANSWERS_WITHIN_MS,
      signal,
    }).catch((err) => {
      signal.throwIfAborted();
      log.warn({ err }, "cannot read the history");
    });
    if (!stored) return without("the graph store did not answer", request, signal);
    const [stretches, hasTodaysLinks] = stored;
    if (stretches.length > 0 && !hasTodaysLinks) {
      return without("the watcher has yet to index the history again after an upgrade", request, signal);
    }

    // The watcher may run on a replica whose clock is ahead.
    const now = stretches.reduce((latest, { to }) => Math.max(latest, to), client.now());
    const watched = readWatched(stretches, now);
    const behind = request.at === undefined ? whyBehind(watched, now, request.namespaces) : undefined;
    if (behind) return without(behind, request, signal);
    const view = viewAt(history, watched, request, request.at ?? now, signal);
    const served = await kindsNamedIn(request.target, watched, view, signal);
    const isNew = request.at === undefined && served.some(({ kind }) => !watched.kinds.includes(kind));
    if (isNew) return without(NOT_LISTED_YET, request, signal);
    return { ...view, served };
  };
}
