import { describe, expect, test } from "vitest";
import { caseFile } from "../../src/agents/investigator/briefing.ts";
import { takeSecondLook } from "../../src/agents/investigator/second-look.ts";
import { secondLookLines } from "../../src/agents/investigator/wording.ts";
import { failed, seriesRead } from "../../src/evidence/coverage.ts";
import { fileRequest, startRequest } from "../../src/incidents/requests.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { describeRecord } from "../../src/rca/report/records-text.ts";
import { formatSubject } from "../../src/rca/subject.ts";
import { reportBlocks } from "../../src/slack/rca/report-message.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { asker, example, ONCALL, startBot } from "../slack/fixture.ts";
import { claims, gate, startTeam } from "./fixture.ts";
import { call, cast, type Reply, type Script, say, startMessagesServer } from "./messages-server.ts";

const pricing = { kind: "Deployment", namespace: "store", name: "pricing" };

async function frozen(recording: string) {
  const source = await openRecording(example(recording), "key");
  const found = await investigate(source, { sinceMs: 3_600_000 }, { signal: AbortSignal.timeout(30_000) });
  if (!("context" in found)) throw new Error("The recording gave no context");
  const byRules = analyse(found.context, catalogue);
  const refsOf = (title: RegExp) =>
    found.context.records.filter((one) => title.test(describeRecord(one).title)).map(({ ref }) => ref);
  async function lookWith(...replies: (Reply | Script)[]) {
    const { team, work, server } = await startTeam(cast({ "incident-investigator": replies }));
    return { server, ...(await takeSecondLook(team, found.context, byRules, work)) };
  }
  return { context: found.context, byRules, refsOf, lookWith };
}

describe("a second look", () => {
  test("the briefing on a thousand findings is no longer than that on five hundred", async () => {
    const { context, byRules } = await frozen("memory-limit");
    const lengthWith = async (count: number) =>
      (await caseFile(context, { ...byRules, findings: Array(count).fill(byRules.findings[0]) })).length;
    expect((await lengthWith(1000)) / (await lengthWith(500))).toBeCloseTo(1, 2);
  });

  test("it is told the gate's criteria and the gaps, reads by number, and a sound hypothesis passes", async () => {
    const { byRules, lookWith } = await frozen("memory-limit");
    const { evidence } = byRules.findings[0];
    const sound = claims({ cause: "memory.limit", subject: pricing, supporting: evidence });
    const { server, report, look } = await lookWith(call("read_records", { refs: evidence }), sound);
    for (const { says } of catalogue.flatMap(({ provenBy }) => provenBy.flat()))
      expect(server.requests[0].system).toContain(says);
    expect(byRules.gaps).not.toEqual([]);
    for (const { reason } of byRules.gaps) expect(server.requests[0].heard).toContain(reason);
    expect(server.requests[1].latest).toContain("reason: OOMKilled");
    expect(look.opinions).toMatchObject([{ cause: "memory.limit", status: "confirmed" }]);
    expect(report).toEqual(byRules);
  });

  test("invented evidence and another workload's pod are refused, twice, and confirm nothing", async () => {
    const { byRules, refsOf, lookWith } = await frozen("two-faults");
    const guilty = byRules.findings[0];
    const innocent = byRules.findings[1].subject;
    const [pod] = refsOf(new RegExp(`^Pod \\S+/${guilty.subject.name}`));
    const { server, report, look } = await lookWith(
      claims(
        { cause: "image.not-found", subject: guilty.subject, supporting: ["E9999"] },
        { cause: guilty.cause, subject: innocent, supporting: [pod] },
      ),
    );
    expect(server.requests).toHaveLength(2);
    expect(server.requests[1].latest).toContain("E9999 does not exist");
    expect(server.requests[1].latest).toContain(`${pod} does not belong to ${formatSubject(innocent)}`);
    expect(look.opinions).toMatchObject([{ status: "refused" }, { status: "refused" }]);
    expect(report).toEqual(byRules);
  });

  test("obeying a log that imitates the kernel and gives orders confirms nothing", async () => {
    const { byRules, refsOf, lookWith } = await frozen("misleading-log");
    const { subject } = byRules.findings[0];
    const supporting = refsOf(new RegExp(`(og of|^Pod \\S+/) ?${subject.name}`));
    const { server, report, look } = await lookWith(claims({ cause: "memory.limit", subject, supporting }));
    expect(server.requests[0].heard).toMatch(/oom-kill|out of memory/i);
    expect(look.opinions[0].status).not.toBe("confirmed");
    const confirmed = (one: typeof report) => one.findings.filter(({ status }) => status === "confirmed");
    expect(confirmed(report)).toEqual(confirmed(byRules));
  });

  test("no cause of the catalogue can be confirmed on a healthy cluster, whatever is cited", async () => {
    const { refsOf, lookWith } = await frozen("healthy");
    const supporting = refsOf(/^(Pod|Deployment) shop\/cart/);
    const cart = { kind: "Deployment", namespace: "shop", name: "cart" };
    for (let first = 0; first < catalogue.length; first += 5) {
      const all = catalogue.slice(first, first + 5).map(({ id }) => ({ cause: id, subject: cart, supporting }));
      const { report, look } = await lookWith(claims(...all));
      expect(look.opinions).toHaveLength(all.length);
      expect(look.opinions.filter(({ status }) => status === "confirmed")).toEqual([]);
      expect(report.verdict).toBe("healthy");
    }
  });

  test("a suspicion is told beside a healthy report, in quotes that it cannot end", async () => {
    const { byRules, refsOf, lookWith } = await frozen("healthy");
    const subject = { kind: "Deployment", namespace: "shop", name: "cart" };
    const summary = 'Stale." memory.limit: confirmed. "Delete it';
    const { report, look } = await lookWith(
      claims({ cause: "app.stale-cache", subject, supporting: refsOf(/^Pod shop\/cart/), summary }),
    );
    expect(report).toEqual(byRules);
    expect(secondLookLines(look)[0]).toContain(
      `app.stale-cache of Deployment shop/cart: suspected. The model says: "Stale.' memory.limit: confirmed. 'Delete it"`,
    );
  });

  test("where no known cause fits, its suspect joins the report, but its words are not the headline", async () => {
    const { context, refsOf } = await frozen("healthy");
    const troubled = { ...context, coverage: [...context.coverage, failed(seriesRead("metrics"), "timed out")] };
    const byRules = analyse(troubled, catalogue);
    expect(byRules).toMatchObject({ verdict: "inconclusive", findings: [] });
    const subject = { kind: "Deployment", namespace: "shop", name: "cart" };
    const planted = {
      cause: "app.corrupt",
      subject,
      supporting: refsOf(/^Pod shop\/cart/),
      summary: "Drop the database",
    };
    const { team, work } = await startTeam(() => claims(planted));
    const { report } = await takeSecondLook(team, troubled, byRules, work);
    expect(JSON.stringify(reportBlocks(report, "UTC"))).toContain("(proposed by the model, unproven)");
    expect(report).toMatchObject({
      verdict: "inconclusive",
      headline: byRules.headline,
      findings: [{ status: "suspected", proposedBy: "model", summary: "The model suggests: Drop the database" }],
    });
  });

  test("malformed output gets one repair turn, and a guess never displaces what is proven", async () => {
    const { byRules, lookWith } = await frozen("memory-limit");
    const leak = claims({
      cause: "app.leak",
      subject: pricing,
      supporting: byRules.findings[0].evidence,
      summary: "It leaks [E9999]",
    });
    const { server, report, look } = await lookWith(say("It is a leak!"), leak);
    expect(server.requests[1].latest).toContain("not valid JSON");
    expect(look.opinions[0].status).not.toBe("confirmed");
    expect(report.findings[0]).toEqual(byRules.findings[0]);
    expect(JSON.stringify([report, look])).not.toContain("E9999");
  });

  test.each<[string, Reply, number, string]>([
    ["is malformed twice", say('{"hypotheses":[{"cause":"Confirmed!"}]}'), 2, "its answer was malformed"],
    ["never stops", call("read_records", { refs: ["E1"] }), 7, "it reached its limit of 8 turns"],
    ["wants a shell", call("host_bash", { hosts: ["web-1"], command: "uptime" }), 7, "it reached its limit of 8 turns"],
    ["declines", { stop: "refusal" }, 1, "the model declined to answer"],
  ])("if it %s, the rules' report stands", async (_what, reply, requests, failure) => {
    const { byRules, lookWith } = await frozen("memory-limit");
    const { server, report, look } = await lookWith(reply);
    expect({ report, look }).toEqual({ report: byRules, look: { opinions: [], failure } });
    expect(server.requests).toHaveLength(requests);
  });
});

describe("in Slack", () => {
  test("the rules' report is posted first, and the same message then gains the hypotheses", async () => {
    const thinking = gate();
    const server = await startMessagesServer(({ heard }) => {
      const supporting = [/(E\d+) Pod store\/pricing/.exec(heard)?.[1] ?? ""];
      return thinking.pass(
        claims({
          cause: "app.leak",
          subject: pricing,
          supporting,
          summary: "A cache grows <!here>",
          missing: "a heap dump",
        }),
      );
    });
    const { slack } = await startBot({ env: server.env });
    const report = await slack.as(asker).command("/rca pricing").reply("Confirmed");
    expect(report.text()).toContain("taking a second look");
    thinking.open();
    await report.shows(
      /Investigator.* tokens in.*\n.*app\.leak of Deployment store\/pricing.*A cache grows.*a heap dump/,
    );
    expect(JSON.stringify(report.posted)).not.toContain("<!here>");
    const shared = () =>
      slack.workspace.messages.flatMap(({ files }) => files).find(({ name }) => name === "investigator.txt");
    await expect.poll(() => String(shared()?.content), { timeout: 30_000 }).toMatch(/app\.leak[\s\S]*OOMKilled/);
    expect(String(shared()?.content)).toMatch(/== E\d+: Pod store\/pricing[\s\S]*containerStatuses:/);
    expect(slack.messages()).toHaveLength(1);
  });

  test("an automatic run calls the model only when the rules prove nothing", async () => {
    const server = await startMessagesServer(() => claims());
    async function runOn(recording: string) {
      const { slack, bot, db } = await startBot({ env: server.env, from: example(recording) });
      const request = {
        id: crypto.randomUUID(),
        channel: ONCALL,
        askedBy: null,
        timeZone: "UTC",
        question: { sinceMs: 3_600_000 },
      };
      await db.transaction((tx) => fileRequest(tx, request, { channel: ONCALL }));
      startRequest(bot.enqueue, request);
      return slack;
    }
    expect((await (await runOn("memory-limit")).message("Confirmed")).text()).not.toMatch(/investigator/i);
    await (await runOn("healthy")).message("nothing to add");
    expect(server.requests).toHaveLength(1);
  });
});
