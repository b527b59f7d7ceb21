import type { Coverage } from "../evidence/coverage.ts";
import type { State } from "../evidence/record.ts";
import type { AnyKind } from "../kubernetes/kinds.ts";
import type { Of } from "../kubernetes/objects.ts";
import { isWorkload, ownerOf } from "../kubernetes/workloads.ts";
import { deepestOwnership, type Find, latestStates, objectOf } from "./gather.ts";
import { handle, type RelationType, relationsOf } from "./relations.ts";

/** The part of the StateGraph that one question needs. It grows by the functions of take.ts and neighbours.ts, and never through a hub. */
export interface Slice {
  find: Find;
  coverage: Coverage[];
  states: Map<string, State>;
  /** The time asked about. */
  at?: number;
  /** Handles that have been followed, so that no lookup is made twice. */
  followed: Set<string>;
  /** Where a scope is too large to take whole: how many pods of one controller stand for the rest. */
  podsEach?: number;
}

export function keep(slice: Slice, states: State[]): State[] {
  for (const state of states) slice.states.set(`${state.uid} ${state.from}`, state);
  return states;
}

export function latestOf<K extends AnyKind>(states: Iterable<State>, kind: K): Of<K>[] {
  return latestStates([...states].filter((state) => objectOf(state).kind === kind)).map(objectOf) as Of<K>[];
}

export function workloadsOnly(states: State[]): State[] {
  return states.filter((state) => isWorkload(objectOf(state)));
}

export function fresh(slice: Slice, purpose: string, handles: string[]): string[] {
  const unseen = [...new Set(handles)].filter((one) => !slice.followed.has(`${purpose} ${one}`));
  for (const one of unseen) slice.followed.add(`${purpose} ${one}`);
  return unseen;
}

export function relationHandles(states: State[], ...types: RelationType[]): string[] {
  return states.flatMap((state) =>
    relationsOf(objectOf(state)).flatMap((r) => (types.includes(r.type) ? r.handle : [])),
  );
}

/** The top-most object that was read above each of these. */
export async function topsOf(find: Find, states: State[], levels = deepestOwnership): Promise<State[]> {
  const uids = states.map((state) => ownerOf(objectOf(state))?.uid);
  const handles = levels > 0 ? uids.flatMap((uid) => (uid ? handle.uid(uid) : [])) : [];
  const { states: owners } = await find("answeringTo", handles, "owners");
  const read = new Set(owners.map(({ uid }) => uid));
  const tops = states.filter((_, index) => !read.has(uids[index] ?? ""));
  return owners.length === 0 ? tops : [...tops, ...(await topsOf(find, owners, levels - 1))];
}

/** A workload goes by its top-most owner. Any other object stands for itself, whoever made it. */
export async function topsOfWorkloads(find: Find, states: State[]): Promise<State[]> {
  const isOwn = (state: State): boolean => isWorkload(objectOf(state));
  return [...(await topsOf(find, states.filter(isOwn))), ...states.filter((state) => !isOwn(state))];
}
