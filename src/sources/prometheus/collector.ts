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
import type { Evidence, Origin, Window } from "../../evidence/record.ts";
import type { Collector } from "../../graph/source.ts";
import type { Node } from "../../kubernetes/objects.ts";
import { alertsQuery, recordAlerts } from "./alerts.ts";
import { type Prometheus, stepsOf } from "./client.ts";
import { type MatrixSeries, recordMatrix } from "./matrix.ts";
import { nodeQueries, podQuery, trafficQueries } from "./presets.ts";
import { anyOf, quoted } from "./selectors.ts";

const mostSeries = 2000;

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
  function filledIn(query: string, window: Window, variable: string, values: string[]): string {
    const { scrapeSeconds } = settings;
    const interval = Math.max(4 * scrapeSeconds, stepsOf(window).step + scrapeSeconds);
    return query.replaceAll("$interval", `${interval}s`).replaceAll(variable, () => quoted(anyOf(values)).slice(1, -1));
  }

  /** One outcome for all the queries, so that a server that is down is one gap. */
  async function collect(read: Read, queries: SeriesQuery[], window: Window, signal: AbortSignal): Promise<Collected> {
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

  return {
    traffic(namespaces, window, signal, names) {
      // The longest first, so that a name with a dash in it is matched whole.
      const longestFirst = namespaces.toSorted((a, b) => b.length - a.length);
      const given = new Set<string>();
      const queries = trafficQueries(settings).map(
        ({ name, query, guessesNames }): SeriesQuery => ({
          query: filledIn(query, window, "$namespaces", longestFirst),
          record(series) {
            const keyOf = ({ labels: { namespace, service, client, server } }: MatrixSeries): string =>
              [name, namespace, service, client, server].join(" ");
            const asked = series
              .filter(({ labels }) => namespaces.includes(labels.namespace ?? ""))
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
      );
      const alerts: SeriesQuery = {
        query: alertsQuery(settings, namespaces),
        record: (series) => recordAlerts(origin, series, window),
      };
      return collect(seriesRead("service and call series"), [...queries, alerts], window, signal);
    },

    async pods(pods, window, signal) {
      const uids = new Set<string | undefined>(pods.map(({ metadata }) => metadata.uid));
      const record: SeriesQuery["record"] = async (series) =>
        (await recordMatrix(origin, series, window, pods)).filter(({ uid }) => uids.has(uid));
      const parts = [...new Set(pods.map(({ metadata }) => metadata.namespace ?? ""))].map((namespace) => {
        const names = pods.flatMap(({ metadata }) => (metadata.namespace === namespace ? metadata.name : []));
        const reading = { query: podQuery(settings, namespace, names), record };
        return collect(seriesRead(`pod series in ${namespace}`, namespace), [reading], window, signal);
      });
      return mergeCollected(await Promise.all(parts));
    },

    async nodes(nodes, window, signal) {
      if (nodes.length === 0) return mergeCollected([]);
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
    },
  };
}
