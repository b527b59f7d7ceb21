import type { PrometheusSettings } from "../../config/telemetry.ts";
import {
  type Collected,
  completed,
  failed,
  mergeCollected,
  type Read,
  seriesRead,
  truncated,
} from "../../evidence/coverage.ts";
import { inBatchesOf } from "../../evidence/group-by.ts";
import type { Evidence, Origin, Window } from "../../evidence/record.ts";
import type { Collector } from "../../graph/source.ts";
import type { Node, Pod } from "../../kubernetes/objects.ts";
import { alertsQuery, recordAlerts } from "./alerts.ts";
import { type Prometheus, type Sampling, stepsOf } from "./client.ts";
import { mostAtOnce } from "./endpoint.ts";
import { type Preset, presetsOf } from "./instrumentation.ts";
import { type MatrixSeries, recordMatrix } from "./matrix.ts";
import { formsQuery, withFormsIn } from "./present-forms.ts";
import { nodeQueries, podMetrics, podQuery, trafficQueries } from "./presets.ts";
import { anyOf, quoted } from "./selectors.ts";

const mostSeries = 2000;
/** VictoriaMetrics allows 16 kB. So many pods' or Nodes' names fit in that. */
const longestQuery = 16_000;
const podsAQuery = 100;
const nodesAQuery = 50;
const namespacesAQuery = 10;

interface SeriesQuery {
  query: string;
  /** Keeps only what was asked for: the user's own PromQL may return anything. */
  record(series: MatrixSeries[]): Evidence[] | Promise<Evidence[]>;
}

/** Every name by which a series may know a Node. */
function aliasesOf(nodes: Node[]): Map<string, string> {
  return new Map(
    nodes.flatMap(({ metadata: { name }, status }) =>
      [name, ...(status?.addresses ?? []).map(({ address }) => address)].flatMap((alias) => [
        [alias, name],
        ...(alias.includes(":") ? [[`[${alias}]`, name] as const] : []),
      ]),
    ),
  );
}

export function prometheusCollector(client: Prometheus, settings: PrometheusSettings, origin: Origin): Collector {
  /** A rate needs a few scrapes, and must leave out none between two steps. */
  function filledIn(query: string, window: Sampling, variable: string, values: string[]): string {
    const { scrapeSeconds } = settings;
    const interval = Math.max(4 * scrapeSeconds, stepsOf(window).step + scrapeSeconds);
    return query.replaceAll("$interval", `${interval}s`).replaceAll(variable, () => quoted(anyOf(values)).slice(1, -1));
  }

  /** One outcome for all the queries, so that a server that is down is one gap. */
  async function collect(
    read: Read,
    queries: SeriesQuery[],
    window: Sampling,
    signal: AbortSignal,
  ): Promise<Collected> {
    const answers = await Promise.allSettled(
      queries.map(({ query }) => client.range(query, window, signal, mostSeries)),
    );
    signal.throwIfAborted();
    const records: Evidence[] = [];
    for (const [index, answer] of answers.entries())
      if (answer.status === "fulfilled") records.push(...((await queries[index]?.record(answer.value.series)) ?? []));
    const troubles = answers.flatMap((answer) =>
      answer.status === "fulfilled" ? answer.value.warnings : [(answer.reason as Error).message],
    );
    const isAnswered = answers.some(({ status }) => status === "fulfilled");
    const trouble = [...new Set(troubles)].join("; ");
    const coverage = !trouble
      ? completed(read, records)
      : isAnswered
        ? truncated(read, trouble)
        : failed(read, trouble);
    return { records, coverage: [coverage] };
  }

  function ofPods(
    pods: Pod[],
    measure: keyof typeof podMetrics,
    window: Window,
    signal: AbortSignal,
  ): Promise<Collected>[] {
    return inBatchesOf(podsAQuery, pods).map((some) => {
      const uids = new Set<string | undefined>(some.map(({ metadata }) => metadata.uid));
      const reading: SeriesQuery = {
        query: podQuery(settings, podMetrics[measure], some),
        record: async (series) => (await recordMatrix(origin, series, window, some)).filter(({ uid }) => uids.has(uid)),
      };
      return collect(seriesRead("pod series"), [reading], window, signal);
    });
  }

  function ofNodes(nodes: Node[], window: Window, signal: AbortSignal): Promise<Collected> {
    const aliases = aliasesOf(nodes);
    const queries = Object.entries(nodeQueries(settings)).map(
      ([name, query]): SeriesQuery => ({
        query: filledIn(query, window, "$nodes", [...aliases.keys()]),
        record(series) {
          const named = series.flatMap(({ labels, points }) => {
            const node = aliases.get(labels.node ?? "") ?? aliases.get(labels.instance?.replace(/:\d+$/, "") ?? "");
            return node ? { name, labels: { node }, points } : [];
          });
          return recordMatrix(origin, named, window, nodes);
        },
      }),
    );
    return collect(seriesRead("node series"), queries, window, signal);
  }

  /** Halves the namespaces until the query fits. */
  function fitting(query: string, window: Sampling, some: string[]): { query: string; some: string[] }[] {
    const filled = filledIn(query, window, "$namespaces", some);
    if (filled.length <= longestQuery || some.length < 2) return [{ query: filled, some }];
    return inBatchesOf(Math.ceil(some.length / 2), some).flatMap((half) => fitting(query, window, half));
  }

  /** The whole preset, if the server does not soon say which of its forms it has. */
  async function presentOf(preset: Preset, namespaces: string[], window: Window, signal: AbortSignal): Promise<Preset> {
    // VictoriaMetrics gives no sample of the last 30 seconds, unless an earlier one can stand in.
    const lately = { from: window.to - 120_000, to: window.to, steps: 2 };
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), settings.timeoutSeconds * 200);
    const asking = fitting(formsQuery(settings, preset, window), window, namespaces).map(({ query }) =>
      client.range(query, lately, AbortSignal.any([signal, late.signal]), mostSeries),
    );
    const answers = await Promise.all(asking).catch(() => undefined);
    clearTimeout(timer);
    const isWhole = answers?.every(({ warnings }) => warnings.length === 0);
    return answers && isWhole
      ? withFormsIn(
          answers.flatMap(({ series }) => series),
          preset,
        )
      : preset;
  }

  return {
    async traffic(namespaces, period, signal, { names, steps } = {}) {
      const window = { ...period, steps };
      // The longest first, so that a name with a dash in it is matched whole.
      const longestFirst = namespaces.toSorted((a, b) => b.length - a.length);
      // A server works on a query with one core.
      const parts = inBatchesOf(Math.max(namespacesAQuery, Math.ceil(namespaces.length / mostAtOnce)), longestFirst);
      const candidates = namespaces.length > 0 ? presetsOf(settings) : [];
      const presets = await Promise.all(candidates.map((one) => presentOf(one, longestFirst, period, signal)));
      const given = new Set<string>();
      const queries = trafficQueries(settings, presets).flatMap(({ name, query, guessesNames }) =>
        (guessesNames ? [longestFirst] : parts)
          .flatMap((part) => fitting(query, window, part))
          .map(
            ({ query, some }): SeriesQuery => ({
              query,
              record(series) {
                const keyOf = ({ labels: { namespace, service, client, server } }: MatrixSeries): string =>
                  [name, namespace, service, client, server].join(" ");
                const asked = series
                  .filter(({ labels }) => some.includes(labels.namespace ?? ""))
                  .filter(({ labels }) => !guessesNames || !names || names.includes(labels.service ?? ""))
                  .filter((one) => !given.has(keyOf(one)));
                for (const one of asked) given.add(keyOf(one));
                return recordMatrix(
                  origin,
                  asked.map((one) => ({ ...one, name })),
                  window,
                );
              },
            }),
          ),
      );
      return collect(seriesRead("service and call series"), queries, window, signal);
    },

    alerts(namespaces, window, signal) {
      const queries = fitting(alertsQuery(settings), window, namespaces).map(
        ({ query }): SeriesQuery => ({ query, record: (series) => recordAlerts(origin, series, window) }),
      );
      return collect(seriesRead("alerts"), queries, window, signal);
    },

    pods: async (pods, window, signal) => mergeCollected(await Promise.all(ofPods(pods, "memory", window, signal))),

    async load(pods, nodes, window, signal) {
      const parts = [
        ...ofPods(pods, "load", window, signal),
        ...inBatchesOf(nodesAQuery, nodes).map((some) => ofNodes(some, window, signal)),
      ];
      return mergeCollected(await Promise.all(parts));
    },
  };
}
