import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { fileSchema } from "../../src/config/config.ts";
import { readEnvironment } from "../../src/config/environment.ts";
import { checkTelemetry } from "../../src/doctor/telemetry.ts";
import { hasContent } from "../../src/evidence/record.ts";
import type { Pod } from "../../src/kubernetes/objects.ts";
import { startServer } from "../application/servers.ts";
import { required, temporaryFolder } from "../database/fixture.ts";
import { closedPort } from "../hosts/sshd.ts";
import { kubectl, newNamespace, podSpec } from "../sources/cluster.ts";
import { hour, signal } from "../sources/reading.ts";
import { exposition, sample } from "./exporter.ts";
import { calls, investigateShop, names, placement, podUid, told } from "./shop.ts";
import { serve, telemetryOf } from "./stand-in.ts";

const patiently = { timeout: 120_000, interval: 500 };
const lately = (ms: number) => ({ from: Date.now() - ms, to: Date.now() });
const password = "pä:ss w/rd";
const passwordHash = "$2b$04$NnwpDYpHPSXFMKEP5D83V.26MR3B4pKESiYma3oLNy3fQqUmX.f3G";

function scraping(exporter?: string) {
  const job = exporter && {
    job_name: "shop",
    honor_labels: true,
    static_configs: [{ targets: [new URL(exporter).host] }],
  };
  return { global: { scrape_interval: "1s" }, scrape_configs: job ? [job] : [] };
}

/** The same with VictoriaMetrics, whose chart drops the labels `id` and `name`. */
async function startVictoriaMetrics({ exporter, history = [] }: { exporter?: string; history?: string[] }) {
  const folder = await temporaryFolder();
  writeFileSync(join(folder, "scrapes.yml"), JSON.stringify(scraping(exporter)));
  const address = `127.0.0.1:${await closedPort()}`;
  const flags = [
    `-httpListenAddr=${address}`,
    `-storageDataPath=${folder}/data`,
    `-promscrape.config=${folder}/scrapes.yml`,
  ];
  const url = await startServer("victoria-metrics", [...flags, "-search.latencyOffset=2s"], `http://${address}/health`);
  const body = history.map((line) => `${line.replace(/,id="[^"]*"/, "")}000\n`).join("");
  await fetch(`${url}/api/v1/import/prometheus`, { method: "POST", body });
  await fetch(`${url}/internal/force_flush`);
  return { settings: { url } };
}

const servers = { Prometheus: startPrometheus, VictoriaMetrics: startVictoriaMetrics };
const forms = Object.keys(exposition);

/** A real Prometheus behind basic authentication, which scrapes `exporter` and has `history` (OpenMetrics lines) in store. */
async function startPrometheus({ exporter, history }: { exporter?: string; history?: string[] } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "ongrid-prometheus-"));
  writeFileSync(join(cwd, "prometheus.yml"), JSON.stringify(scraping(exporter)));
  writeFileSync(join(cwd, "web.yml"), JSON.stringify({ basic_auth_users: { ongrid: passwordHash } }));
  writeFileSync(join(cwd, "password"), `${password}\n`);
  if (history) {
    writeFileSync(join(cwd, "history"), [...history, "# EOF\n"].join("\n"));
    execFileSync("promtool", ["tsdb", "create-blocks-from", "openmetrics", "history", "data"], { cwd });
  }
  const address = `127.0.0.1:${await closedPort()}`;
  const flags = [
    "--config.file=prometheus.yml",
    "--web.config.file=web.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=${address}`,
  ];
  const server = spawn("prometheus", flags, { cwd, stdio: "ignore" });
  await once(server, "spawn");
  const exited = once(server, "exit");
  onTestFinished(async () => {
    server.kill();
    await exited;
    rmSync(cwd, { recursive: true });
  });
  const settings = { url: `http://${address}`, username: "ongrid", passwordFile: join(cwd, "password") };
  const { prometheus } = telemetryOf({ prometheus: settings });
  await expect.poll(() => prometheus?.range("1", lately(0), signal), patiently).toBeDefined();
  return { settings, prometheus, address };
}

test("answers, refusals and limits", async () => {
  const { prometheus, address } = await startPrometheus();
  const valuesOf = async (query: string, ms: number) =>
    (await prometheus?.range(query, lately(ms), signal))?.series[0]?.points.map(([, value]) => value);
  expect(await Promise.all(["0/0", "1/0", "-1/0", "1e-9"].map((query) => valuesOf(query, 0)))).toEqual([
    [Number.NaN],
    [Infinity],
    [-Infinity],
    [1e-9],
  ]);
  expect(await valuesOf("1", 30 * 24 * hour)).toHaveLength(121);
  expect(await prometheus?.range("absent_metric", lately(hour), signal)).toEqual({ series: [], warnings: [] });
  await expect(valuesOf("rate(", hour)).rejects.toThrow(/^Prometheus: 400 Bad Request: .*parse error/);

  const three = [1, 2, 3].map((n) => `label_replace(vector(1), "n", "${n}", "", "")`).join(" or ");
  expect(await prometheus?.range(three, lately(0), signal, 2)).toMatchObject({
    series: [{}, {}],
    warnings: ["only the first 2 series were kept"],
  });

  const askAt = (url: string) => telemetryOf({}, { PROMETHEUS_URL: url }).prometheus?.range("1", lately(0), signal);
  expect((await askAt(`http://ongrid:${encodeURIComponent(password)}@${address}`))?.series).toHaveLength(1);
  await expect(askAt(`http://${address}`)).rejects.toThrow("401 Unauthorized");
  await expect(askAt(`http://127.0.0.1:${await closedPort()}`)).rejects.toThrow("Prometheus: ECONNREFUSED");
});

test.each(Object.keys(servers))("in %s, each preset and the user's own PromQL give the same series", async (server) => {
  const began = Date.now();
  const exporter = await serve((_, response) => {
    const total = (Date.now() - began) / 10;
    const lines = forms.flatMap((namespace) => [
      ...exposition[namespace]({
        namespace,
        client: "web",
        server: "cart",
        total,
        failed: total / 4,
        slowForClient: total,
        slowForServer: 0,
      }),
      ...exposition[namespace]({
        namespace,
        client: "web",
        server: "ads",
        total,
        failed: 0,
        slowForClient: 0,
        slowForServer: 0,
      }),
    ]);
    response
      .setHeader("content-type", "text/plain; version=0.0.4")
      .end([...lines, `${sample("hits_total", { team: "own", app: "cart" }, total)}\n`].join("\n"));
  });
  const { settings } = await servers[server]({ exporter: exporter.url });

  async function latest(namespace: string, more: object = {}) {
    const [collector] = telemetryOf({ prometheus: { ...settings, scrapeSeconds: 2, ...more } }).collectors;
    const { records = [] } =
      (await collector?.traffic?.([namespace], lately(5000), signal, { names: ["cart", "ads"] })) ?? {};
    const entries = records
      .filter(hasContent("series"))
      .map(({ content: { name, labels, points } }) => [
        [name, labels.client, labels.server ?? labels.service, labels.quantile].filter(Boolean).join(" "),
        points.at(-1)?.[1],
      ]);
    return Object.fromEntries(entries);
  }

  const ofServices = {
    "service:requests:rate cart": expect.closeTo(100, -1),
    "service:errors:ratio cart": expect.closeTo(0.25),
    "service:errors:ratio ads": 0,
    "service:latency:seconds cart 0.5": expect.closeTo(0.03, 3),
    "service:latency:seconds cart 0.9": expect.closeTo(0.046, 3),
    "service:latency:seconds cart 0.99": expect.closeTo(0.0496, 3),
  };
  const ofCalls = {
    "call:requests:rate web cart": expect.closeTo(100, -1),
    "call:errors:ratio web cart": expect.closeTo(0.25),
    "call:latency:seconds web cart 0.5": expect.closeTo(0.75, 3),
  };
  for (const form of forms) {
    const timesCalls = /^istio$|graph$/.test(form);
    await expect.poll(() => latest(form), patiently).toMatchObject({ ...ofServices, ...(timesCalls && ofCalls) });
  }
  expect(await latest("istio-ambient")).toHaveProperty(["call:errors:ratio web cart"]);
  // Neither the controller, nor a namespace whose name begins alike, is taken for a service.
  for (const form of ["nginx", "traefik"])
    expect(Object.keys(await latest(form)).join()).not.toMatch(/controller|monitored/);
  expect(await latest("span-metrics")).not.toHaveProperty(["service:requests:rate web"]);
  expect(await latest("istio", { labels: { job: "another cluster's" } })).toEqual({});

  const own =
    'label_replace(label_replace(rate(hits_total{team=~"$namespaces"}[$interval]), "namespace", "$1", "team", "(.*)"), "service", "$1", "app", "(.*)")';
  await expect
    .poll(() => latest("own", { queries: { "service:requests:rate": own } }), patiently)
    .toEqual({ "service:requests:rate cart": expect.closeTo(100, -1) });
});

test("in VictoriaMetrics, the queries about hundreds of namespaces are short enough", async () => {
  const end = Math.floor(Date.now() / 1000) - 3600;
  const namespaces = Array.from({ length: 900 }, (_, index) => `team-payments-prod-${index}`);
  const history = [0, 30, 60].flatMap((total) =>
    exposition["sdk-scraped"]({ namespace: namespaces[450], server: "api", total, failed: 0, slowForServer: 0 }).map(
      (line) => `${line} ${end - 60 + total}`,
    ),
  );
  const { settings } = await startVictoriaMetrics({ history });
  const [collector] = telemetryOf({ prometheus: { ...settings, timeoutSeconds: 100 } }).collectors;
  const window = { from: end * 1000 - hour, to: end * 1000 };
  const outcomes = async () =>
    [
      await collector.traffic(namespaces, window, signal, { steps: 30 }),
      await collector.alerts(namespaces, window, signal),
    ].map(({ coverage }) => coverage[0].reason ?? coverage[0].outcome);
  await expect.poll(outcomes, { timeout: 30_000 }).toEqual(["collected", "empty"]);
});

const exporters: Record<string, string>[] = [
  { instance: "192.0.2.1:9100" },
  { instance: "n2" },
  { instance: "192.0.2.77:9100", node: "n3" },
];

test.each([
  ["Prometheus", "istio", "the wire", "confirmed performance.network-delay stock"],
  ["Prometheus", "service-graph", "the wire", "confirmed performance.network-delay stock"],
  ["Prometheus", "span-metrics", "its CPU", "confirmed performance.cpu stock"],
  ["VictoriaMetrics", "sdk-scraped", "its CPU", "confirmed performance.cpu stock"],
] as const)("in %s with %s, a service that %s slows is found from afar", async (server, preset, fault, expected) => {
  const end = Math.floor(Date.now() / 1000) - 4 * 3600;
  const history = Array.from({ length: 261 }, (_, index) => index * 15).flatMap((seconds) => {
    const [total, slow] = [1 + seconds * 10, Math.max(0, seconds - 3300) * 10];
    const requests = [["visitor", "web"] as const, ...calls].flatMap(([client, server]) => {
      const slowForClient = ["ads", "pay"].includes(server) ? 0 : slow;
      const slowForServer = server === "stock" && fault === "the wire" ? 0 : slowForClient;
      return exposition[preset]({ namespace: "shop", client, server, total, failed: 0, slowForClient, slowForServer });
    });
    const containers = names.flatMap((name) => {
      const labels = { namespace: "shop", pod: `${name}-0`, container: "app", id: `/kubepods/pod${podUid(name)}/abc` };
      return [
        sample("container_cpu_usage_seconds_total", labels, seconds / 10),
        sample("container_cpu_cfs_periods_total", labels, total),
        sample(
          "container_cpu_cfs_throttled_periods_total",
          labels,
          name === "stock" && fault === "its CPU" ? slow * 0.9 : 0,
        ),
      ];
    });
    const nodes = exporters.flatMap((labels) => [
      sample("node_cpu_seconds_total", { ...labels, mode: "idle" }, seconds * 0.75),
      sample("node_memory_MemAvailable_bytes", labels, 1),
      sample("node_memory_MemTotal_bytes", labels, 4),
      sample("node_netstat_Tcp_RetransSegs", labels, seconds * 2),
    ]);
    return [...requests, ...containers, ...nodes].map((line) => `${line} ${end - 3900 + seconds}`);
  });
  const { settings } = await servers[server]({ history });
  const { collectors } = telemetryOf({ prometheus: { ...settings, scrapeSeconds: 15 } });
  const { report, context } = await investigateShop([], { collectors, end: end * 1000, declared: [], target: "web" });

  expect(told(report.findings)).toEqual([expected]);
  expect(Math.abs(Date.parse(report.findings[0]?.since ?? "") / 1000 - (end - 600))).toBeLessThanOrEqual(60);
  for (const node of new Set(Object.values(placement))) {
    const ofNode = context.records.filter(hasContent("series")).filter(({ uid }) => uid === node);
    expect(Object.fromEntries(ofNode.map(({ content }) => [content.name, content.points.at(-1)?.[1]]))).toEqual({
      "node:cpu:ratio": expect.closeTo(0.25),
      // No cause reads it, so it is of the target's Node alone.
      ...(node === placement.web && { "node:memory:ratio": 0.75 }),
      "node:tcp_retransmits:rate": expect.closeTo(2),
    });
  }
});

test("a real kubelet's memory and throttling series join the pod that they measure, and not its namesake", async () => {
  const spec = podSpec("while :; do :; done", { resources: { limits: { cpu: "20m" } } });
  const namespace = await newNamespace({ apiVersion: "v1", kind: "Pod", metadata: { name: "busy" }, spec });
  const pod: Pod = JSON.parse(await kubectl(`get pod busy -n ${namespace} -o json`));
  const [collector] = telemetryOf({ prometheus: { url: required("ONGRID_TEST_PROMETHEUS_URL") } }).collectors;
  const seriesOf = async (uid: string) => {
    const [pods, window] = [[{ ...pod, metadata: { ...pod.metadata, uid } }], lately(60_000)];
    const parts = [await collector?.pods?.(pods, window, signal), await collector?.load?.(pods, [], window, signal)];
    return parts
      .flatMap((part) => part?.records ?? [])
      .filter(hasContent("series"))
      .map(({ content }) => content.name)
      .sort();
  };
  await expect
    .poll(() => seriesOf(pod.metadata.uid), patiently)
    .toEqual([
      "container_cpu_cfs_periods_total",
      "container_cpu_cfs_throttled_periods_total",
      "container_cpu_usage_seconds_total",
      "container_memory_working_set_bytes",
    ]);
  expect(await seriesOf(podUid("web"))).toEqual([]);

  const cluster = { kubeconfig: required("ONGRID_TEST_KUBECONFIG"), namespaces: [namespace] };
  const joinWith = async (labels: object) => {
    const prometheus = { url: required("ONGRID_TEST_PROMETHEUS_URL"), labels };
    const results = await checkTelemetry({ ...fileSchema.parse({ prometheus }), env: readEnvironment({}) }, cluster);
    return results.find(({ text }) => text.includes(" joins "));
  };
  // The kubelet measures a container before it reports the pod as running.
  await expect
    .poll(() => joinWith({}), patiently)
    .toMatchObject({ status: "ok", text: expect.stringContaining(`${namespace}/busy`) });
  expect(await joinWith({ node: "another-cluster's" })).toMatchObject({ status: "warning" });
});
