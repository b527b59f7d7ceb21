import { expect, test } from "vitest";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { targetText } from "../../src/rca/subject.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { liveSource } from "../../src/sources/kubernetes/source.ts";
import { HOUR_MS, never, testApiServer } from "../history/fixture.ts";
import { deployment, looping, node, object, pod, service } from "../rca/cluster.ts";

async function ask(target: string) {
  const api = await testApiServer();
  const calling = { env: [{ name: "DB_URL", value: "postgres://db.data.svc:80/shop" }] };
  const objects = [
    node(),
    ...["shop", "data", "crowd"].map((name) => object("Namespace", name)),
    ...deployment("web", { container: calling }),
    ...deployment("solo"),
    ...deployment("idle", { replicas: 0 }),
    ...["shop", "data"].flatMap((namespace) => deployment("twin", { namespace })),
    ...deployment("db", {
      namespace: "data",
      state: looping(137, "OOMKilled"),
      container: { resources: { limits: { memory: "64Mi" } } },
    }),
    { ...service("db"), metadata: { ...service("db").metadata, namespace: "data" } },
    ...Array.from({ length: 1000 }, (_, index) => pod(`one-${index}`, { metadata: { namespace: "crowd" } })),
  ];
  for (const one of objects) api.apply(one);
  const source = liveSource(await connectCluster({ kubeconfig: api.kubeconfig }), { cluster: "test", hashKey: "key" });
  const found = await investigate(source, { target, sinceMs: HOUR_MS }, { signal: never });
  const report = "context" in found ? analyse(found.context, catalogue) : undefined;
  const lists = api.calls.filter(
    ({ verb, kind, query }) =>
      verb === "list" && kind === "Pod" && query.get("limit") !== "1" && !query.has("fieldSelector"),
  );
  return { found, report, listed: [...new Set(lists.map(({ namespace }) => namespace ?? "all"))].join(" ") };
}

test.each([
  ["shop/solo", "shop"],
  ["solo", "shop"],
  ["deploy/solo", "shop"],
  ["data/twin", "data"],
  ["idle", "shop all"],
  ["node-1", "all"],
])("in a large cluster, %s lists the pods of: %s", async (target, listed) => {
  expect((await ask(target)).listed).toBe(listed);
});

test("a call leads into another namespace, and the report says whose callers were not read", async () => {
  const { report, listed } = await ask("web");
  expect(listed).toBe("shop data");
  expect(report.findings[0]).toMatchObject({ cause: "memory.limit", subject: { namespace: "data", name: "db" } });
  expect(report.gaps.map(({ reason }) => reason).join()).toContain("callers outside shop, data");
});

test.each(["twin", "deploy/twin"])("%s is in two namespaces, and is asked back with no listing", async (target) => {
  const { found, listed } = await ask(target);
  expect(found.choices.map(targetText)).toEqual(["data/deployment/twin", "shop/deployment/twin"]);
  expect(listed).toBe("");
});

test("a misspelt name is first looked for in the namespace that was typed", async () => {
  expect((await ask("shop/twn")).found.nearest.map(targetText).slice(0, 2)).toEqual([
    "shop/deployment/twin",
    "data/deployment/twin",
  ]);
});
