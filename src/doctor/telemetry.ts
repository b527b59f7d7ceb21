import type { ClusterSettings } from "../config/clusters.ts";
import type { Config } from "../config/config.ts";
import { type LokiSettings, type PrometheusSettings, telemetrySettings } from "../config/telemetry.ts";
import { connectLoki } from "../sources/loki/client.ts";
import { longestSilenceMs } from "../sources/loki/collector.ts";
import { connectPrometheus } from "../sources/prometheus/client.ts";
import { nodeQueries, podMetrics, type TrafficQuery, trafficQueries } from "../sources/prometheus/presets.ts";
import { selector } from "../sources/prometheus/selectors.ts";
import { connectJaeger } from "../sources/traces/jaeger.ts";
import { connectTempo } from "../sources/traces/tempo.ts";
import { attempt, type CheckResult, off, ok, together, warning } from "./result.ts";
import { checkJoin } from "./series-join.ts";
import { checkTraces } from "./traces.ts";

const fixFor = (name: string): string =>
  `Check ${name.toUpperCase()}_URL and ${name.toUpperCase()}_TOKEN, or ${name} in ongrid.yaml: see docs/metrics.md.`;

export function checkTelemetry(config: Config, cluster: Partial<ClusterSettings>): Promise<CheckResult[]> {
  return attempt("ongrid.yaml", "Correct that section: see docs/metrics.md.", async () => {
    const { prometheus, loki, jaeger, tempo } = telemetrySettings(config, cluster.name ?? "");
    return together([
      prometheus
        ? attempt("Prometheus", fixFor("prometheus"), (signal) => checkSeries(prometheus, cluster, signal))
        : [off("Prometheus", "Set PROMETHEUS_URL to find slow services and follow calls: see docs/metrics.md.")],
      loki
        ? attempt("Loki", fixFor("loki"), (signal) => checkLabels(loki, signal))
        : [off("Loki", "Set LOKI_URL to read kernel logs without SSH: see docs/metrics.md.")],
      jaeger
        ? attempt("Jaeger", fixFor("jaeger"), (signal) => checkTraces(connectJaeger(jaeger), jaeger, signal))
        : tempo
          ? attempt("Tempo", fixFor("tempo"), (signal) => checkTraces(connectTempo(tempo), tempo, signal))
          : [off("Traces", "Set JAEGER_URL or TEMPO_URL to find where an error starts: see docs/traces.md.")],
    ]);
  });
}

/** Runs the queries that an RCA would, for any namespace and any node. */
async function checkSeries(
  settings: PrometheusSettings,
  cluster: Partial<ClusterSettings>,
  signal: AbortSignal,
): Promise<CheckResult[]> {
  const client = connectPrometheus(settings);
  // VictoriaMetrics gives no sample of the last 30 seconds, unless an earlier one can stand in.
  const now = { from: Date.now() - 40_000, to: Date.now() };
  await client.range("vector(1)", now, signal);

  async function check(what: string, queries: TrafficQuery[], fix: string): Promise<CheckResult[]> {
    const absent = new Set(queries.map(({ name }) => name));
    for (const { name, query } of queries) {
      if (!absent.has(name)) continue;
      const anywhere = query.replace(/\$namespaces|\$nodes/g, ".+");
      const counted = `count(${anywhere.replaceAll("$interval", `${4 * settings.scrapeSeconds}s`)}\n)`;
      try {
        if ((await client.range(counted, now, signal)).series.length > 0) absent.delete(name);
      } catch (cause) {
        const text = `${(cause as Error).message} (the query for ${name})`;
        if (!text.includes("no answer within")) throw new Error(text, { cause });
        return [
          warning(text, "An RCA asks about fewer namespaces. If it times out too, raise prometheus.timeoutSeconds."),
        ];
      }
    }
    if (queries.length === 0) return [];
    return [
      absent.size === 0 ? ok(`Prometheus has ${what}`) : warning(`Prometheus has no ${[...absent].join(", ")}`, fix),
    ];
  }

  const raw = Object.values(podMetrics)
    .flat()
    .map((name) => ({
      name,
      query: name + selector(settings.labels, 'pod!=""', 'container!~"POD|"'),
    }));
  const labels = Object.keys(settings.labels).length > 0 ? " Check prometheus.labels too." : "";
  return together([
    check("the pods' series", raw, `Scrape cAdvisor (container_…) and kube-state-metrics (kube_…).${labels}`),
    check(
      "traffic series",
      trafficQueries(settings),
      `Scrape a mesh, an ingress controller or OpenTelemetry's series, or give your own PromQL as prometheus.queries.${labels}`,
    ),
    check(
      "the nodes' series",
      Object.entries(nodeQueries(settings)).map(([name, query]) => ({ name, query })),
      `Scrape the node exporter.${labels}`,
    ),
    checkJoin(client, settings, cluster, signal),
  ]);
}

async function checkLabels(settings: LokiSettings, signal: AbortSignal): Promise<CheckResult> {
  const client = connectLoki(settings);
  const { labels, kernelLabels, nodeLabel } = settings;
  const kernel = selector({ ...labels, ...kernelLabels });
  const lately = { from: Date.now() - longestSilenceMs, to: Date.now() };
  const [line] = (await client.range(kernel, lately, signal, { limit: 1, keep: "newest" })).lines;
  if (!line) {
    const fix = "Ship the nodes' journal to Loki, and set loki.kernelLabels to the labels of the kernel's stream.";
    return warning(`Loki has no line of the last day under ${kernel}`, fix);
  }
  if (line.labels[nodeLabel]) return ok(`Loki has kernel lines under ${kernel}, by ${nodeLabel}`);
  const fix = `Set loki.nodeLabel to the one that holds the Node's name. They have: ${Object.keys(line.labels).join(", ")}.`;
  return warning(`Loki's kernel lines have no label ${nodeLabel}`, fix);
}
