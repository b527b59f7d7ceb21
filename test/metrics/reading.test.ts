import { expect, test } from "vitest";
import { hasContent } from "../../src/evidence/record.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { contextFor } from "../../src/rca/collect/investigate.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { ago, deployment, logOf, looping, node, object, recorded, service } from "../rca/cluster.ts";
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

const containers = names.flatMap((name) => {
  const labels = { namespace: "shop", pod: `${name}-0`, container: "app", id: `/kubepods/pod${podUid(name)}/a` };
  return ["container_cpu_usage_seconds_total", "container_memory_working_set_bytes"].map((metric) =>
    series(metric, labels, level(1)),
  );
});

async function read(question: object, changed = [], logs = {}) {
  const source = await openRecording(recordShop([...withCalm(changed), ...containers], { logs }), "key");
  const context = await contextFor(source, { sinceMs: hour, ...question }, { signal });
  const whose = (metric: string) =>
    context.records
      .filter(hasContent("series"))
      .flatMap(({ content: { name, labels } }) => (name.includes(metric) ? (labels.pod ?? labels.node) : []))
      .sort();
  const alerts = context.records.filter(hasContent("alert")).map(({ content }) => content.name);
  return { cpu: whose("container_cpu"), nodes: whose("node:cpu"), memory: whose("container_memory"), alerts };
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

test("every Node of a large cluster is read for comparison, and a slow service's caller in another namespace", async () => {
  const hosts = Array.from({ length: 120 }, (_, index) => `node-${index}`);
  const batch = deployment("batch", { namespace: "jobs" });
  const result = [
    ...latency("api", step(0.02, 0.9)),
    ...hosts.map((host) => ofNode("tcp_retransmits:rate", host, level(1))),
    series("container_cpu_usage_seconds_total", { namespace: "jobs", pod: batch.pod.metadata.name }, level(1)),
  ];
  const files = metricsFile(result);
  const { records } = await contextOf({
    objects: [...hosts.map((host) => node(host)), deployment("api"), batch],
    files,
  });
  const read = records
    .filter(hasContent("series"))
    .flatMap(({ content: { labels } }) => labels.node ?? labels.pod ?? []);
  expect(read.sort()).toEqual([batch.pod.metadata.name, ...hosts].sort());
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
