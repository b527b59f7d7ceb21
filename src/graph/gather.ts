import { type Coverage, objectsRead, truncated, unavailable } from "../evidence/coverage.ts";
import type { State, Window } from "../evidence/record.ts";
import { giveWay } from "../evidence/turns.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import { withinScope } from "./scope.ts";
import type { View } from "./source.ts";
import type { GraphReader } from "./store.ts";

interface Found {
  states: State[];
  /** False when a limit or the channel's scope left states out, so that absence from `states` proves nothing. */
  whole: boolean;
}

export type Find = (direction: keyof GraphReader, handles: string[], what: string, limit?: number) => Promise<Found>;

/** The gap that one of our own limits leaves among the objects. */
export function limitHit(what: string, reason: string, namespace?: string): Coverage {
  return truncated({ ...objectsRead(what, undefined, namespace), source: "ongrid" }, reason);
}

/** Knative puts five objects above a pod. The limit also ends a ring of owners. */
export const deepestOwnership = 7;

export function objectOf(state: State): KubeObject {
  return state.content.object;
}

/** Reads the graph within a window and a channel's namespaces, and notes in `coverage` each limit that it hits. */
export function finder(view: View, window: Window, allowed: string[] | undefined, coverage: Coverage[]): Find {
  return async (direction, handles, what, limit = 2000 + 20 * handles.length) => {
    await giveWay();
    if (handles.length === 0) return { states: [], whole: true };
    const lookup = { cluster: view.cluster, handles: [...new Set(handles)], window, limit: limit + 1 };
    const all = await view.graph[direction](lookup);
    await giveWay();
    if (all.length > limit) {
      coverage.push(limitHit(what, `only the newest ${limit} were read`));
    }
    const states = all.slice(0, limit).flatMap((state) => (allowed ? (withinScope(state, allowed) ?? []) : state));
    const volumes = (among: State[]): number => among.filter((one) => objectOf(one).kind === "PersistentVolume").length;
    if (volumes(states) < volumes(all.slice(0, limit))) {
      const reason = "those of other namespaces are outside this channel's scope";
      coverage.push(
        unavailable({ ...objectsRead("PersistentVolumes", ["PersistentVolume"]), source: "ongrid" }, reason),
      );
    }
    return { states, whole: states.length === all.length };
  };
}

export function holdsAt({ from, to }: { from: number; to?: number }, at: number): boolean {
  return from <= at && (to === undefined || to > at);
}

/** Each object's last state. */
export function latestStates<S extends State>(states: Iterable<S>): S[] {
  const latest = new Map<string, S>();
  for (const state of states) {
    if (state.from >= (latest.get(state.uid)?.from ?? Number.NEGATIVE_INFINITY)) latest.set(state.uid, state);
  }
  return [...latest.values()];
}
