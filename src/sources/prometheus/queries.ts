import type { PrometheusSettings } from "../../config/telemetry.ts";
import { type Collected, completed, failed, type Read, truncated } from "../../evidence/coverage.ts";
import { inBatchesOf } from "../../evidence/group-by.ts";
import type { Evidence } from "../../evidence/record.ts";
import { type Prometheus, type Sampling, stepsOf } from "./client.ts";
import type { MatrixSeries } from "./matrix.ts";
import { anyOf, quoted } from "./selectors.ts";

export const mostSeries = 2000;
/** VictoriaMetrics allows 16 kB. */
const longestQuery = 16_000;

export interface SeriesQuery {
  query: string;
  /** Keeps only what was asked for: the user's own PromQL may return anything. */
  record(series: MatrixSeries[]): Evidence[] | Promise<Evidence[]>;
}

/** Puts the values in place of the variable. A rate needs a few scrapes, and must leave out none between two steps. */
export function filledIn(
  { scrapeSeconds }: PrometheusSettings,
  query: string,
  window: Sampling,
  variable: string,
  values: string[],
): string {
  const interval = Math.max(4 * scrapeSeconds, stepsOf(window).step + scrapeSeconds);
  return query.replaceAll("$interval", `${interval}s`).replaceAll(variable, () => quoted(anyOf(values)).slice(1, -1));
}

/** Halves the items until the query about each part fits. */
export function fitting<Item>(some: Item[], queryOf: (some: Item[]) => string): { query: string; some: Item[] }[] {
  const query = queryOf(some);
  if (query.length <= longestQuery || some.length < 2) return [{ query, some }];
  return inBatchesOf(Math.ceil(some.length / 2), some).flatMap((half) => fitting(half, queryOf));
}

/** One outcome for all the queries, so that a server that is down is one gap. */
export async function collectSeries(
  client: Prometheus,
  read: Read,
  queries: SeriesQuery[],
  window: Sampling,
  signal: AbortSignal,
): Promise<Collected> {
  const answers = await Promise.allSettled(queries.map(({ query }) => client.range(query, window, signal, mostSeries)));
  signal.throwIfAborted();
  const records: Evidence[] = [];
  for (const [index, answer] of answers.entries())
    if (answer.status === "fulfilled") records.push(...((await queries[index]?.record(answer.value.series)) ?? []));
  const troubles = answers.flatMap((answer) =>
    answer.status === "fulfilled" ? answer.value.warnings : [(answer.reason as Error).message],
  );
  const isAnswered = answers.some(({ status }) => status === "fulfilled");
  const trouble = [...new Set(troubles)].join("; ");
  const coverage = !trouble ? completed(read, records) : isAnswered ? truncated(read, trouble) : failed(read, trouble);
  return { records, coverage: [coverage] };
}
