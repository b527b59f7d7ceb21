import type { Window } from "../../evidence/record.ts";
import type { TraceQuery } from "./store.ts";

export type Search = Pick<TraceQuery, "service" | "namespace">;

/** Shared among the services, though each gets at least `fewestSlices`. */
const slicesInAll = 36;
const [fewestSlices, mostSlices] = [3, 12];

/** A store gives the traces of one moment, so the window is asked for in slices. They shorten towards the present. */
function slicesOf({ from, to }: Window, count: number): Window[] {
  const edge = (index: number): number => Math.round(to - (to - from) * (index / count) ** 2);
  return Array.from({ length: count }, (_, index) => ({ from: edge(index + 1), to: edge(index) }));
}

interface Found<Trace> {
  sampled: Trace[];
  /** By a search for errors. */
  sought: Trace[];
}

/** Traces through each service from all over the window. */
export async function searchTraces<Trace>(
  searches: Search[],
  window: Window,
  find: (query: TraceQuery) => Promise<Trace[]>,
): Promise<Found<Trace>> {
  const count = Math.min(mostSlices, Math.max(fewestSlices, Math.floor(slicesInAll / searches.length)));
  const slices = slicesOf(window, count);

  /** Every service's latest slice is asked for first, since time may run out. */
  async function search(some: Search[]): Promise<Found<Trace>[]> {
    const [sampled, sought] = await Promise.all([
      Promise.all(slices.map((slice) => Promise.all(some.map((one) => find({ ...one, window: slice }))))),
      Promise.all(some.map((one) => find({ ...one, window, onlyErrors: true }))),
    ]);
    return sought.map((own, index) => ({ sought: own, sampled: sampled.flatMap((slice) => slice[index] ?? []) }));
  }

  // A namesake in another namespace would crowd a service's traces out. But not all spans name their namespace that way.
  const placed = await search(searches);
  const missed = searches.filter(({ namespace }, index) => namespace && placed[index]?.sampled.length === 0);
  const unplaced = [...new Set(missed.map(({ service }) => service))].map((service) => ({ service }));
  const all = [...placed, ...(await search(unplaced))];
  return { sampled: all.flatMap(({ sampled }) => sampled), sought: all.flatMap(({ sought }) => sought) };
}
