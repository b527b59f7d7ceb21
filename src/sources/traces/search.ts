import type { Window } from "../../evidence/record.ts";
import type { TraceQuery } from "./store.ts";

export type Search = Pick<TraceQuery, "service" | "namespace">;

/** Shared among the services, though each gets at least `fewestSlices`. */
const slicesInAll = 36;
const [fewestSlices, mostSlices] = [3, 12];
/** Two services whose latest traces are the same, and at least so many, serve the same requests. */
const fewestAlike = 5;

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

function areAlike<Trace>(some: Trace[], others: Trace[]): boolean {
  return some.length >= fewestAlike && some.length === others.length && some.every((one) => others.includes(one));
}

/** Traces through each service from all over the window. `find` must give one trace as the same value each time. */
export async function searchTraces<Trace>(
  searches: Search[],
  window: Window,
  find: (query: TraceQuery) => Promise<Trace[]>,
): Promise<Found<Trace>> {
  const count = Math.min(mostSlices, Math.max(fewestSlices, Math.floor(slicesInAll / searches.length)));
  const [latestSlice = window, ...earlierSlices] = slicesOf(window, count);

  function begin(some: Search[]): Promise<Found<Trace>>[] {
    const latest = some.map((search) => find({ ...search, window: latestSlice }));
    const isRepeat = async (index: number): Promise<boolean> => {
      if (index === 0) return false;
      const [own = [], ...others] = (await Promise.all(latest.slice(0, index + 1))).reverse();
      return others.some((theirs) => areAlike(own, theirs));
    };
    return some.map(async (search, index) => {
      const slices = (await isRepeat(index)) ? [] : earlierSlices;
      const [sought = [], ...sampled] = await Promise.all([
        find({ ...search, window, onlyErrors: true }),
        latest[index] ?? [],
        ...slices.map((slice) => find({ ...search, window: slice })),
      ]);
      return { sampled: sampled.flat(), sought };
    });
  }

  // A namesake in another namespace would crowd a service's traces out. But not all spans name their namespace that way.
  const placed = await Promise.all(begin(searches));
  const missed = searches.filter(({ namespace }, index) => namespace && placed[index]?.sampled.length === 0);
  const unplaced = [...new Set(missed.map(({ service }) => service))].map((service) => ({ service }));
  const all = [...placed, ...(await Promise.all(begin(unplaced)))];
  return { sampled: all.flatMap(({ sampled }) => sampled), sought: all.flatMap(({ sought }) => sought) };
}
