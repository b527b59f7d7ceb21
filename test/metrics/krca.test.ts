import { expect, test } from "vitest";
import { seal } from "../../src/evidence/record.ts";
import { seedsFor } from "../../src/rca/collect/seeds.ts";
import { bestLagged, pValue } from "../../src/rca/facts/traffic/correlation.ts";
import { drillDown, failureScore, latencyScore } from "../../src/rca/facts/traffic/krca.ts";
import type { Points } from "../../src/rca/facts/traffic/rise.ts";
import { servicesIn } from "../../src/rca/facts/traffic/services.ts";
import { parseMatrix, recordMatrix } from "../../src/sources/prometheus/matrix.ts";
import { calls, latency, now, ofService, step, withCalm } from "./shop.ts";

const points = (...values: number[]): Points => values.map((value, index) => [index * 15_000, value]);
const pulseAt = (index: number) => points(...Array.from({ length: 30 }, (_, at) => Number(at === index)));
const web = { namespace: "shop", name: "web" };

async function recordsOf(result: unknown[], from = 0) {
  const [origin, window] = [
    { cluster: "test", hashKey: "key" },
    { from, to: now },
  ];
  const declared = seal({
    source: "ongrid",
    ...origin,
    ...window,
    content: { type: "calls", calls: calls.map(([a, b]): [string, string] => [a, b]) },
  });
  const { series } = await parseMatrix({ data: { resultType: "matrix", result } });
  return [...(await recordMatrix(origin, series, window)), declared];
}

test.each([
  [0.6319, 10, 0.05],
  [0.6021, 11, 0.05],
  [0.4629, 30, 0.01],
  [0, 12, 1],
])("r = %f over %i pairs has p = %f, as tables of critical values say", (r, pairs, p) => {
  expect(pValue(r, pairs)).toBeCloseTo(p, 3);
});

test("a child's errors count if they lead by up to five steps, and never if they follow", () => {
  expect([0, 5, 6, -1].map((lead) => failureScore(pulseAt(15), pulseAt(15 - lead)).toFixed(3))).toEqual([
    "1.000",
    "1.000",
    "0.000",
    "0.000",
  ]);
});

test("a correlation that chance explains scores no failure", () => {
  const [parent, child] = [points(1, 3, 2, 5, 1, 4, 2, 2, 5, 3), points(2, 1, 3, 4, 2, 2, 1, 4, 3, 3)];
  expect(bestLagged(parent, child).r).toBeGreaterThan(0.3);
  expect(failureScore(parent, child)).toBe(0);
});

test("the latency score weighs anomaly, fluctuation and correlation", () => {
  const [parent, child] = [points(2, 2, 2, 2, 2, 8, 8, 8, 8, 8), points(1, 1, 1, 1, 1, 4, 4, 4, 4, 4)];
  expect(latencyScore(parent, child, 1)).toBeCloseTo(0.2 * 0.375 + 0.5 * 0.5 + 0.3 * 1);
  expect(latencyScore(parent, child, 10)).toBeCloseTo(0.2 * 0.375 + 0.5 * 1 + 0.3 * 1);
  expect(latencyScore(parent, points(...Array(10).fill(0)), 1)).toBe(0);
});

test("KRCA descends only through calls that reach the threshold", async () => {
  const failing = ["web", "cart", "pay"].map((name) => ofService("errors:ratio", name, step(0, 0.5)));
  const [start] = servicesIn(await recordsOf(withCalm(failing))).filter(({ name }) => name === "web");
  const scores = start ? drillDown(start) : [];
  expect(scores.map(({ call, score }) => `${call.caller.name}>${call.callee.name} ${score.toFixed(1)}`).sort()).toEqual(
    ["cart>pay 1.0", "cart>stock 0.0", "web>ads 0.0", "web>cart 1.0", "web>search 0.0"],
  );
});

test("three services seed the slice, the origin first, and only those below the start", async () => {
  const records = await recordsOf(
    withCalm(["web", "cart", "search", "stock"].flatMap((name) => latency(name, step(0.02, 1)))),
  );
  const { seeds } = await seedsFor(records, web);
  expect(seeds).toHaveLength(3);
  expect(seeds[0]).toEqual({ namespace: "shop", name: "stock" });
  expect((await seedsFor(records, { ...web, name: "pay" })).seeds).toEqual([]);
});

test("with too few samples the search starts from the alerting service, and says so", async () => {
  expect(await seedsFor(await recordsOf(withCalm(), now - 120_000), web)).toEqual({
    seeds: [],
    isSlow: false,
    note: expect.stringMatching(/^Too few samples.* from web\.$/),
  });
  expect(await seedsFor(await recordsOf(withCalm()), web)).toEqual({ seeds: [], isSlow: false });
});
