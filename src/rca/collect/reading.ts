import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import type { Window } from "../../evidence/record.ts";
import type { Collector, View } from "../../graph/source.ts";
import { isAllowed } from "./assemble.ts";

export interface Progress {
  signal: AbortSignal;
  onProgress?: (step: string) => void;
}

/** One question's use of a view's collectors. */
export interface Reading {
  window: Window;
  signal: AbortSignal;
  /** Asks them all at once. What is outside the channel's scope is left out. */
  collect(ask: (collector: Collector) => Promise<Collected> | undefined): Promise<Collected>;
}

export function readingOf(view: View, window: Window, allowed: string[] | undefined, signal: AbortSignal): Reading {
  return {
    window,
    signal,
    async collect(ask) {
      const all = mergeCollected(await Promise.all(view.collectors.flatMap((collector) => ask(collector) ?? [])));
      return { ...all, records: all.records.filter((record) => isAllowed(record, allowed)) };
    },
  };
}
