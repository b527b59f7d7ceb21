import type { State } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { handlesOf, relationsOf } from "../relations.ts";
import type { GraphReader, Lookup } from "../store.ts";

/** One listing, as of `at`. With one state an object it needs no timeline, and reads no state's id. */
export function snapshotReader(states: State[], at: number): GraphReader {
  function by(handlesIn: (state: State) => string[]): (lookup: Lookup) => Promise<State[]> {
    async function indexed(): Promise<Map<string, State[]>> {
      const index = new Map<string, State[]>();
      await mapInTurns(states, (state) => {
        for (const handle of handlesIn(state)) index.get(handle)?.push(state) ?? index.set(handle, [state]);
      });
      return index;
    }
    let indexing: ReturnType<typeof indexed> | undefined;
    return async ({ handles, window, limit }) => {
      indexing ??= indexed();
      const index = await indexing;
      const found = new Set<State>();
      for (const handle of at <= window.to ? handles : [])
        for (const state of index.get(handle) ?? []) found.add(state);
      return [...found].sort((a, b) => (a.uid < b.uid ? -1 : 1)).slice(0, limit);
    };
  }
  return {
    answeringTo: by(({ content }) => handlesOf(content.object)),
    pointingAt: by(({ content }) => relationsOf(content.object).map(({ handle }) => handle)),
  };
}
