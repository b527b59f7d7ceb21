import { startJaeger, startPrometheusOn } from "../../test/application/servers.ts";
import { exposition, nodeExporter, sample, sampled } from "../../test/metrics/exporter.ts";
import { serveLoki } from "../../test/metrics/stand-in.ts";
import { nameOf, namespaceOf, PODS, pod } from "../history/cluster.ts";
import type { Setting } from "./sizes.ts";

const SCRAPE_SECONDS = 240;
const TRACES_A_NAMESPACE = 60;

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

/** Every pod, every service, and a host to ten pods. The samples reach past now, so that they outlast a run. */
function series(pods: number): Iterable<string> {
  const metadata = range(pods).map((index) => pod(index).metadata);
  const exposed = (seconds: number): string[] => [
    ...metadata.flatMap(({ namespace = "", name }, index) => {
      const labels = { namespace, pod: name, container: "app" };
      return [
        sample("container_cpu_usage_seconds_total", labels, seconds / 20),
        sample("container_memory_working_set_bytes", labels, 1e8 + ((index * 7919 + seconds * 104_729) % 1e7)),
        sample("kube_pod_container_status_restarts_total", labels, 0),
      ];
    }),
    ...range(pods / PODS.workload).flatMap((one) => {
      const tally = { total: 10 * seconds, failed: 0, slowForClient: 0, slowForServer: 0 };
      return exposition["sdk-scraped"]({ namespace: namespaceOf(one), client: "", server: nameOf(one), ...tally });
    }),
    ...range(pods / 10).flatMap((host) =>
      nodeExporter({ instance: `node-${host}:9100`, busy: host === 3 ? 0.9 : 0.1, full: 0.4 }, seconds),
    ),
  ];
  return sampled(exposed, { to: Date.now() + 20 * 60_000, minutes: 100, step: SCRAPE_SECONDS });
}

/** In Zipkin's JSON: a request a minute, which goes down the whole chain of a namespace's workloads. */
function spans(first: number): object[] {
  const id = (number: number): string => number.toString(16).padStart(16, "0");
  const depth = PODS.namespace / PODS.workload;
  return range(TRACES_A_NAMESPACE).flatMap((request) =>
    range(2 * depth - 1).map((step) => {
      const workload = first + Math.floor(step / 2);
      return {
        traceId: id(1 + first * TRACES_A_NAMESPACE + request),
        id: id(step + 1),
        parentId: step > 0 ? id(step) : undefined,
        name: `GET /orders/${["list", "show", "search"][request % 3]}`,
        kind: step % 2 ? "CLIENT" : "SERVER",
        timestamp: (Date.now() - (request + 1) * 60_000 + step) * 1000,
        duration: (4 * depth - 2 * step) * 1000,
        localEndpoint: { serviceName: nameOf(workload) },
        tags: { "k8s.namespace.name": namespaceOf(workload), "http.response.status_code": "200" },
      };
    }),
  );
}

/** A real Prometheus and Jaeger, and a stand-in for Loki, with data for the cluster. Gives their settings. */
export async function startTelemetry({ size: { pods }, folder, defer }: Setting): Promise<object> {
  const prometheus = await startPrometheusOn(series(pods), folder, defer);
  const jaeger = await startJaeger("127.0.0.1", defer);
  for (let first = 0; first < pods / PODS.workload; first += PODS.namespace / PODS.workload) {
    const headers = { "content-type": "application/json" };
    const sent = await fetch(jaeger.zipkin, { method: "POST", headers, body: JSON.stringify(spans(first)) });
    if (!sent.ok) throw new Error(`Jaeger refused the spans: ${await sent.text()}`);
    // Jaeger drops what overflows its queue, and this lets that drain.
    await fetch(`${jaeger.url}/api/traces?service=${nameOf(first)}`).then((answer) => answer.arrayBuffer());
  }
  const labels = { app: "gateway" };
  const lines = range(500).map((index) => ({
    labels,
    nanoseconds: BigInt(Date.now() - 600_000 + index) * 1_000_000n,
    line: JSON.stringify({ level: "error", orders: range(pods / 20).map((id) => ({ id, state: "not paid" })) }),
  }));
  const loki = await serveLoki(lines, defer);
  return {
    prometheus: { url: prometheus, scrapeSeconds: SCRAPE_SECONDS },
    jaeger: { url: jaeger.url },
    loki: { url: loki.url },
  };
}
