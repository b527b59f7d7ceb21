import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { freezeCase, readCases } from "../../src/evaluation/cases.ts";
import { failed, isGap, kernelRead, unitsRead } from "../../src/evidence/coverage.ts";
import { recordText } from "../../src/evidence/records.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { extend } from "../../src/rca/context.ts";
import { parseContext, serialiseContext } from "../../src/rca/context-file.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { ongrid } from "../service/process.ts";
import { example } from "../slack/fixture.ts";
import { readReleased, released } from "./release.ts";

const { tables } = readReleased("database");
const request = tables.rca_requests.find(({ asked_by, state }) => asked_by && state === "reported");
const { body } = tables.frozen_contexts.find(({ hash }) => hash === request.context_hash);

test("a context of format 1 keeps its hash, its E-numbers and its text, and gives the same finding", () => {
  const context = parseContext(body);
  expect(context.hash).toBe(request.context_hash);
  expect(serialiseContext(context)).toBe(body);
  const numbered = ({ records }: typeof context) => records.map(({ ref, id, uid, from }) => [ref, id, uid, from]);
  expect(numbered(context)).toEqual(numbered(JSON.parse(body)));
  expect(() => parseContext(body.replace("POOL_SIZE", "POOL_SIZF"))).toThrow("altered");

  const report = analyse(context, catalogue);
  const { cause, status, subject } = request.outcome.findings[0];
  expect(report.findings).toMatchObject([{ cause, status, subject }]);
  const titles = new Map(request.outcome.evidence.map(({ ref, title }) => [ref, title]));
  const citedByBoth = report.evidence.filter(({ ref }) => titles.has(ref));
  expect(citedByBoth.length).toBeGreaterThan(2);
  for (const { ref, title } of citedByBoth) expect(title.replace(" (an earlier state)", "")).toBe(titles.get(ref));
  expect(context.coverage.filter(isGap)).toContainEqual(
    expect.objectContaining({ topic: { type: "units", node: "node-1" }, outcome: "unavailable" }),
  );
});

test("extended, it keeps every E-number, takes a record once, and is a context of today", async () => {
  const old = parseContext(body);
  const note = recordText(old.cluster, "ongrid", { title: "note", text: "seen later" }, old.window.to, 100);
  const { ref: _ref, ...known } = old.records[0];
  const again = failed(unitsRead("node-1"), "timed out");
  const more = { records: [known, note, note], coverage: [again, failed(kernelRead("loki", "node-1"), "down")] };
  const context = parseContext(serialiseContext(await extend(old, more, "today")));
  expect(context).toMatchObject({ extends: old.hash, rules: "today" });
  expect(context.records).toEqual([...old.records, { ...note, ref: `E${old.records.length + 1}` }]);
  expect(context.coverage.filter(({ topic }) => topic.type === "units")).toEqual([again]);
  expect(context.coverage).toHaveLength(old.coverage.length + 1);
});

test("replay says when the rules are not those that made the report, and only then", async () => {
  const folder = await temporaryFolder();
  await writeFile(join(folder, "old.json"), body);
  const old = await ongrid(["replay", join(folder, "old.json")]).exited;
  expect(old).toMatchObject({ status: 0, stdout: expect.stringContaining("POOL_SIZE") });
  expect(old.stderr).toMatch(new RegExp(`${request.context_hash}[^]*not those that made the report \\(0.1.0\\)`));

  await ongrid(["rca", "orders", "--from", example("bad-rollout"), "--save", join(folder, "new.json")]).exited;
  const fresh = await ongrid(["replay", join(folder, "new.json")]).exited;
  expect(fresh).toMatchObject({ status: 0, stderr: expect.not.stringContaining("rules") });
});

test("the release's exported case opens, with its label and its context", async () => {
  const folder = await temporaryFolder();
  const files = Object.entries(unzipSync(await readFile(released("case.zip"))));
  for (const [path, content] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  const [one] = await readCases(join(folder, dirname(files[0][0])));
  expect(one.expect).toEqual([{ causes: ["unknown"], subject: ["orders"] }]);
  expect(parseContext(await readFile(join(one.folder, "context.json"), "utf8")).hash).toBe(request.context_hash);
  const { cause, status, subject } = request.outcome.findings[0];
  expect(analyse(await freezeCase(one), catalogue).findings).toMatchObject([{ cause, status, subject }]);
});

test("the release's recording opens, and what it could not read is still a gap", async () => {
  const context = await freezeCase({ id: "old", folder: released("recording"), since: "1h", expect: [] });
  expect(context.coverage).toContainEqual(
    expect.objectContaining({ what: "NetworkPolicies in retail", outcome: "failed" }),
  );
  expect(analyse(context, catalogue).findings[0]).toMatchObject({ subject: { name: "orders" } });
});
