import { expect, test } from "vitest";
import { readContext } from "../../src/incidents/contexts.ts";
import { call, cast, say, startMessagesServer } from "../agents/messages-server.ts";
import { asker, colleague, example, TEAM } from "../slack/fixture.ts";
import { again, alert, pricingCrashes, resolved } from "./alerts.ts";
import { count, startAlerting } from "./fixture.ts";

test("a muted incident takes its flapping alert quietly, speaks when the mute ends, and tells it all in a postmortem", async () => {
  const { slack, db, fire, cards, settled } = await startAlerting();
  await slack.as(asker).mention("mute 2h").privateReply("only in the thread of an incident");
  const odd = alert("Odd | <img src=x> [a](http://example.com)", { namespace: "store", service: "pricing" });
  await fire(pricingCrashes, odd);
  const card = await slack.message("Firing: Deployment store/pricing");
  const report = await card.reply("memory.limit");
  await slack.as(asker).mention("mute a while", card).privateReply("is not a duration");
  await slack
    .as(asker)
    .mention("mute 2h", card)
    .reply(/@asker muted incident 1 until .*Europe\/Berlin/);
  await fire(resolved(pricingCrashes), resolved(odd));
  await card.shows("Resolved");
  const second = again(pricingCrashes);
  await fire(second);
  await card.shows(/🔕 Firing: Deployment store\/pricing, 1 of 3 alerts[\s\S]*muted until/);
  await settled();
  expect([cards().length, await count(db, "rca_requests")]).toEqual([1, 1]);

  await db.query("UPDATE incidents SET muted_until = now()");
  await card.reply("The mute is over, and incident 1 still has 1 alert firing");
  await slack.as(colleague).click(report, "Right").acknowledged;
  await report.shows("Marked right by @colleague");
  await db.query(
    `INSERT INTO proposals (id, channel, thread_ts, requested_by, time_zone, title, target, plan, reason, evidence,
       expires_at, state, decided_by, decided_at, ended_at, outcome)
     VALUES (gen_random_uuid(), $1, $2, $3, 'UTC', 'Roll back pricing', '', '{}', '', '[]', now(), 'recovered', $4, now(),
       now(), '{"text": "All pods are ready."}')`,
    [card.posted.channel, card.posted.ts, asker.id, colleague.id],
  );
  await fire(resolved(second));
  const draft = await slack.as(asker).mention("postmortem", card).reply("timeline of incident 1");
  const text = String((await draft.files())["postmortem-1.md"]);
  expect(text).toMatch(/^# Incident 1: Deployment store\/pricing\n[\s\S]*Europe\/Berlin[\s\S]*- Resolved: /);
  expect(text).toMatch(/\*\*confirmed\*\*: memory.limit in Deployment store\/pricing/);
  expect(text).toMatch(/\| Change \| .*256Mi to 64Mi/);
  expect(text).toMatch(
    /CrashLooping fired[\s\S]*\| Finding \| confirmed[\s\S]*Muted for 2 h \| asker[\s\S]*marked right[\s\S]*Approved: Roll back pricing \| colleague[\s\S]*recovered. All pods[\s\S]*CrashLooping resolved/,
  );
  expect(text).toContain(String.raw`Odd \| \<img src=x\> \[a\](http\://example.com)`);
});

test("a card links to runbooks and dashboards, and to nothing but the web, with no credentials", async () => {
  const { slack, fire } = await startAlerting();
  const on = (name: string, rest: object) => alert(name, { namespace: "store", deployment: "pricing" }, rest);
  const dashboard = "https://grafana.example/d/a87fb0d919ec0ea5f6543124e16c42a5/pods?orgId=1&var-namespace=store";
  const document = "https://docs.example/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit#heading=h.x7";
  await fire(
    on("A", { annotations: { runbook_url: document }, dashboardURL: `${dashboard}&auth_token=canary` }),
    on("B><!channel>", { annotations: { runbook: "https://me:canary@wiki.example/a|b><!here>", dashboard } }),
    on("C", {
      annotations: { runbook_url: "javascript:alert(1)", dashboard_url: `https://x.example/${"a".repeat(2000)}` },
    }),
  );
  const card = await slack.message("Firing");
  const sent = JSON.stringify(card.posted.blocks);
  expect(sent.match(/<[^>]*>/g)).toEqual([
    `<${document}|Runbook for A (docs.example)>`,
    `<${dashboard.replace("&", "&amp;")}|Dashboard for A (grafana.example)>`,
    "<https://wiki.example/a%7Cb%3E%3C!here%3E|Runbook for B&gt;&lt;!channel&gt; (wiki.example)>",
  ]);
});

test("an automatic run asks the model only when the rules prove nothing", async () => {
  const server = await startMessagesServer(cast({ "incident-investigator": [say('{"hypotheses":[]}')] }));
  const { slack, fire, settled } = await startAlerting({ env: server.env, from: example("two-faults") });
  await fire(alert("Stuck", { namespace: "souk", deployment: "coupons" }));
  await (await slack.message("souk/coupons")).reply("Confirmed");
  await settled();
  expect(server.from("incident-investigator")).toHaveLength(0);
  await fire(alert("Slow", { namespace: "souk", deployment: "help" }));
  await (await slack.message("Firing: Deployment souk/help")).reply("The model has nothing to add");
});

test("specialist-sre reads incidents, and a limited channel's reads none of another's", async () => {
  const tools = [
    call("get_active_incidents", {}),
    call("get_incident_detail", { incident: 1 }),
    call("correlate_incident", { incident: 1 }),
  ];
  const heard: string[] = [];
  const listening = [...tools, say("P2.")].map((reply) => ({ latest }: { latest: string }) => {
    heard.push(latest);
    return reply;
  });
  const dispatch = call("dispatch", { persona: "specialist-sre", task: "How bad is it?" });
  const server = await startMessagesServer(
    cast({ default: [dispatch, say("It is a P2.")], "specialist-sre": listening }),
  );
  const file = { channels: [{ id: TEAM, namespaces: ["bank"] }] };
  const { slack, fire } = await startAlerting({ env: server.env, file, from: example("bad-rollout") });
  await fire(alert("OrdersCrash", { namespace: "retail", deployment: "orders", severity: "critical" }));
  const card = await slack.message("Cause:");
  await slack.as(asker).mention("how bad is it?", card).reply("It is a P2");
  const [, active, detail, around] = heard.splice(0);
  expect(active).toMatch(
    /Incident 1: Deployment retail\/orders.*OrdersCrash \(critical, 1 firing\); proven cause: .*orders/,
  );
  expect(detail).toMatch(/deployment=orders[\s\S]*Finding: confirmed/);
  expect(around).toMatch(
    /Metrics around[\s\S]*memory use of orders[\s\S]*Error logs around[\s\S]*POOL_SIZE[\s\S]*Changes around[\s\S]*image/,
  );

  await slack.as(asker, TEAM).mention("how bad is it?").reply("It is a P2");
  expect(heard.join()).toMatch(/No incident is firing[\s\S]*has no incident 1[\s\S]*has no incident 1/);
  expect(heard.join()).not.toContain("orders");
});

test("what is firing is answered without reading a log", async () => {
  const { slack, db, fire } = await startAlerting();
  await fire(pricingCrashes);
  await slack.message("Firing: Deployment store/pricing");
  const answer = await slack.as(asker).mention("what is firing?").reply("Firing:");
  expect(answer.text()).toContain("KubePodCrashLooping");
  const { rows } = await db.query("SELECT context_hash FROM rca_requests WHERE asked_by IS NOT NULL");
  const { records } = await readContext(db, rows[0].context_hash);
  expect(records.map(({ content }) => content.type)).not.toContain("log");
});
