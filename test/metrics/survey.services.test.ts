import { expect, test } from "vitest";
import { hasContent } from "../../src/evidence/record.ts";
import { withCollectors } from "../../src/graph/source.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { liveSource } from "../../src/sources/kubernetes/source.ts";
import { startPrometheusOn } from "../application/servers.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { HOUR_MS, never, testApiServer } from "../history/fixture.ts";
import { deployment, node, object } from "../rca/cluster.ts";
import { exposition, sampled } from "./exporter.ts";
import { telemetryOf } from "./stand-in.ts";

const teams = Array.from({ length: 24 }, (_, index) => `team-${index}`);
const services = Array.from({ length: 30 }, (_, index) => `app-${index}`);

/** More latency series than one query may give. The last service of all, in a namespace with no other fault, has been slow for two minutes. */
function exposed(seconds: number) {
  return teams.flatMap((namespace) =>
    services.flatMap((server) => {
      const slow = namespace === "team-9" && server === "app-9" ? 10 * Math.max(0, seconds - 68 * 60) : 0;
      return exposition["sdk-scraped"]({ namespace, server, total: 10 * seconds, failed: 0, slowForServer: slow });
    }),
  );
}

test("in a cluster too large to take whole, every service is screened, and a slow one is read in full and traced", async () => {
  const api = await testApiServer();
  const objects = [
    node(),
    ...teams.flatMap((namespace) => [object("Namespace", namespace), ...deployment("app-9", { namespace })]),
    ...deployment("crowd", { namespace: "team-0", replicas: 2500, pods: 0 }),
  ];
  for (const one of objects) api.apply(one);
  api.logOf = () => "";
  const history = sampled(exposed, { to: Date.now(), minutes: 70, step: 30 });
  const url = await startPrometheusOn(history, await temporaryFolder());
  const traced = [];
  const tracer = {
    async traces(_, wanted) {
      traced.push(...wanted.map(({ namespace, name }) => `${namespace}/${name}`));
      return { records: [], coverage: [] };
    },
  };
  const { collectors } = telemetryOf({ prometheus: { url, timeoutSeconds: 60 } });
  const cluster = liveSource(await connectCluster({ kubeconfig: api.kubeconfig }), { cluster: "test", hashKey: "key" });
  const source = withCollectors(cluster, [...collectors, tracer]);
  const { context } = await investigate(source, { sinceMs: HOUR_MS }, { signal: never });

  const { findings, gaps } = analyse(context, catalogue);
  expect(findings.map(({ cause, subject }) => `${cause} ${subject.namespace}/${subject.name}`)).toContain(
    "application.slow team-9/app-9",
  );
  expect(gaps.filter(({ source }) => source === "prometheus")).toEqual([]);
  const series = context.records.filter(hasContent("series")).map(({ content }) => content);
  expect(new Set(series.map(({ labels, points }) => `${labels.namespace} ${points.length}`))).toEqual(
    new Set(["team-9 121"]),
  );
  // No series measures the workload that has no pods.
  expect(traced).toEqual(["team-9/app-9", "team-0/crowd", "team-0/crowd-rev1"]);
});

test("instrumentation that ended early in the window is still read", async () => {
  const tally = (seconds: number) => ({
    namespace: "shop",
    server: "cart",
    total: seconds,
    failed: 0,
    slowForServer: 0,
  });
  const now = Date.now();
  const history = sampled((seconds) => exposition["sdk-pushed"](tally(seconds)), {
    to: now - 50 * 60_000,
    minutes: 20,
    step: 30,
  });
  const [collector] = telemetryOf({
    prometheus: { url: await startPrometheusOn(history, await temporaryFolder()) },
  }).collectors;
  const { records } = await collector.traffic(["shop"], { from: now - HOUR_MS, to: now }, never);
  expect(records.map(({ content }) => `${content.name} ${content.labels.service}`)).toContain(
    "service:requests:rate cart",
  );
});
