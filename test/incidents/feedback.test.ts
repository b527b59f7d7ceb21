import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { freezeCase, readCases } from "../../src/evaluation/cases.ts";
import { score } from "../../src/evaluation/score.ts";
import { exportCase } from "../../src/incidents/exported-case.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import type { Report } from "../../src/rca/report/report.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { asker, colleague, example, startBot } from "../slack/fixture.ts";

async function unpack(name: string, zip: Buffer) {
  const folder = await temporaryFolder();
  for (const [path, content] of Object.entries(unzipSync(zip))) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return (await readCases(join(folder, name.replace(".zip", ""))))[0];
}

test("Wrong keeps each person's view, and one case that the evaluation reads and fails", async () => {
  const declarations = await temporaryFolder();
  const causes = Array.from({ length: 120 }, (_, index) => ({
    id: `shop.fault-${index}`,
    meaning: "A <long> meaning & more. ".repeat(9),
    provenBy: [{ log: "never logged" }],
    summary: "It fails",
    next: "Mend it.",
  }));
  await writeFile(join(declarations, "shop.yaml"), JSON.stringify({ causes }));
  const { slack } = await startBot({ file: { declarations } });
  const report = await slack.as(asker).command("/rca pricing").reply("Confirmed");
  const zips = () => slack.workspace.messages.flatMap(({ files }) => files.filter(({ name }) => name.endsWith(".zip")));
  async function theCase(cause: string) {
    await expect
      .poll(() => zips().map(({ title }) => title), { timeout: 45_000 })
      .toEqual([expect.stringContaining(cause)]);
    return unpack(zips()[0].name, zips()[0].content as Buffer);
  }
  const open = async (member) =>
    (await slack.as(member).click(report, "Wrong").dialog()).blocks.flatMap(({ element }) =>
      element ? [element.initial_value ?? element.initial_option?.value] : [],
    );
  const subject = "The name of the workload, Service or node at fault";

  slack.as(colleague).click(report, "Right");
  await open(colleague);
  await report.shows("Marked wrong by @colleague.");
  await open(asker);
  const note = "the heap, with password=canary";
  slack.as(asker).submit({ "What happened": note, [subject]: "store/Pricing", "The cause": "memory.heap" });
  const view = "Marked wrong by @asker: memory.heap in pricing, the heap, with password=[redacted]";
  await report.shows(`${view}\n👎 Marked wrong by @colleague.`);
  const labelled = await theCase("memory.heap");
  expect(slack.calls.filter(({ method }) => method === "files.delete")).toEqual([]);
  expect(labelled.expect).toEqual([{ causes: ["memory.heap"], subject: ["pricing"] }]);
  expect(score(labelled, analyse(await freezeCase(labelled), catalogue))).toMatchObject({
    wrongly: true,
    told: "memory.limit pricing (confirmed)",
  });
  expect(await readFile(join(labelled.folder, "context.json"), "utf8")).toContain('"hash"');

  slack.as(colleague).submit({ "The cause": "shop.fault-0" });
  await report.shows(`${view}\n👎 Marked wrong by @colleague: shop.fault-0`);
  await theCase("shop.fault-0");
  expect(await open(asker)).toEqual(["the heap, with password=[redacted]", "pricing", "memory.heap"]);
  slack.as(asker).submit({});
  await theCase("memory.heap");
  expect(report.text()).toContain(view);
});

test.each(["bad-rollout", "healthy", "misleading-log", "service-selector", "three-service-chain", "two-faults"])(
  "the case exported from a report of %s gives that report's findings again",
  async (name) => {
    const told = ({ verdict, findings }: Report) => [
      verdict,
      findings.map((one) => [one.cause, one.status, one.subject, one.trigger?.text]),
    ];
    const context = await freezeCase({ id: name, folder: example(name), since: "1h", expect: [] });
    const report = analyse(context, catalogue);
    const exported = exportCase(context, report, { cause: "none" });
    const one = await unpack(exported.name, exported.zip);
    expect(one.expect).toEqual([]);
    const frozenAgain = await freezeCase(one);
    expect(told(analyse(frozenAgain, catalogue))).toEqual(told(report));
    const errorLines = ({ records }: typeof context) =>
      records.reduce(
        (sum, { content }) => sum + (content.type === "log" && content.part === "error" ? content.count : 0),
        0,
      );
    expect(errorLines(frozenAgain)).toBeLessThanOrEqual(errorLines(context));
  },
);
