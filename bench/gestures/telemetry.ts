import { groupBy } from "../../src/evidence/group-by.ts";
import type { KubeObject, Pod } from "../../src/kubernetes/objects.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { listPages } from "../../src/sources/kubernetes/list.ts";
import { startJaeger, startPrometheusOn } from "../../test/application/servers.ts";
import { exposition, nodeExporter, sample, sampled } from "../../test/metrics/exporter.ts";
import { serveLoki } from "../../test/metrics/stand-in.ts";
import type { Setting } from "./sizes.ts";

const SCRAPE_SECONDS = 240;
/** Samples and spans reach past now, so that they outlast a run. */
const MINUTES_AHEAD = 20;
const TRACES_A_NAMESPACE = 60 + MINUTES_AHEAD;

/** Its first three services have been slow for half an hour. */
const SLOW = "team-3";

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

interface Inventory {
  pods: Pod[];
  nodes: string[];
  /** Each namespace's services, in the order in which they call each other. */
  chains: { namespace: string; services: string[] }[];
}

async function inventoryOf(kubeconfig: string): Promise<Inventory> {
  const client = await connectCluster({ env: { KUBECONFIG: kubeconfig } });
  const all: KubeObject[] = [];
  for await (const page of listPages(client, { kind: "Pod" }, AbortSignal.timeout(60_000))) all.push(...page.objects);
  const pods = all.filter((one) => one.kind === "Pod").filter(({ metadata }) => metadata.labels?.app);
  const chains = [...groupBy(pods, ({ metadata }) => metadata.namespace ?? "")].map(([namespace, own]) => ({
    namespace,
    services: [...new Set(own.flatMap(({ metadata }) => metadata.labels?.app ?? []))].sort(
      new Intl.Collator("en", { numeric: true }).compare,
    ),
  }));
  return { pods, nodes: [...new Set(pods.flatMap(({ spec }) => spec.nodeName ?? []))], chains };
}

/** Every pod, service and Node, and a host to ten pods. */
function series({ pods, nodes, chains }: Inventory, instrumentation: string): Iterable<string> {
  const hosts = [...new Set([...nodes, ...range(pods.length / 10).map((host) => `node-${host}`)])];
  const exposed = (seconds: number): string[] => [
    ...pods.flatMap(({ metadata: { namespace = "", name } }, index) => {
      const labels = { namespace, pod: name, container: "app" };
      return [
        sample("container_cpu_usage_seconds_total", labels, seconds / 20),
        sample("container_memory_working_set_bytes", labels, 1e8 + ((index * 7919 + seconds * 104_729) % 1e7)),
        sample("kube_pod_container_status_restarts_total", labels, 0),
      ];
    }),
    ...chains.flatMap(({ namespace, services }) =>
      services.flatMap((server, index) => {
        const slow = namespace === SLOW && index <= 2 ? 10 * Math.max(0, seconds - 60 * 50) : 0;
        const tally = { total: 10 * seconds, failed: 0, slowForClient: slow, slowForServer: slow };
        return exposition[instrumentation]({ namespace, client: services[index - 1] ?? "gateway", server, ...tally });
      }),
    ),
    ...hosts.flatMap((host) =>
      nodeExporter({ instance: `${host}:9100`, busy: host === "node-3" ? 0.9 : 0.1, full: 0.4 }, seconds),
    ),
  ];
  return sampled(exposed, { to: Date.now() + MINUTES_AHEAD * 60_000, minutes: 100, step: SCRAPE_SECONDS });
}

/** In Zipkin's JSON: a request a minute, which goes down the whole chain of a namespace's workloads. */
function spans({ namespace, services }: Inventory["chains"][number], chain: number): object[] {
  const id = (number: number): string => number.toString(16).padStart(16, "0");
  const depth = services.length;
  return range(TRACES_A_NAMESPACE).flatMap((request) =>
    range(2 * depth - 1).map((step) => ({
      traceId: id(1 + chain * TRACES_A_NAMESPACE + request),
      id: id(step + 1),
      parentId: step > 0 ? id(step) : undefined,
      name: `GET /orders/${["list", "show", "search"][request % 3]}`,
      kind: step % 2 ? "CLIENT" : "SERVER",
      timestamp: (Date.now() - (request + 1 - MINUTES_AHEAD) * 60_000 + step) * 1000,
      duration: (4 * depth - 2 * step) * 1000,
      localEndpoint: { serviceName: services[Math.floor(step / 2)] },
      tags: { "k8s.namespace.name": namespace, "http.response.status_code": "200" },
    })),
  );
}

/**
 * With the word `telemetry`: a real Prometheus and Jaeger, and a stand-in for Loki, with data for the cluster. Gives
 * their settings. Another word may name the instrumentation, as `istio` does.
 */
export async function startTelemetry(words: string[], setting: Setting): Promise<object> {
  if (!words.includes("telemetry")) return {};
  const { size, kubeconfig, folder, defer } = setting;
  const inventory = await inventoryOf(kubeconfig);
  const instrumentation = words.find((word) => word in exposition) ?? "sdk-scraped";
  const prometheus = await startPrometheusOn(series(inventory, instrumentation), folder, defer);
  const jaeger = await startJaeger("127.0.0.1", defer);
  for (const [index, chain] of inventory.chains.entries()) {
    const headers = { "content-type": "application/json" };
    const sent = await fetch(jaeger.zipkin, { method: "POST", headers, body: JSON.stringify(spans(chain, index)) });
    if (!sent.ok) throw new Error(`Jaeger refused the spans: ${await sent.text()}`);
    // Jaeger drops what overflows its queue, and this lets that drain.
    await fetch(`${jaeger.url}/api/traces?service=${chain.services[0]}`).then((answer) => answer.arrayBuffer());
  }
  const labels = { app: "gateway" };
  const lines = range(500).map((index) => ({
    labels,
    nanoseconds: BigInt(Date.now() - 600_000 + index) * 1_000_000n,
    line: JSON.stringify({ level: "error", orders: range(size.pods / 20).map((id) => ({ id, state: "not paid" })) }),
  }));
  const kernel = inventory.nodes.map((node) => ({
    labels: { transport: "kernel", node },
    nanoseconds: BigInt(Date.now() - 7_200_000) * 1_000_000n,
    line: "eth0: renamed from veth1",
  }));
  const loki = await serveLoki([...lines, ...kernel], defer);
  return {
    prometheus: { url: prometheus, scrapeSeconds: SCRAPE_SECONDS },
    // Release 0.1.0 knows no such section.
    jaeger: words.includes("untraced") ? undefined : { url: jaeger.url },
    loki: { url: loki.url },
  };
}
