import { expect, test } from "vitest";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { sceneOf } from "../../src/rca/facts/scene.ts";
import { wrap } from "../../src/rca/report/pictures/canvas.ts";
import { chartSvg } from "../../src/rca/report/pictures/chart.ts";
import { pathOf, timelineOf } from "../../src/rca/report/pictures/story.ts";
import { storySvg } from "../../src/rca/report/pictures/story-svg.ts";
import { pictureFiles } from "../../src/slack/rca/report-files.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { hour, projectFile, signal } from "../sources/reading.ts";
import { investigateShop, latency, minute, now, ofService, step, withCalm } from "./shop.ts";

const widthOf = (png: Buffer) => (png.toString("latin1", 1, 4) === "PNG" ? png.readUInt32BE(16) : undefined);

test("a lowered limit is drawn as the trigger, before the failure, and there is no chart", async () => {
  const source = await openRecording(projectFile("examples/recordings/memory-limit"), "key");
  const found = await investigate(source, { sinceMs: hour }, { signal });
  const context = "context" in found ? found.context : expect.unreachable();
  const report = analyse(context, catalogue);
  const finding = report.findings[0] ?? expect.unreachable();
  expect(pathOf(finding, sceneOf(context)).map(({ title }) => title)).toEqual([
    "pricing",
    "Confirmed: memory.limit",
    "Change to pricing",
  ]);
  const roles = timelineOf(finding, report).map(({ role }) => role);
  expect(roles.filter((role) => role !== "change")).toEqual(["trigger", "failure"]);
  expect((await pictureFiles(report, context, "UTC")).map(({ name, content }) => [name, widthOf(content)])).toEqual([
    ["path.png", 1120],
  ]);
});

test("a metric cause is drawn from the service asked about, with a chart in the asker's time", async () => {
  const slow = ["web", "cart", "pay"].flatMap((name) => latency(name, step(0.02, 1)));
  const { report, context } = await investigateShop(
    withCalm(slow, ofService("cpu_throttled:rate", "pay", step(0, 1))),
    { target: "web" },
  );
  const [path, chart] = await pictureFiles(report, context, "Asia/Kolkata");
  expect(path?.altText).toMatch(
    /^web: is slow.* → cart: is slow.* → pay: is slow.* → Confirmed: performance\.cpu: pay ran short of CPU/,
  );
  expect(chart?.altText).toMatch(
    /^throttled CPU time of pay \(E\d+\), p50 latency of pay .*onset at 08:20:00 Asia\/Kolkata$/,
  );
  expect(chart && widthOf(chart.content)).toBe(1120);
});

test("a healthy report has no picture", async () => {
  const { report, context } = await investigateShop(withCalm());
  expect(await pictureFiles(report, context, "UTC")).toEqual([]);
});

test("the chart marks the onset on an axis in the same zone, and leaves a gap where samples are missing", async () => {
  const points = [60, 59, 58, 20, 19, 0].map((ago): [number, number] => [now - ago * minute, ago]);
  const svg = await chartSvg([{ title: "latency", unit: "seconds", points }], now - 20 * minute, "Asia/Kolkata");
  expect(svg).toContain(">onset 08:10:00<");
  expect(svg).toContain(">08:00<");
  expect(/aria-roledescription="line mark" d="([^"]*)"/.exec(svg)?.[1]?.match(/M/g)).toHaveLength(3);
});

test("a cluster's text stays text", async () => {
  const text = '</text><image href="x.png"/> & \u0000\ud800';
  const steps = [{ role: "cause" as const, title: text, text }];
  const story = storySvg(
    { heading: text, isConfirmed: true, steps, moments: [{ role: "failure", at: now, text }], end: now },
    "UTC",
  );
  const chart = await chartSvg([{ title: text, unit: "rate", points: [[now, 1]] }], now, "UTC");
  for (const svg of [story, chart]) expect(svg).not.toMatch(/<image|& |\0|\p{Cs}/u);
});

test("long text is wrapped and cut, even with no spaces in it", () => {
  expect(wrap("one two three four five", 9, 2)).toEqual(["one two", "three fo…"]);
  expect(wrap("abcdefghij", 4, 3)).toEqual(["abcd", "efgh", "ij"]);
});
