import { expect, test } from "vitest";
import type { Show } from "../../src/incidents/requests.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { contextFor } from "../../src/rca/collect/investigate.ts";
import { namespacesMeant } from "../../src/rca/collect/known-names.ts";
import { extend, numberedAfter } from "../../src/rca/context.ts";
import { parseContext, serialiseContext } from "../../src/rca/context-file.ts";
import { toPayload } from "../../src/slack/blocks.ts";
import { shortAnswer } from "../../src/slack/rca/short-answers.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { ago, deployment, diagnose } from "../rca/cluster.ts";

const source = await openRecording("examples/recordings/memory-limit", "test");

const look = (target: string) =>
  contextFor(source, { target, sinceMs: 3_600_000 }, { signal: AbortSignal.timeout(60_000) });
const pricing = await look("pricing");
const report = analyse(pricing, catalogue);
const answer = (show: Show) => shortAnswer(show, report, pricing, "UTC");

test.each<[Show, RegExp]>([
  [{ kind: "logs" }, /Log of pricing-/i],
  [{ kind: "logs", search: "no such words" }, /I found no/],
  [{ kind: "events" }, /Event on Pod pricing-.*BackOff/],
  [{ kind: "status" }, /Deployment store\/pricing.*Pod store\/pricing-/],
  [{ kind: "firing" }, /no alert/],
  [{ kind: "still" }, /just looked.*Confirmed/],
  [{ kind: "cause", name: "that", causes: [] }, /no check for that.*Confirmed/],
  [{ kind: "cause", name: "pricing", causes: [], subject: "pricing" }, /Yes.*memory\.limit/],
  [{ kind: "fix" }, /Fix:.*kubectl/],
  [{ kind: "cause", name: "memory", causes: ["memory."] }, /Yes.*memory\.limit/],
  [
    { kind: "cause", name: "DNS", causes: ["dependency.dns"] },
    /Nothing that I read points to DNS.*does not rule it out/,
  ],
])("%j is answered briefly, and about the subject alone", (show, expected) => {
  const shown = JSON.stringify(toPayload(answer(show)).blocks);
  expect(shown).toMatch(expected);
  expect(shown).not.toMatch(/Node node-1/);
});

test("what is firing says so when Prometheus could not be asked", () => {
  const gaps = [{ source: "prometheus", reason: "alerts: Prometheus: 503" }];
  const shown = toPayload(shortAnswer({ kind: "firing" }, { ...report, gaps }, pricing, "UTC")).blocks;
  expect(JSON.stringify(shown)).toContain("Prometheus: 503");
});

test("a search finds a line that is said once, and cannot be used to guess a secret", async () => {
  const api = deployment("api");
  const chatter = Array.from(
    { length: 900 },
    (_, index) => `INFO sold ${"abcdefghij"[index % 10]}${"x".repeat(index % 90)}`,
  );
  chatter.splice(
    450,
    0,
    `INFO ${"long ".repeat(300)}Refund for parcel KX issued, password=hunter2-and-more ${"end ".repeat(300)}`,
  );
  const files = {
    [`logs/shop/${api.pod.metadata.name}/app.log`]: chatter.map((line) => `${ago(5)} ${line}\n`).join(""),
  };
  async function search(search: string) {
    const { context } = await diagnose({ objects: api, files, question: { target: "api", search } });
    return JSON.stringify(
      toPayload(shortAnswer({ kind: "logs", search }, analyse(context, catalogue), context, "UTC")).blocks,
    );
  }
  expect(await search("PARCEL kx")).toMatch(/last matches.*Refund for parcel KX issued/);
  expect(await search("parcel kx")).not.toContain("hunter2");
  expect(await search("password=hunt")).toContain("I found no");
});

test("a chart is drawn from the subject's series", async () => {
  const [chart] = (await answer({ kind: "chart", measure: "memory" }).files?.()) ?? [];
  expect(chart.altText).toMatch(/^memory use of pricing/);
  expect(chart.content.toString("latin1", 1, 4)).toBe("PNG");
});

test("an E-number means one record through a thread, and the renumbered context replays", async () => {
  const node = await numberedAfter(await look("node-1"), pricing);
  const again = await numberedAfter(pricing, node);
  const extended = await extend(node, { records: pricing.records, coverage: [] }, "");
  for (const thread of [
    [pricing, node, again],
    [pricing, node, extended],
  ]) {
    const meanings = new Map<string, string>();
    for (const { ref, id } of thread.flatMap(({ records }) => records)) {
      expect(meanings.get(ref) ?? id).toBe(id);
      meanings.set(ref, id);
    }
  }
  const shared = node.records.filter(({ id }) => pricing.records.some((one) => one.id === id));
  expect(shared.length).toBeGreaterThan(0);
  for (const { id, ref } of shared) expect(pricing.records.find((one) => one.ref === ref)?.id).toBe(id);
  expect(analyse(parseContext(serialiseContext(again)), catalogue).headline).toBe(report.headline);
  expect(await numberedAfter(pricing, pricing)).toBe(pricing);
});

test("a misspelt namespace leads to the one that is meant", async () => {
  expect(await namespacesMeant(source, { namespaces: ["stroe"], sinceMs: 1 })).toEqual([
    { kind: "Namespace", name: "store" },
  ]);
  expect(await namespacesMeant(source, { namespaces: ["store"], sinceMs: 1 })).toEqual([]);
});
