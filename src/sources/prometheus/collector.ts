import type { PrometheusSettings } from "../../config/telemetry.ts";
import { type Collected, mergeCollected, seriesRead } from "../../evidence/coverage.ts";
import { inBatchesOf } from "../../evidence/group-by.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import type { Collector } from "../../graph/source.ts";
import type { Node, Pod } from "../../kubernetes/objects.ts";
import { alertsQuery, recordAlerts } from "./alerts.ts";
import type { Prometheus } from "./client.ts";
import { type MatrixSeries, recordMatrix } from "./matrix.ts";
import { nodeQueries, podMetrics, podQuery } from "./presets.ts";
import { collectSeries, filledIn, fitting, type SeriesQuery } from "./queries.ts";
import { trafficReader } from "./traffic.ts";

/** So that no answer has too many series. */
const podsAQuery = 100;
const nodesAQuery = 50;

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

/** Under `name`, with the Node's own name as their one label. */
function namedFor(nodes: Node[], name: string, series: MatrixSeries[]): MatrixSeries[] {
  const aliases = aliasesOf(nodes);
  return series.flatMap(({ labels, points }) => {
    const node = aliases.get(labels.node ?? "") ?? aliases.get(labels.instance?.replace(/:\d+$/, "") ?? "");
    return node ? { name, labels: { node }, points } : [];
  });
}

export function prometheusCollector(client: Prometheus, settings: PrometheusSettings, origin: Origin): Collector {
  function ofPods(pods: Pod[], metrics: string[], window: Window, signal: AbortSignal): Promise<Collected>[] {
    return inBatchesOf(podsAQuery, pods).map((batch) => {
      const queries = fitting(batch, (some) => podQuery(settings, metrics, some)).map(
        ({ query, some }): SeriesQuery => ({ query, record: (series) => recordMatrix(origin, series, window, some) }),
      );
      return collectSeries(client, seriesRead("pod series"), queries, window, signal);
    });
  }

  function ofNodes(nodes: Node[], window: Window, signal: AbortSignal, only?: string): Promise<Collected>[] {
    const wanted = Object.entries(nodeQueries(settings)).filter(([name]) => name === (only ?? name));
    return inBatchesOf(nodesAQuery, nodes).map((batch) => {
      const queries = wanted.flatMap(([name, unfilled]) =>
        fitting(batch, (some) => filledIn(settings, unfilled, window, "$nodes", [...aliasesOf(some).keys()])).map(
          ({ query, some }): SeriesQuery => ({
            query,
            record: (series) => recordMatrix(origin, namedFor(some, name, series), window, some),
          }),
        ),
      );
      return collectSeries(client, seriesRead("node series"), queries, window, signal);
    });
  }

  const merged = async (parts: Promise<Collected>[]): Promise<Collected> => mergeCollected(await Promise.all(parts));

  return {
    traffic: trafficReader(client, settings, origin),

    alerts(namespaces, window, signal) {
      const queryOf = (some: string[]): string =>
        filledIn(settings, alertsQuery(settings), window, "$namespaces", some);
      const queries = fitting(namespaces, queryOf).map(
        ({ query }): SeriesQuery => ({ query, record: (series) => recordAlerts(origin, series, window) }),
      );
      return collectSeries(client, seriesRead("alerts"), queries, window, signal);
    },

    pods: (pods, window, signal) => merged(ofPods(pods, podMetrics.memory, window, signal)),

    load: (pods, nodes, window, signal) =>
      merged([...ofPods(pods, podMetrics.load, window, signal), ...ofNodes(nodes, window, signal)]),

    nodeSeries: (name, nodes, window, signal) => merged(ofNodes(nodes, window, signal, name)),
  };
}
