import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { recordObject } from "../../src/evidence/records.ts";
import type { Stretch } from "../../src/graph/stores/history-store.ts";
import { historySource } from "../../src/history/source.ts";
import { reindex } from "../../src/history/upgrade.ts";
import { forgetAbandoned, forgetBefore } from "../../src/history/watcher.ts";
import type { KubeObject } from "../../src/kubernetes/objects.ts";
import { liveKinds } from "../../src/sources/kubernetes/resources.ts";
import { asker, startBot } from "../slack/fixture.ts";
import {
  eventually,
  gapsOf,
  HOUR_MS,
  never,
  pod,
  podsIn,
  startWatcher,
  testApiServer,
  testHistory,
  watchedUntil,
} from "./fixture.ts";

const watchedFor = (from: number, to: number): Stretch[] =>
  liveKinds.map((kind) => ({ id: `${kind} ${from}`, kind, namespace: "", from, to, status: "complete", reason: "" }));

test("with no watcher the present is listed live, and the past is never taken from it", async () => {
  const api = await testApiServer();
  api.apply(pod("a"));
  const { view } = await testHistory(api.kubeconfig);

  const now = await view();
  expect(await podsIn(now)).toEqual(["a app:1"]);
  expect(gapsOf(now)).toEqual([expect.stringContaining("answered from a live listing, with no history")]);

  const past = await view({ at: Date.now() - 1000 });
  expect([past.extent("Pod"), await podsIn(past)]).toEqual(["unread", []]);
  expect(gapsOf(past)).toEqual([expect.stringContaining("no history")]);
});

test("what a dead watcher last saw is not taken for the present, nor for the start of a later window", async () => {
  const api = await testApiServer();
  api.apply(pod("a", { image: "app:2" }));
  const { history, view, caughtUp } = await testHistory(api.kubeconfig);
  const diedAt = Date.now() - 5 * HOUR_MS;
  await history.store.observe([{ state: recordObject(history.origin, pod("a") as KubeObject, diedAt - HOUR_MS) }]);
  await reindex(history, never);
  await history.store.saveStretches("test", watchedFor(diedAt - HOUR_MS, diedAt), []);

  expect(await podsIn(await view())).toEqual(["a app:2"]);
  expect(await podsIn(await view({ at: diedAt }))).toEqual(["a app:1"]);
  expect(await podsIn(await view({ at: diedAt + 1 }))).toEqual([]);

  startWatcher(history);
  const { graph, cluster, at } = await caughtUp();
  const states = await graph.answeringTo({
    cluster,
    handles: ["uid:a"],
    window: { from: at - HOUR_MS, to: at },
    limit: 9,
  });
  expect(states).toHaveLength(1);
});

test("a view holds the namespaces that were asked for, and a limit counts those alone", async () => {
  const api = await testApiServer();
  api.apply(pod("ours", { name: "web" }));
  const { history, caughtUp } = await testHistory(api.kubeconfig);
  startWatcher(history);
  await caughtUp();
  for (const namespace of ["a", "b", "c"]) api.apply(pod(namespace, { name: "web", namespace }));
  await eventually(async () => expect(await history.store.present("test", "Pod")).toHaveLength(4));

  const { graph, cluster, at, extent } = await caughtUp({ namespaces: ["shop"] });
  const found = await graph.answeringTo({ cluster, handles: ["called:web"], window: { from: 0, to: at }, limit: 2 });
  expect(found.map(({ uid }) => uid)).toEqual(["ours"]);
  expect([extent("Pod"), extent("Pod", "a")]).toEqual(["complete", "unread"]);
});

test("a word that is both a namespace and a kind's short name still names the kind, and is asked about once", async () => {
  const api = await testApiServer();
  api.install("Application", "example.com/v1", "applications", ["apps"]);
  api.apply({ kind: "Namespace", metadata: { uid: "apps", name: "apps" } });
  const { history, caughtUp } = await testHistory(api.kubeconfig);
  startWatcher(history);
  await eventually(async () => expect((await caughtUp()).extent("Application.example.com")).toBe("complete"));

  const text = vi.fn(history.client.text);
  const source = historySource({ ...history, client: { ...history.client, text } });
  const named = async () => (await source({ target: "apps/web", sinceMs: HOUR_MS }, never)).served;
  expect(await named()).toMatchObject([{ kind: "Application.example.com" }]);
  text.mockClear();
  expect(await named()).toMatchObject([{ kind: "Application.example.com" }]);
  expect(text).not.toHaveBeenCalled();
});

test("configured namespaces are all that is asked for or kept", async () => {
  const api = await testApiServer();
  for (const namespace of ["shop", "bank"]) api.apply(pod(namespace, { namespace }));
  const { history, view, caughtUp } = await testHistory(api.kubeconfig);
  startWatcher(history, { only: ["shop"] });
  await caughtUp({ namespaces: ["shop"] });
  expect(await history.store.present("test", "Pod")).toEqual(["shop"]);
  expect(gapsOf(await view({ namespaces: ["bank"] }))[0]).toContain("live listing");
});

test("each cluster has its own history, and retention takes nothing from a report", async () => {
  const [east, west] = [await testApiServer(), await testApiServer()];
  const finishedAt = new Date().toISOString();
  const containerStatuses = [
    {
      name: "app",
      restartCount: 4,
      state: { waiting: { reason: "CrashLoopBackOff" } },
      lastState: { terminated: { exitCode: 1, reason: "Error", finishedAt } },
    },
  ];
  east.apply(pod("same-uid", { name: "web" }));
  west.apply(pod("same-uid", { name: "web", status: { conditions: [], containerStatuses } }));
  const clusters = Object.entries({ east, west }).map(([name, { kubeconfig }]) => ({
    name,
    context: "test",
    kubeconfig,
  }));
  const { slack, db, url } = await startBot({ from: undefined, file: { clusters } });
  await watchedUntil(url, 0, 2);

  await slack
    .as(asker)
    .command("/rca web")
    .reply(/healthy/i);
  const report = await slack
    .as(asker)
    .command("/rca web on west")
    .reply(/CrashLoopBackOff|exit code 1|keeps/);
  const { history } = await testHistory(west.kubeconfig, db);
  west.remove(pod("same-uid", { name: "web" }));
  await eventually(async () => expect(await history.store.present("west", "Pod")).toEqual([]));
  await forgetBefore({ ...history, origin: { cluster: "west", hashKey: "" } }, Date.now());

  expect((await db.query("SELECT DISTINCT cluster FROM graph_states")).rows).toEqual([{ cluster: "east" }]);
  const evidence = await slack.as(asker).click(report, "Evidence").privateReply("E1");
  expect(evidence.text()).toContain("CrashLoopBackOff");
});

test.each(["refuses", "never answers"])("when Neo4j %s, /rca answers from a live listing and says so", async (how) => {
  const neo4j = createServer((socket) =>
    how === "refuses"
      ? socket.destroy()
      : socket
          .resume()
          .on("error", () => {})
          .unref(),
  );
  await once(neo4j.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void neo4j.close());
  const api = await testApiServer();
  api.apply(pod("web"));
  const { slack, url } = await startBot({
    from: undefined,
    file: { clusters: [{ name: "test", kubeconfig: api.kubeconfig }] },
    env: { NEO4J_URI: `bolt://127.0.0.1:${(neo4j.address() as AddressInfo).port}` },
  });

  const report = await slack
    .as(asker)
    .command("/rca web")
    .reply(/healthy/i);
  expect(report.text()).toContain("live listing, with no history");
  const past = await slack.as(asker).command("/rca web at 10m ago").reply("no history to read");
  expect(past.text()).not.toMatch(/healthy/i);
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
});

test("the history of a cluster that nobody watches any more expires whole, and not before its time", async () => {
  const { history } = await testHistory((await testApiServer()).kubeconfig);
  const { store } = history;
  await store.observe([{ state: recordObject({ cluster: "old", hashKey: "key" }, pod("a") as KubeObject, 10) }]);
  await store.saveStretches("old", watchedFor(10, 20), []);
  await forgetAbandoned(history, 20);
  expect(await store.present("old", "Pod")).toEqual(["a"]);
  await forgetAbandoned(history, 21);
  expect([await store.uidsAfter("old", "", 9), await store.stretches("old", 0)]).toEqual([[], []]);
});
