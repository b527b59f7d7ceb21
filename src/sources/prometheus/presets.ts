import type { nodeSeriesNames, PrometheusSettings } from "../../config/telemetry.ts";
import type { Pod } from "../../kubernetes/objects.ts";
import { type Preset, presetsOf, type Requests } from "./instrumentation.ts";
import { oneOf, selector } from "./selectors.ts";

type Queries<Names extends readonly string[]> = Partial<Record<Names[number], string>>;

function relabel(query: string, labels: Requests["labels"]): string {
  const copy = (inner: string, to: string, from: string, pattern = "(.+)"): string =>
    `label_replace(${inner}, "${to}", "$1", "${from}", "${pattern}")`;
  return Object.entries(labels).reduce((inner, [ours, theirs]) => {
    if (typeof theirs === "string") return ours === theirs ? inner : copy(inner, ours, theirs);
    if (theirs.from.length === 1) return copy(inner, ours, theirs.from.join(), theirs.pattern);
    // One of their labels may have our name.
    const gathered = theirs.from.reduce((all, from) => copy(all, `our_${ours}`, from, theirs.pattern), inner);
    return copy(gathered, ours, `our_${ours}`);
  }, query);
}

/** For each set of labels, the first query that has it. */
export function firstOf(queries: string[]): string {
  return queries.map((query) => `(${query})`).join(" or ");
}

function requestQueries(requests: Requests, shared: Record<string, string>): Record<string, string> {
  const { labels, only, total, failed, durations } = requests;
  const rates = (metric: string, ...matchers: string[]): string =>
    `rate(${metric}${selector(shared, ...only, ...matchers)}[$interval])`;
  const sum = (query: string, ...kept: string[]): string =>
    `sum by (${[...Object.keys(labels), ...kept]}) (${relabel(query, labels)})`;
  const all = sum(rates(total));
  const quantiles = durations.flatMap(([histogram, perSecond]) =>
    [0.5, 0.9, 0.99].map((quantile) => {
      const seconds = `histogram_quantile(${quantile}, ${sum(rates(`${histogram}_bucket`), "le")}) / ${perSecond}`;
      return `label_replace(${seconds}, "quantile", "${quantile}", "", "")`;
    }),
  );
  return {
    // First, since it takes the server longest.
    "latency:seconds": firstOf(quantiles),
    "requests:rate": all,
    // A counter of failures does not exist until the first one.
    "errors:ratio": `(${sum(firstOf(failed.map((counter) => rates(...counter))))} or 0 * ${all}) / ${all}`,
  };
}

export interface TrafficQuery {
  name: string;
  /** With `$namespaces` and `$interval` still to fill in. */
  query: string;
  guessesNames?: boolean;
}

/** The queries for each traffic series, in order of preference. One a preset, since servers limit a query's length. */
export function trafficQueries(settings: PrometheusSettings, presets: Preset[] = presetsOf(settings)): TrafficQuery[] {
  const ofPresets = presets.flatMap(({ service, call = [], guessesNames }) =>
    Object.entries({ service, call }).flatMap(([level, forms]) => {
      const queries = forms.map((form) => requestQueries(form, settings.labels));
      return Object.keys(queries[0] ?? {}).map((measure) => ({
        name: `${level}:${measure}`,
        query: firstOf(queries.flatMap((one) => one[measure] ?? [])),
        guessesNames,
      }));
    }),
  );
  const own = Object.entries(settings.queries).flatMap(([name, query]) =>
    name.startsWith("node:") ? [] : { name, query },
  );
  return [...ofPresets.filter(({ name }) => !(name in settings.queries)), ...own];
}

/** From the node exporter, whose series name their node by `node` or by `instance`. */
export function nodeQueries({ labels, queries }: PrometheusSettings): Queries<typeof nodeSeriesNames> {
  const ofNodes = (query: (matchers: (...more: string[]) => string) => string): string =>
    firstOf(
      ['node=~"$nodes"', 'instance=~"($nodes)(:[0-9]+)?"'].map((which) =>
        query((...more) => selector(labels, which, ...more)),
      ),
    );
  return {
    "node:cpu:ratio": ofNodes(
      (of) => `1 - avg by (node, instance) (rate(node_cpu_seconds_total${of('mode="idle"')}[$interval]))`,
    ),
    "node:memory:ratio": ofNodes(
      (of) => `max by (node, instance) (1 - node_memory_MemAvailable_bytes${of()} / node_memory_MemTotal_bytes${of()})`,
    ),
    "node:tcp_retransmits:rate": ofNodes(
      (of) => `max by (node, instance) (rate(node_netstat_Tcp_RetransSegs${of()}[$interval]))`,
    ),
    ...Object.fromEntries(Object.entries(queries).filter(([name]) => name.startsWith("node:"))),
  };
}

export const podMetrics = {
  memory: ["container_memory_working_set_bytes"],
  load: [
    "container_cpu_usage_seconds_total",
    "container_cpu_cfs_periods_total",
    "container_cpu_cfs_throttled_periods_total",
    "kube_pod_container_status_restarts_total",
  ],
};

/** Raw series, since their labels hold the pod's UID. A sandbox's and a whole pod's cgroups name no container. */
export function podQuery({ labels }: PrometheusSettings, metrics: string[], pods: Pod[]): string {
  const [namespaces, names] = [
    pods.map(({ metadata }) => metadata.namespace ?? ""),
    pods.map(({ metadata }) => metadata.name),
  ];
  return selector(
    labels,
    oneOf("__name__", metrics),
    oneOf("namespace", namespaces),
    oneOf("pod", names),
    'container!~"POD|"',
  );
}
