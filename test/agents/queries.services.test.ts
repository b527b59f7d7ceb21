import { expect, test } from "vitest";
import { openToolSession } from "../../src/agents/tool-session.ts";
import { startPrometheusOn } from "../application/servers.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { nodeExporter, sampled } from "../metrics/exporter.ts";
import { startTeam } from "./fixture.ts";
import { hang } from "./messages-server.ts";

const FLEET = [
  { instance: "web-1:9100", busy: 0.12, full: 0.4 },
  { instance: "web-2:9100", busy: 0.15, full: 0.42 },
  { instance: "10.0.0.3:9100", busy: 0.94, full: 0.41 },
  { instance: "web-4:9100", busy: 0.11, full: 0.97 },
];

test("on a real Prometheus, a fleet of four is ranked and its outliers are found", async () => {
  const hosts = [
    ...["web-1", "web-2", "web-4"].map((name) => ({ name, local: true })),
    { name: "web-3", local: true, instance: "10.0.0.3:9100" },
  ];
  const series = sampled((t) => FLEET.flatMap((host) => nodeExporter(host, t)), {
    to: Date.now(),
    minutes: 60,
    step: 30,
  });
  const { team, work } = await startTeam(
    hang,
    { hosts },
    { PROMETHEUS_URL: await startPrometheusOn(series, await temporaryFolder()) },
  );
  async function use(name: string, input: object, scope = {}) {
    const [tool] = openToolSession(team, { ...work, scope }).tools([name]);
    return (await tool.call(tool.input.parse(input), work.signal, work.deadline)).text;
  }

  expect(await use("rank_edges", { by: "cpu", top: 2 })).toContain(
    "2 of 4 hosts, over 5m\n1. web-3: 94% of CPU busy\n2. web-2: 15%",
  );
  const outliers = await use("find_outlier_edges", {});
  expect(outliers).toContain("cpu: web-3 is high at 94% of CPU busy, against a median of 12");
  expect(outliers).toContain("load: web-3 is high at 0.94 load a core");
  expect(outliers).toContain("disk: web-4 is high at 97% of its fullest filesystem, against a median of 41");
  expect(outliers.match(/none of 4 hosts stands out/g)).toHaveLength(6);

  const granted = { namespaces: ["shop"], hosts: ["web-1", "web-2"] };
  expect(await use("rank_edges", { by: "cpu" }, granted)).toMatch(
    /2 of 2 hosts.*\n1\. web-2.*\n2\. web-1.*\n<\/record>/,
  );
  expect(await use("find_outlier_edges", { by: ["cpu"] }, granted)).toContain("cannot compare: 2 hosts have data");
  expect(await use("rank_edges", { by: "cpu" }, { namespaces: ["shop"] })).toContain("No host can be read from here");

  const trend = await use("query_promql", { query: 'node_load1{instance="web-1:9100"}', since: "30m" });
  expect(trend).toContain('node_load1{instance="web-1:9100"} lowest 0.24, mean 0.24, highest 0.24');
  expect(await use("query_promql", { query: "nothing_here" })).toMatch(/\(empty\)[\s\S]*not the same as zero/);
  expect(await use("query_promql", { query: "node_load1 * 0 / 0" })).toContain(" NaN");
  expect(await use("query_promql", { query: "sum(" })).toMatch(/\(failed\)[\s\S]*400/);
  expect(await use("query_promql", { query: "node_cpu_seconds_total" })).toMatch(/\(truncated\)[\s\S]*first 30 series/);
});
