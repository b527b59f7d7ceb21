import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { unzipSync } from "fflate";
import { afterAll, expect, test } from "vitest";
import { exportCase } from "../../src/incidents/exported-case.ts";
import { deployment, diagnose, logOf, looping } from "./cluster.ts";

const home = mkdtempSync(join(tmpdir(), "ongrid-team-"));
afterAll(() => rmSync(home, { recursive: true }));

function ongrid(args, cwd = home, env = {}) {
  return new Promise((done) =>
    execFile(
      process.execPath,
      [resolve("dist/cli.js"), ...args],
      { cwd, env, maxBuffer: 1e8 },
      (error, stdout, stderr) => done({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

function write(path, content) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), content);
}

test("the manual's way from Wrong to right", { timeout: 180_000 }, async () => {
  const [settings, licence, store] = [...readFileSync("docs/declarations.md", "utf8").matchAll(/```yaml\n(.*?)```/gs)];
  const pay = deployment("pay", { state: looping(1) });
  const { context, ...report } = await diagnose({
    objects: [pay],
    files: logOf(pay.at(-1), "FATAL licence A7 has lapsed"),
  });
  const { name, zip } = exportCase(context, report, { cause: "shop.licence", subject: "pay" });
  for (const [path, content] of Object.entries(unzipSync(zip))) write(path, content);
  expect(await ongrid(["eval", name])).toMatchObject({ status: 1, stdout: expect.stringContaining("workload.crash") });

  write("ongrid.yaml", settings[1]);
  write("declarations/licence.yaml", licence[1]);
  write("declarations/store.yaml", store[1]);
  const recording = join(name, readdirSync(join(home, name))[0]);
  const [scored, asked] = await Promise.all([
    ongrid(["eval", name]),
    ongrid(["rca", "--from", recording, "--save", "frozen.json"]),
  ]);
  expect(scored).toMatchObject({ status: 0 });
  expect(asked.stdout).toMatch(/^CONFIRMED: pay has no valid licence.*your team's own, from licence.yaml/s);

  write("declarations/licence.yaml", licence[1].replace("refutedBy", "refutdBy"));
  const [replayed, ...stopped] = await Promise.all(
    [
      ["replay", "frozen.json"],
      ["eval", name],
      ["rca", "--from", recording],
      ["doctor", "--from", recording],
      ["serve"],
    ].map((args) => ongrid(args)),
  );
  expect(replayed.stdout).toBe(asked.stdout);
  for (const one of stopped)
    expect(one).toMatchObject({ status: 2, stderr: expect.stringMatching(/licence.yaml:\d+: .*refutdBy/) });
});

test("a cluster with no declared kind loads neither CEL nor RE2", { timeout: 60_000 }, async () => {
  const args = ["rca", "--from", "examples/recordings/bad-rollout"];
  const { status, stderr } = await ongrid(args, process.cwd(), { NODE_DEBUG: "module,esm" });
  expect(status).toBe(0);
  const loaded = new Set(stderr.match(/dist\/cli\.js|(?<=node_modules\/)(?:re2js|@marcbachmann)/g));
  expect([...loaded]).toEqual(["dist/cli.js"]);
});
