import { expect, test } from "vitest";
import { createInventory } from "../../src/history/inventory.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { discover } from "../../src/sources/kubernetes/discovery.ts";
import { liveSource } from "../../src/sources/kubernetes/source.ts";
import { gapsOf, HOUR_MS, never, pod, testApiServer } from "../history/fixture.ts";
import { object } from "../rca/cluster.ts";

const origin = { cluster: "test", hashKey: "key" };

async function clusterWithKinds() {
  const api = await testApiServer();
  for (const name of ["Set", "Shop", "Other"])
    api.install(name, "example.com/v1", `${name.toLowerCase()}s`, [name.toLowerCase().slice(0, 2)]);
  const ownedBy = (kind: string) => ({
    ownerReferences: [{ apiVersion: "example.com/v1", kind, name: kind, uid: kind }],
  });
  api.apply(pod("web", { metadata: ownedBy("Set") }));
  api.apply({ kind: "Set", metadata: { name: "set", namespace: "shop", uid: "Set", ...ownedBy("Shop") } });
  const source = liveSource(await connectCluster({ kubeconfig: api.kubeconfig }), origin);
  return { api, read: (target?: string) => source({ target, sinceMs: HOUR_MS }, never) };
}

test.each([
  [undefined, "Other Set Shop"],
  ["web", "Set Shop"],
  ["ot/web", "Other Set Shop"],
  ["unheard-of", "Other Set Shop"],
])("a listing for %s reads the custom kinds %s", async (target, kinds) => {
  const view = await (await clusterWithKinds()).read(target);
  expect(["Other", "Set", "Shop"].filter((kind) => view.extent(`${kind}.example.com`) === "complete").join(" ")).toBe(
    kinds,
  );
});

test.each([
  ["is warned of", {}, ["Pool", "Other"]],
  ["owns something in it, and so may own any other", { kind: "Fleet" }, ["Fleet", "Pool", "Unrelated", "Other"]],
])("a namespace's listing reads a cluster-wide custom kind that %s", async (_, owner, expected) => {
  const { api } = await clusterWithKinds();
  const kinds = ["Fleet", "Pool", "Unrelated"];
  for (const kind of kinds) api.install(kind, "example.com/v1", `${kind.toLowerCase()}s`, [], "Cluster");
  const about = (kind: string) => ({ apiVersion: "example.com/v1", kind, name: "one", uid: kind });
  if (owner.kind) api.apply(pod("member", { metadata: { ownerReferences: [about(owner.kind)] } }));
  api.apply(object("Event", "full", { type: "Warning", involvedObject: about("Pool") }));
  const source = liveSource(await connectCluster({ kubeconfig: api.kubeconfig }), origin);
  const view = await source({ namespaces: ["shop"], sinceMs: HOUR_MS }, never);
  const read = [...kinds, "Other"].filter((kind) => view.extent(`${kind}.example.com`) === "complete");
  expect(read).toEqual(expected);
});

test("a custom kind that is not granted is set aside, and one that fails is a gap", async () => {
  const { api, read } = await clusterWithKinds();
  api.faultOf = ({ kind }) => ({ Shop: { status: 403 }, Other: { status: 500 } })[kind];
  const view = await read();
  expect([[...view.refused.keys()], gapsOf(view)]).toEqual([
    ["Shop.example.com"],
    ["Other objects: 500 Internal Server Error"],
  ]);
});

test("an older server is asked group by group, and Secrets and subresources are never among the kinds", async () => {
  const verbs = ["list", "watch"];
  const secrets = { resource: "secrets", responseKind: { kind: "Secret" }, scope: "Namespaced", verbs };
  const cacti = { name: "cacti", kind: "Cactus", namespaced: false, verbs };
  const answers = {
    "/api": { items: [{ versions: [{ version: "v1", resources: [secrets] }] }] },
    "/apis": { groups: [{ name: "example.com", versions: [{ version: "v2" }, { version: "v1" }] }] },
    "/apis/example.com/v2": { resources: [cacti, { ...cacti, name: "cacti/status", kind: "Status" }] },
    "/apis/example.com/v1": { resources: [cacti, { ...cacti, name: "reviews", kind: "Review", verbs: ["create"] }] },
  };
  expect(await discover({ text: async ({ path }) => JSON.stringify(answers[path]) }, never)).toEqual([
    {
      kind: "Cactus.example.com",
      apiVersion: "example.com/v2",
      plural: "cacti",
      shortNames: [],
      isClusterScoped: true,
    },
  ]);
});

test("a Lease's renewals are no history, until it lapses", () => {
  const inventory = createInventory(origin, { kind: "Lease" });
  const renewed = (at: number) => ({
    kind: "Lease",
    metadata: {
      name: "a",
      namespace: "shop",
      uid: "a",
      resourceVersion: `${at}`,
      managedFields: [{ time: new Date(at).toISOString() }],
    },
    spec: { leaseDurationSeconds: 15, renewTime: new Date(at).toISOString() },
  });
  expect(inventory.see(renewed(1000), 1000).content.object.spec.renewTime).toBeUndefined();
  expect([inventory.see(renewed(9000), 9000), inventory.lapsed(20_000)]).toEqual([undefined, []]);
  expect(inventory.lapsed(30_000).map(({ content }) => content.object.spec.renewTime)).toEqual([
    new Date(9000).toISOString(),
  ]);
  expect([inventory.lapsed(40_000), inventory.see(renewed(50_000), 50_000)?.from]).toEqual([[], 50_000]);
});
