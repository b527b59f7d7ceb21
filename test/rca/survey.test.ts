import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { aside } from "../../src/incidents/aside.ts";
import { contextTasks } from "../../src/incidents/context-tasks.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { serialiseContext } from "../../src/rca/context-file.ts";
import { pack, unpack } from "../../src/rca/context-packing.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { liveSource } from "../../src/sources/kubernetes/source.ts";
import { HOUR_MS, never, testApiServer } from "../history/fixture.ts";
import { deployment, looping, node, object, pod } from "./cluster.ts";

const killed = { state: looping(137, "OOMKilled"), container: { resources: { limits: { memory: "64Mi" } } } };
const teams = ["a", "b", "c", "d"];
const broken = teams.flatMap((team) => Array.from({ length: 30 }, (_, index) => [team, `app-${index}`]));

/** More broken workloads than one batch takes, one of them huge, and a stray pod in a namespace that has nothing else. */
async function surveyed() {
  const api = await testApiServer();
  const owner = { apiVersion: "apps/v1", kind: "ReplicaSet", name: "gone", uid: "gone", controller: true };
  const objects = [
    node(),
    ...[...teams, "bare"].map((name) => object("Namespace", name)),
    ...teams.flatMap((namespace) => deployment("well", { namespace })),
    ...broken.flatMap(([namespace, name]) => deployment(name, { namespace, ...killed })),
    ...deployment("crowd", { namespace: "a", replicas: 4500, ...killed }),
    pod("gone-1", { ...killed, metadata: { namespace: "bare", ownerReferences: [owner] } }),
  ];
  for (const one of objects) api.apply(one);
  api.logOf = () => `${new Date(Date.now() - 30_000).toISOString()} ERROR Größe: 12 €\n`;
  const source = liveSource(await connectCluster({ kubeconfig: api.kubeconfig }), { cluster: "test", hashKey: "key" });
  return (await investigate(source, { sinceMs: HOUR_MS }, { signal: never })).context;
}

test("a cluster too large to take whole has every fault found, and says that it was sampled", async () => {
  const context = await surveyed();
  const { findings, gaps } = await aside("report", context, []);
  const proven = findings.filter(({ cause, status }) => cause === "memory.limit" && status === "confirmed");
  expect(proven.map(({ subject }) => `${subject.namespace}/${subject.name}`).sort()).toEqual(
    [...broken.map((one) => one.join("/")), "a/crowd", "bare/gone"].sort(),
  );
  expect(gaps.map(({ reason }) => reason).join()).toContain("only a few pods");
  expect(serialiseContext(context)).not.toContain('"name":"well"');
});

test("a large context is the same once packed, and each task gives on its thread what it gives in place", async () => {
  const context = await surveyed();
  expect(context.records.length).toBeGreaterThan(300);
  expect(serialiseContext(context)).toContain("Größe: 12 €");
  expect(serialiseContext(await unpack(await pack(context)))).toBe(serialiseContext(context));
  const report = contextTasks.report(context);
  const [finding] = report.findings;
  const claims = ["memory.limit", "image.missing"].map((cause) => ({
    cause,
    subject: finding.subject,
    citations: finding.evidence,
  }));
  const tasks = {
    report: [claims],
    rulings: [claims],
    baseline: [finding.subject, finding],
    evidence: [report],
    drawings: [report, "Asia/Kolkata"],
  };
  for (const [name, args] of Object.entries(tasks))
    expect(await aside(name, context, args)).toEqual(await contextTasks[name](context, ...args));
  const { name, base64 } = await aside("caseZip", context, [report, { cause: "none" }]);
  expect(Object.keys(unzipSync(Buffer.from(base64, "base64")))).toContain(`${name}/labels.json`);
  await expect(aside("evidence", context, [{}])).rejects.toThrow();
  expect(await aside("baseline", context, [finding.subject, { ...finding, cause: "none" }])).toBeUndefined();
});
