import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { canonicalJson, canonicalRecord, hasContent, seal } from "../../src/evidence/record.ts";
import { withCollectors } from "../../src/graph/source.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { contextFor } from "../../src/rca/collect/investigate.ts";
import { extend } from "../../src/rca/context.ts";
import { parseContext, serialiseContext } from "../../src/rca/context-file.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { ago, deployment, logOf, looping, node, object, pod, recorded, service } from "../rca/cluster.ts";
import { hour, signal } from "../sources/reading.ts";
import {
  latency,
  level,
  minute,
  names,
  now,
  ofNode,
  podUid,
  recordShop,
  series,
  step,
  told,
  withCalm,
} from "./shop.ts";
import { serve, telemetryOf } from "./stand-in.ts";

const containers = names.flatMap((name) => {
  const labels = { namespace: "shop", pod: `${name}-0`, container: "app", id: `/kubepods/pod${podUid(name)}/a` };
  return ["container_cpu_usage_seconds_total", "container_memory_working_set_bytes"].map((metric) =>
    series(metric, labels, level(1)),
  );
});

const whose = ({ records }, metric: string) =>
  records
    .filter(hasContent("series"))
    .flatMap(({ content: { name, labels } }) => (name.includes(metric) ? (labels.pod ?? labels.node) : []))
    .sort();

async function read(question: object, changed = [], logs = {}) {
  const source = await openRecording(recordShop([...withCalm(changed), ...containers], { logs }), "key");
  const context = await contextFor(source, { sinceMs: hour, ...question }, { signal });
  const [cpu, nodes, memory] = ["container_cpu", "node:cpu", "container_memory"].map((one) => whose(context, one));
  const alerts = context.records.filter(hasContent("alert")).map(({ content }) => content.name);
  return { cpu, nodes, memory, alerts };
}

const shiftSeconds = (Date.parse(ago(0)) - now) / 1000;
function metricsFile(all: ReturnType<typeof series>[]) {
  const result = all.map(({ metric, values }) => ({
    metric,
    values: values.map(([at, one]) => [at + shiftSeconds, one]),
  }));
  return { "metrics.json": JSON.stringify({ data: { resultType: "matrix", result } }) };
}
const contextOf = (cluster: object, question = {}) =>
  recorded(cluster, (source) => contextFor(source, { sinceMs: hour, ...question }, { signal }));

const allPods = names.map((name) => `${name}-0`).sort();
const everything = { cpu: allPods, nodes: ["n1", "n2", "n3"], memory: allPods };

test("where nothing is slow, CPU and node series are read only of what is asked about", async () => {
  expect(await read({ target: "web" })).toMatchObject({ cpu: ["web-0"], nodes: ["n1"], memory: allPods });
  expect(await read({ target: "node/n2" })).toMatchObject({ nodes: ["n2"] });
  expect(await read({})).toMatchObject({ cpu: [], nodes: [], memory: allPods });
  expect(await read({ everySeries: true })).toMatchObject(everything);
});

test("a slowdown too slight to report has them all read, whether series or logs show it", async () => {
  expect(await read({ target: "web" }, latency("pay", step(0.02, 0.045)))).toMatchObject(everything);
  const served = Array.from({ length: 3600 }, (_, second) => {
    const at = new Date(now - hour + second * 1000).toISOString();
    return `${at} INFO GET /orders 200 took ${second * 1000 > hour - 10 * minute ? 3000 : 20} ms\n`;
  });
  expect(await read({}, [], { pay: served.join("") })).toMatchObject(everything);
});

test("an alert that names nothing in the cluster is kept only for one who asks what is firing", async () => {
  const labels = { alertname: "QueueLong", alertstate: "firing", namespace: "shop", service: "elsewhere" };
  const firing = [series("ALERTS", labels, level(1))];
  expect((await read({}, firing)).alerts).toEqual([]);
  expect((await read({ everyAlert: true }, firing)).alerts).toEqual(["QueueLong"]);
});

test("one who asks what is firing in a large cluster waits for no workload, and it is not called healthy", async () => {
  const labels = { alertname: "Restarts", alertstate: "firing", namespace: "shop", pod: "api-rev1-0" };
  const objects = [deployment("api", { state: looping(1, "Error") }), deployment("big", { replicas: 2100 })];
  const ask = (firing) => contextOf({ objects, files: metricsFile(firing) }, { everyAlert: true });
  const { records } = await ask([series("ALERTS", labels, level(1))]);
  expect(records.filter(hasContent("alert")).map(({ content }) => content.name)).toEqual(["Restarts"]);
  expect(records.filter(({ content }) => content.object?.kind === "Pod")).toEqual([]);
  expect(analyse(await ask([]), catalogue).verdict).toBe("inconclusive");
});

test("one who asks what is firing is told of a namespace that has no workload", async () => {
  const asked = [];
  const prometheus = {
    async alerts(namespaces) {
      asked.push(...namespaces);
      return { records: [], coverage: [] };
    },
  };
  await recorded({ objects: [object("Namespace", "volumes"), deployment("api")] }, (source) =>
    contextFor(withCollectors(source, [prometheus]), { sinceMs: hour, everyAlert: true }, { signal }),
  );
  expect(asked.sort()).toEqual(["shop", "volumes"]);
});

test.each([
  ["its Deployment", { everyAlert: true }, [0, 1, 2]],
  ["its Deployment", { alerts: ["Login"] }, [0, 1, 2]],
  ["an older ReplicaSet alone", { everyAlert: true }, [1]],
  ["a pod alone", { everyAlert: true }, [2]],
])(
  "in a cluster too large to take whole, an alert does not quote the secret of %s: %o",
  async (_, question, holders) => {
    const container = { env: [{ name: "DB_PASSWORD", value: "correcthorsebattery" }] };
    const holding = deployment("orders", { container });
    const orders = deployment("orders").map((one, index) =>
      holders.includes(index) ? { ...one, spec: holding[index].spec } : one,
    );
    const summary = "login with correcthorsebattery rejected";
    const firing = [{ name: "Login", labels: { namespace: "shop" }, summary, since: 0 }];
    const objects = [orders, deployment("big", { replicas: 2100, namespace: "other" })];
    const { records } = await contextOf({ objects }, { ...question, firing });
    expect(records.filter(hasContent("alert")).map(({ content }) => content.summary)).toEqual([
      "login with [redacted] rejected",
    ]);
  },
);

test("two series of one peer do not show which of two Nodes loses packets", async () => {
  const verdictWith = async (peers: string[]) => {
    const files = metricsFile([
      ...["a", "b"].flatMap((name) => latency(name, step(0.02, 0.9), level(0.02))),
      ofNode("tcp_retransmits:rate", "node-1", step(0.1, 20)),
      ofNode("cpu:ratio", "node-1", level(0.3)),
      ...peers.map((peer, index) => ofNode("tcp_retransmits:rate", peer, level(0.1 + index / 100))),
    ]);
    const objects = [...new Set(["node-1", ...peers])].map((name) => node(name));
    const context = await contextOf({ objects: [...objects, deployment("a"), deployment("b")], files });
    return told(analyse(context, catalogue).findings)[0];
  };
  expect(await verdictWith(["node-2", "node-3"])).toBe("confirmed node.packet-loss node-1");
  expect(await verdictWith(["node-2", "node-2"])).toBe("suspected node.packet-loss node-1");
});

test("a slowdown has the CPU of every namespace's pods and of their Nodes read, and every Node's retransmits", async () => {
  const hosts = Array.from({ length: 120 }, (_, index) => `node-${index}`);
  const placed = (name: string, namespace: string, nodeName: string) =>
    deployment(name, { namespace, spec: { nodeName } });
  const workloads = [placed("api", "shop", "node-1"), placed("batch", "jobs", "node-2")];
  const files = metricsFile([
    ...latency("api", step(0.02, 0.9)),
    ...hosts.flatMap((host) => ["tcp_retransmits:rate", "cpu:ratio"].map((name) => ofNode(name, host, level(0.1)))),
    ...workloads.map(({ pod: { metadata } }) =>
      series("container_cpu_usage_seconds_total", { namespace: metadata.namespace, pod: metadata.name }, level(1)),
    ),
  ]);
  const context = await contextOf({ objects: [...hosts.map((host) => node(host)), ...workloads], files });
  expect(whose(context, "container_cpu")).toEqual(["api-rev1-0", "batch-rev1-0"]);
  expect(whose(context, "node:cpu")).toEqual(["node-1", "node-2"]);
  expect(whose(context, "node:tcp")).toEqual(hosts.sort());
});

test("in a cluster too large to take whole, a namespace that only a suspect leads to is screened too", async () => {
  const ownerReferences = [
    { apiVersion: "apps/v1", kind: "ReplicaSet", name: "mail", uid: "unread", controller: true },
  ];
  const worker = pod("mail-0", { metadata: { ownerReferences }, state: looping(1, "Error") });
  const objects = [object("Namespace", "shop"), worker, deployment("big", { replicas: 2100, namespace: "other" })];
  const { records } = await contextOf({ objects, files: metricsFile(latency("mail", step(0.02, 0.9))) });
  expect(records.filter(hasContent("series")).map(({ content }) => content.labels.service)).toContain("mail");
});

test("queries about Nodes with long addresses are split to fit a server's limit, and leave none out", async () => {
  const nodes = Array.from({ length: 50 }, (_, index) => {
    const one = node(`n${index}`);
    const address = `n${index}.${"a-long-zone.".repeat(12)}internal`;
    return { ...one, status: { addresses: [{ type: "InternalDNS", address }] } };
  });
  const queries = [];
  const { url } = await serve(async (request, response) => {
    const query = new URLSearchParams(await text(request)).get("query");
    queries.push(query);
    const asked = nodes.map(({ metadata }) => metadata.name).filter((name) => query.includes(`${name}|`));
    const result = asked.map((name) => series("", { node: name }, level(1)));
    response.end(JSON.stringify({ data: { resultType: "matrix", result } }));
  });
  const [collector] = telemetryOf({ prometheus: { url } }).collectors;
  const { records } = await collector.nodeSeries("node:cpu:ratio", nodes, { from: now - hour, to: now }, signal);
  expect(records.map(({ uid }) => uid)).toEqual(nodes.map(({ metadata }) => metadata.uid));
  expect(queries.map(({ length }) => length <= 16_000)).toEqual([true, true]);
});

test("a series is written as any other record is, whatever its labels hold", async () => {
  const labels = { 10: '"points":[]', 9: "$&", points: "[]", '"points': "é" };
  const content = {
    type: "series",
    name: '"points":[]',
    labels,
    points: [
      [1, 1e-7],
      [2, 0.1],
    ],
  };
  const record = seal({ source: "prometheus", cluster: "test", from: 1, to: 2, content });
  expect(canonicalRecord(record)).toBe(canonicalJson(record));
  const context = await contextOf({ objects: [deployment("api")], files: metricsFile(latency("api", level(1))) });
  const grown = await extend(context, { records: [record], coverage: [] }, context.rules);
  expect(JSON.stringify(parseContext(serialiseContext(grown)).records)).toBe(JSON.stringify(grown.records));
});

test.each([
  ["its namespace", {}, 1],
  ["the workload that logs it", { target: "proxy" }, 1],
  ["a cluster too large to take whole", {}, 2100],
])("a log that quotes a neighbour's secret is masked in a question about %s", async (_, question, replicas) => {
  const proxy = deployment("proxy", { state: looping(1, "Error") });
  const orders = deployment("orders", { container: { env: [{ name: "DB_PASSWORD", value: "correcthorsebattery" }] } });
  const settings = object("ConfigMap", "stock", { data: { DB_PASSWORD: "staplecorrecthorse" } });
  const stock = deployment("stock", { container: { envFrom: [{ configMapRef: { name: "stock" } }] } });
  const weak = deployment("weak", { container: { env: [{ name: "DB_PASSWORD", value: "payments" }] } });
  const objects = [
    proxy,
    orders,
    settings,
    stock,
    weak,
    service("payments"),
    deployment("big", { replicas, namespace: "other" }),
  ];
  const files = logOf(
    proxy.pod,
    "ERROR rejected login orders with correcthorsebattery or staplecorrecthorse from payments",
  );
  const text = JSON.stringify(await contextOf({ objects, files }, question));
  expect(text).toContain("rejected login orders with [redacted] or [redacted] from payments");
  expect(text).not.toContain("correcthorse");
});

test("in a cluster too large to take whole, failures that only a caller in another namespace measures are kept", async () => {
  const call = { namespace: "shop", client: "api", server: "db", server_namespace: "data" };
  const files = metricsFile([
    series("call:errors:ratio", call, step(0, 0.6, 35)),
    series("call:requests:rate", call, level(10)),
  ]);
  const objects = [
    deployment("api"),
    deployment("db", { namespace: "data" }),
    deployment("big", { replicas: 2100, namespace: "other" }),
  ];
  expect(told(analyse(await contextOf({ objects, files }), catalogue).findings)).toEqual([
    "suspected application.error db",
  ]);
});
