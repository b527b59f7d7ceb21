import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Evidence } from "../../src/evidence/record.ts";
import { seedsFor } from "../../src/rca/collect/seeds.ts";
import { drillDown, publishedThreshold } from "../../src/rca/facts/traffic/krca.ts";
import {
  calleesOf,
  type MeasuredService,
  reachedFrom,
  seenOf,
  servicesIn,
} from "../../src/rca/facts/traffic/services.ts";
import { openRecording } from "../../src/sources/recording/open.ts";

/** A case whose fault is in one service, asked about from the service that users call. */
interface Trial {
  records: Evidence[];
  start: MeasuredService;
  culprit: string;
}

type Labels = Record<string, { expect: { causes: string[]; subject: string }[] }>;

async function trafficOf(folder: string): Promise<Evidence[]> {
  const { signal } = new AbortController();
  const { namespaces } = JSON.parse(readFileSync(join(folder, "recording.json"), "utf8"));
  const { at, collectors } = await (await openRecording(folder, "eval"))({ sinceMs: 3_600_000 }, signal);
  const parts = await Promise.all(
    collectors.map((one) => one.traffic?.(namespaces, { from: at - 3_600_000, to: at }, signal)),
  );
  return parts.flatMap((part) => part?.records ?? []);
}

async function trialsIn(cases: string): Promise<Trial[]> {
  const labels: Labels = JSON.parse(readFileSync(join(cases, "labels.json"), "utf8"));
  const trials: Trial[] = [];
  for (const [
    id,
    {
      expect: [fault],
    },
  ] of Object.entries(labels)) {
    if (
      !fault?.causes.some((cause) => cause.startsWith("performance.")) ||
      !existsSync(join(cases, id, "metrics.json"))
    )
      continue;
    const records = await trafficOf(join(cases, id));
    const [start] = servicesIn(records)
      .filter((service) => seenOf(service, "latency:seconds").length > 0)
      .sort((a, b) => reachedFrom(b, calleesOf).size - reachedFrom(a, calleesOf).size);
    if (start) trials.push({ records, start, culprit: fault.subject });
  }
  return trials;
}

function byKrca(threshold: number): (trial: Trial) => string[] {
  return ({ start }) => [...new Set(drillDown(start, threshold).map(({ call }) => call.callee.name))];
}

const [cases] = process.argv.slice(2);
if (!cases) throw new Error("Usage: npm run eval:krca -- CASES");
const trials = await trialsIn(cases);
if (trials.length === 0) throw new Error(`No case in ${cases} has a slow service and metrics`);

const rankings: [string, (trial: Trial) => string[] | Promise<string[]>][] = [
  ...[publishedThreshold, 0.6, 0.4, 0.2, 0].map((threshold): (typeof rankings)[number] => [
    `KRCA, threshold ${threshold}`,
    byKrca(threshold),
  ]),
  ["ongrid", async ({ records, start }) => (await seedsFor(records, start)).seeds.map(({ name }) => name)],
];
const scoring = rankings.map(async ([ranking, rank]) => {
  const places = await Promise.all(trials.map(async (trial) => (await rank(trial)).indexOf(trial.culprit)));
  const within = (seats: number): number => places.filter((place) => place >= 0 && place < seats).length;
  return { ranking, cases: trials.length, first: within(1), "in top three": within(3) };
});
const scores = await Promise.all(scoring);
console.table(scores);

const ours = scores.at(-1);
if (
  scores
    .slice(0, -1)
    .some((baseline) => !ours || baseline.first >= ours.first || baseline["in top three"] > ours["in top three"])
) {
  console.error("The ranking does not beat KRCA");
  process.exitCode = 1;
}
