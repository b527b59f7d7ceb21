import { expect, test } from "vitest";
import { hour, signal } from "../sources/reading.ts";
import { investigateShop, minute, now, podUid, told } from "./shop.ts";
import { serve, serveLoki, telemetryOf } from "./stand-in.ts";

const window = { from: now - hour, to: now };
const entry = (labels: Record<string, string>, at: number, line: string, plus = 0n) => ({
  labels,
  line,
  nanoseconds: BigInt(at) * 1_000_000n + plus,
});
const kill = `oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),oom_memcg=/kubepods/pod${podUid("pay")}/abc,task_memcg=/kubepods/pod${podUid("pay")}/abc,task=worker,pid=71,uid=0`;
const kernelOutcomesIn = ({ coverage }) =>
  coverage
    .flatMap(({ source, topic, outcome }) => (source === "loki" && topic.node ? `${topic.node} ${outcome}` : []))
    .sort();

test("lines of several streams come in order to the nanosecond, the window's end included", async () => {
  const [a, b] = [
    { app: "pay", pod: "a" },
    { app: "pay", pod: "b" },
  ];
  const { url } = await serveLoki([
    entry(a, now - 5, "second", 2n),
    entry(b, now - 5, "first", 1n),
    entry(a, now, "last"),
    entry(a, now + 1, "later"),
  ]);
  const { loki } = telemetryOf({ loki: { url } });
  expect(await loki?.range('{app="pay"}', window, signal, { limit: 9000 })).toEqual({
    lines: [
      { at: now - 5, labels: b, text: "first" },
      { at: now - 5, labels: a, text: "second" },
      { at: now, labels: a, text: "last" },
    ],
    series: [],
    warnings: [],
  });
  expect(await loki?.range('{app="pay"}', window, signal, { limit: 2, keep: "newest" })).toMatchObject({
    lines: [{ text: "second" }, { text: "last" }],
    warnings: ["only the newest 2 lines were kept"],
  });
  await expect(loki?.range("pay", window, signal)).rejects.toThrow("Loki: 400 Bad Request: parse error");
});

test("a metric query gives series, timed in seconds", async () => {
  const data = { resultType: "matrix", result: [{ metric: { app: "pay" }, values: [[now / 1000, "0.5"]] }] };
  const { url } = await serve((_, response) => response.end(JSON.stringify({ status: "success", data })));
  const answer = await telemetryOf({ loki: { url } }).loki?.range('rate({app="pay"}[1m])', window, signal);
  expect(answer?.series).toEqual([{ name: "", labels: { app: "pay" }, points: [[now, 0.5]] }]);
});

test("a kernel's kill joins its pod by UID, and a node that ships nothing is a gap", async () => {
  const kernel = (node: string) => ({ transport: "kernel", node });
  const [third, first] = [kernel("n3"), kernel("n1")];
  const { url } = await serveLoki([
    entry(third, now - minute, `Mar  1 02:59:00 n3 kernel: [ 8812.100200] ${kill}`),
    entry(third, now - minute, "Memory cgroup out of memory: Killed process 71 (worker) total-vm:9000kB", 5n),
    entry(first, now - 5 * hour, "eth0: link up"),
  ]);
  const { context, report } = await investigateShop([], { collectors: telemetryOf({ loki: { url } }).collectors });
  expect(context.records.filter(({ content }) => content.type === "kernel")).toMatchObject([
    { uid: podUid("pay"), from: now - minute, content: { text: expect.stringMatching(/^oom-kill:.*\nMemory cgroup/) } },
  ]);
  expect(told(report.findings)).toEqual([expect.stringMatching(/ memory\.limit pay$/)]);
  expect(kernelOutcomesIn(context)).toEqual(["n1 empty", "n2 unavailable", "n3 collected"]);
});

test("the same line in a pod's stream is not the kernel's", async () => {
  const { url } = await serveLoki([entry({ transport: "kernel", node: "n3", pod: "pay-0" }, now - minute, kill)]);
  const { report } = await investigateShop([], { collectors: telemetryOf({ loki: { url } }).collectors });
  expect(report.verdict).toBe("healthy");
});

test("a node that says and kills much hides neither another's kill nor that another is shipped", async () => {
  const [loud, killing, quiet] = ["n1", "n3", "n2"].map((node) => ({ transport: "kernel", node }));
  const noise = Array.from({ length: 1200 }, (_, index) => entry(loud, now - index, "Killed process 9 (batch)"));
  const outcomesWith = async (lines: typeof noise) => {
    const { url } = await serveLoki([...lines, entry(killing, now - minute, kill), entry(quiet, now - 5 * hour, "up")]);
    const { context } = await investigateShop([], { collectors: telemetryOf({ loki: { url } }).collectors });
    return kernelOutcomesIn(context);
  };
  expect(await outcomesWith(noise)).toEqual(["n1 truncated", "n2 empty", "n3 collected"]);
  const chatter = noise.map((one) => ({ ...one, line: "eth0: link up" }));
  expect(await outcomesWith(chatter)).toEqual(["n1 empty", "n2 empty", "n3 collected"]);
});

test("where Loki refuses to look back a day, a kill that it did give is kept", async () => {
  const loki = await serveLoki([entry({ transport: "kernel", node: "n3" }, now - minute, kill)]);
  const { url } = await serve(async ({ url }, response) => {
    if (!url?.includes("oom-kill")) return response.writeHead(400).end("the query time range exceeds the limit");
    response.end(await (await fetch(loki.url + url)).text());
  });
  const { context } = await investigateShop([], { collectors: telemetryOf({ loki: { url } }).collectors });
  expect(kernelOutcomesIn(context)).toEqual(["n1 failed", "n2 failed", "n3 collected"]);
});
