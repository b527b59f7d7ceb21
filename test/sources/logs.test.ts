import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isGap } from "../../src/evidence/coverage.ts";
import { withArchivedLogs } from "../../src/rca/collect/logs.ts";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { logBudget } from "../../src/sources/kubernetes/log-budget.ts";
import { logCollector } from "../../src/sources/kubernetes/logs.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { serve, serveLoki, telemetryOf } from "../metrics/stand-in.ts";

const signal = new AbortController().signal;
const limits = { silenceMs: 20_000, wholeMs: 60_000, totalMs: 60_000, mostBytes: 2 ** 30 };

/** An hour that ends now, with a line every 360 ms. The first error comes early, and the last near the end. */
function hour() {
  const to = Date.now();
  const window = { from: to - 3_600_000, to };
  const entries = Array.from({ length: 10_000 }, (_, index) => ({
    at: window.from + index * 360,
    text: { 100: "ERROR first", 9990: "ERROR last" }[index] ?? `INFO step ${index} ${"x".repeat(300)}`,
  }));
  const podOn = (nodeName, name = "web") => ({
    kind: "Pod",
    metadata: { name, namespace: "shop", uid: name },
    spec: { nodeName, containers: [{ name: "app" }] },
    status: {
      containerStatuses: [
        { name: "app", state: { running: { startedAt: new Date(window.from - 60_000).toISOString() } } },
      ],
    },
  });
  return { window, entries, podOn };
}

/** Serves these lines as a kubelet does, except for the pods named "stuck", which get no answer. */
async function kubelet(entries, changed = {}) {
  const { url, requests } = await serve((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
    if (pathname.includes("stuck")) return;
    const lines = entries
      .filter(({ at }) => !(at < Date.parse(query.get("sinceTime"))))
      .slice(-Number(query.get("tailLines")));
    const text = lines.map(({ at, text }) => `${new Date(at).toISOString()} ${text}\n`).join("");
    response.end(text.slice(0, Number(query.get("limitBytes")) || undefined));
  });
  const kubeconfig = join(await temporaryFolder(), "kubeconfig");
  const clusters = [{ name: "c", cluster: { server: url, "insecure-skip-tls-verify": true } }];
  await writeFile(kubeconfig, JSON.stringify({ clusters, contexts: [{ name: "test", context: { cluster: "c" } }] }));
  const client = await connectCluster({ kubeconfig, context: "test" });
  return {
    requests,
    logs: logCollector(client, { cluster: "test", hashKey: "key" }, logBudget({ ...limits, ...changed })),
  };
}

const told = ({ records, coverage }) => ({
  errors: records.filter(({ content }) => content.part === "error").map(({ content }) => content.message),
  events: records.find(({ content }) => content.part === "activity")?.content.count,
  gaps: coverage.filter(isGap).map(({ outcome, reason }) => `${outcome}: ${reason}`),
});

test("the whole window is read, so an early error is found", async () => {
  const { window, entries, podOn } = hour();
  const { logs } = await kubelet(entries);
  expect(told(await logs.pods([podOn("a")], window, signal))).toEqual({
    errors: ["first", "last"],
    events: 10_000,
    gaps: [],
  });
});

test("past its limit a log is read at both ends, and the hole is told", async () => {
  const { window, entries, podOn } = hour();
  const { logs } = await kubelet(entries, { mostBytes: 200_000 });
  expect(told(await logs.pods([podOn("a")], window, signal))).toMatchObject({
    errors: ["first", "last"],
    gaps: [expect.stringMatching(/^truncated: it is long, so [\d:]+ UTC to [\d:]+ UTC was not read$/)],
  });
});

test("what the kubelet has rotated away is told, and is read from Loki where there is one", async () => {
  const { window, entries, podOn } = hour();
  const pods = [podOn("a")];
  const fromNode = await (await kubelet(entries.slice(7000))).logs.pods(pods, window, signal);
  expect(told(fromNode)).toMatchObject({ errors: ["last"], gaps: [expect.stringMatching(/^unavailable: .*rotated/)] });

  const labels = { namespace: "shop", pod: "web", container: "app" };
  const another = {
    labels: { ...labels, namespace: "bank" },
    nanoseconds: BigInt(window.to) * 1_000_000n,
    line: "ERROR another's",
  };
  const loki = await serveLoki([
    ...entries.map(({ at, text }) => ({ labels, nanoseconds: BigInt(at) * 1_000_000n, line: text })),
    another,
  ]);
  const withLoki = (settings) =>
    withArchivedLogs(telemetryOf({ loki: { url: loki.url, ...settings } }), pods, fromNode, window, signal, {
      withinMs: 60_000,
    });
  expect(told(await withLoki({}))).toEqual({ errors: ["first", "last"], events: 10_000, gaps: [] });
  expect(told(await withLoki({ podLabels: { pod: "k8s_pod_name" } }))).toEqual(told(fromNode));
});

test("a log that was silent at first is not taken for a rotated one", async () => {
  const { window, entries, podOn } = hour();
  const { logs } = await kubelet([{ at: window.from - 59_000, text: "INFO started" }, ...entries.slice(7000)]);
  expect(told(await logs.pods([podOn("a")], window, signal)).gaps).toEqual([]);
});

test("a node that does not answer costs one wait, however many pods it has, and holds up no other", async () => {
  const { window, entries, podOn } = hour();
  const { logs, requests } = await kubelet(entries.slice(0, 200), { silenceMs: 3000 });
  const stuck = Array.from({ length: 60 }, (_, index) => podOn("dead", `stuck-${index}`));
  const { errors, gaps } = told(await logs.pods([...stuck, podOn("a")], window, signal));
  expect(errors).toEqual(["first"]);
  expect(gaps).toEqual(Array(60).fill("failed: node dead did not answer within 3 s"));
  await logs.pods([podOn("dead", "stuck-later")], window, signal);
  expect(requests.filter(({ url }) => url.includes("stuck"))).toHaveLength(2);
});

test("twenty dead nodes are waited for together, and leave turns for a live one", async () => {
  const budget = logBudget();
  const never = () => new Promise(() => {});
  for (let pod = 0; pod < 200; pod++) void budget.onNode(`dead-${pod % 20}`, never);
  expect(await budget.onNode("live", async () => "read")).toBe("read");
});

test("the wait between two reads is not counted against their budget", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const budget = logBudget();
  const readFor = (ms: number) => budget.onNode("live", async () => void vi.advanceTimersByTime(ms));
  await readFor(1000);
  vi.advanceTimersByTime(20_000);
  await readFor(15_000);
  await expect(readFor(1)).rejects.toThrow("were spent");
});
