import { max, median, min, quantile } from "simple-statistics";
import type { Window } from "../../../evidence/record.ts";

export type Points = [at: number, value: number][];

export interface Levels {
  before: number;
  during: number;
}

/** A stretch in which a series stood clearly above where it had been. Both levels are medians. */
export interface Rise extends Window, Levels {
  /** The series has come down again. */
  over: boolean;
  /** It came near this level at other times too. */
  recurs?: boolean;
}

/** What counts as a rise of one kind of series. */
export interface Scale {
  /** The least factor. */
  times: number;
  /** The least difference, in the series' unit. Values far below it are all alike. */
  by: number;
}

export const fewestBefore = 4;
export const shortestMs = 60_000;
const mostSamples = 240;
/** Rates trail the moment by their window, which differs between series. */
export const sameOnsetMs = 120_000;

export function added({ before, during }: Levels): number {
  return during - before;
}

export function reaches(levels: Levels, { times, by }: Scale): boolean {
  return levels.during >= times * levels.before && added(levels) >= by;
}

export function valuesIn(points: Points, { from, to }: Window): number[] {
  return points.filter(([at]) => at >= from && at <= to).map(([, value]) => value);
}

/** The medians before and during a stretch, or undefined where either has no sample. */
export function levelsAround(points: Points, stretch: Window): Levels | undefined {
  const before = valuesIn(points, { from: Number.NEGATIVE_INFINITY, to: stretch.from - 1 });
  const during = valuesIn(points, stretch);
  return before.length > 0 && during.length > 0 ? { before: median(before), during: median(during) } : undefined;
}

/** The usual time between two samples. */
export function stepOf(points: Points): number {
  return points.length < 2 ? 0 : median(points.slice(1).map(([at], index) => at - (points[index]?.[0] ?? 0)));
}

export type Run = [first: number, last: number];

/** The indices of the run that differs most from the rest: the best fit of a step up and, perhaps, a step down. */
export function highestRun(values: number[], shortest = 1): Run | undefined {
  const sums = [0];
  for (const value of values) sums.push((sums.at(-1) ?? 0) + value);
  const mean = (sums.at(-1) ?? 0) / values.length;
  let best: Run | undefined;
  let bestFit = 1e-9;
  for (let first = fewestBefore; first < values.length; first++) {
    for (let end = first + shortest; end <= values.length; end++) {
      const length = end - first;
      const excess = (sums[end] ?? 0) - (sums[first] ?? 0) - length * mean;
      const fit = excess / Math.sqrt(length * (values.length - length));
      if (fit > bestFit) [best, bestFit] = [[first, end - 1], fit];
    }
  }
  return best;
}

export function onLogScale(points: Points, { by }: Scale): number[] {
  return points.map(([, value]) => Math.log(Math.max(value, 0) + by / 10));
}

/** Whether two other spikes reached half its height, and one of those was at least half as long. */
function recurs(points: Points, [first, last]: Run, levels: Levels): boolean {
  const lengths: number[] = [];
  let length = 0;
  for (const [index, [, value]] of [...points, [0, 0] as const].entries()) {
    if (value >= levels.before + added(levels) / 2) length++;
    else {
      if (length > 0 && (index <= first || index - length > last)) lengths.push(length);
      length = 0;
    }
  }
  return lengths.length >= 2 && 2 * Math.max(...lengths) >= last - first + 1;
}

/** Most series are calm, and this is far quicker than a search. */
function mayRise(points: Points, scale: Scale): boolean {
  const values = points.map((point) => point[1]);
  return values.length > 0 && reaches({ before: min(values), during: max(values) }, scale);
}

/** The clearest rise, if it lasted, is large on its scale, and stands out from the series' own noise. */
export function riseIn(allPoints: Points, scale: Scale): Rise | undefined {
  if (!mayRise(allPoints, scale)) return undefined;
  const stride = Math.ceil(allPoints.length / mostSamples);
  const points = allPoints.filter((_, index) => (allPoints.length - 1 - index) % stride === 0);
  const run = highestRun(onLogScale(points, scale));
  if (!run) return undefined;
  const [first, last] = run;
  const stretch = { from: points[first]?.[0] ?? 0, to: points[last]?.[0] ?? 0 };
  const levels = levelsAround(points, stretch);
  // Latency has no samples while no request ends, so a rise lasts until a sample shows that it is over.
  const lasted = (points[last + 1]?.[0] ?? stretch.to) - stretch.from;
  if (!levels || last === first || lasted < shortestMs || !reaches(levels, scale)) return undefined;
  const rest = points.filter((_, index) => index < first || index > last).map(([, value]) => value);
  if (levels.during < Math.min(2, scale.times) * quantile(rest, 0.8)) return undefined;
  const over = last < points.length - 2 && (points.at(-1)?.[0] ?? 0) - stretch.to >= shortestMs;
  const apart = points.flatMap(([at, value]) =>
    at < stretch.from - sameOnsetMs || at > stretch.to + sameOnsetMs ? value : [],
  );
  const isWithinNoise = apart.length > 0 && levels.during < 1.5 * quantile(apart, 0.9);
  return { ...stretch, ...levels, over, recurs: isWithinNoise || recurs(points, run, levels) };
}

/** A step too near either end of a series for `riseIn`. Every sample since must stand out from every one before. */
export function stepAtEdge(points: Points, scale: Scale): Rise | undefined {
  if (!mayRise(points, scale)) return undefined;
  const values = points.map(([, value]) => value);
  const to = points.at(-1)?.[0] ?? 0;
  for (const [first, [from]] of points.slice(0, -1).entries()) {
    if (first === 0 || (first >= fewestBefore && to - from >= shortestMs)) continue;
    const [before, during] = [values.slice(0, first), values.slice(first)];
    if (reaches({ before: Math.max(...before), during: Math.min(...during) }, scale))
      return { from, to, before: median(before), during: median(during), over: false };
  }
  return undefined;
}

/** The latest of the stretches in which a series was most often at or above a level, whatever it was before. */
export function stretchAbove(points: Points, level: number): Rise | undefined {
  if (!points.some((point) => point[1] >= level)) return undefined;
  let [best, bestScore, first, score]: [Run | undefined, number, number, number] = [undefined, 1, 0, 0];
  for (const [index, [, value]] of points.entries()) {
    if (score <= 0) [first, score] = [index, 0];
    score += value >= level ? 1 : -1;
    // What goes on now comes before what is over, however long that lasted.
    if (score >= bestScore || (index === points.length - 1 && value >= level))
      [best, bestScore] = [[first, index], score];
  }
  if (!best) return undefined;
  const stretch = { from: points[best[0]]?.[0] ?? 0, to: points[best[1]]?.[0] ?? 0 };
  const during = median(valuesIn(points, stretch));
  const levels = levelsAround(points, stretch) ?? { before: during, during };
  return { ...stretch, ...levels, over: (points.at(-1)?.[0] ?? 0) - stretch.to >= shortestMs };
}

/** Whether they share at least half of the shorter one. */
export function coincide(a: Window, b: Window): boolean {
  return Math.min(a.to, b.to) - Math.max(a.from, b.from) >= Math.min(a.to - a.from, b.to - b.from) / 2;
}
