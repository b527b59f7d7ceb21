import { expect, test } from "vitest";
import type { TargetStatus } from "../../src/approvals/actions/declaration.ts";
import type { Approvals } from "../../src/approvals/approvals.ts";
import type { Proposal } from "../../src/approvals/proposals.ts";
import { judge } from "../../src/approvals/recovery/judge.ts";
import { verify } from "../../src/approvals/recovery/verify.ts";
import { fileSchema } from "../../src/config/config.ts";
import { failed } from "../../src/evidence/coverage.ts";
import type { Collector, Source } from "../../src/graph/source.ts";
import { baselineIn } from "../../src/incidents/baseline.ts";
import { openRecording } from "../../src/sources/recording/open.ts";
import { latency, level, minute, now, ofService, recordShop, step, withCalm } from "../metrics/shop.ts";
import { ago, ask, deployment, logOf, looping } from "../rca/cluster.ts";

interface Night {
  series?: ReturnType<typeof withCalm>;
  collector?: Collector;
  observation?: TargetStatus["state"];
  ranMinutesAgo?: number;
  /** What prompted the action. */
  was?: string;
  /** Of the target when the action was proposed. */
  uid?: string;
}

/** One look at StatefulSet shop/stock, whose pod is well and came up 55 s ago, and again 40 s ago. */
async function look({ series = withCalm(), observation = "up", ranMinutesAgo = 6, uid = "", ...night }: Night) {
  const recording = await openRecording(recordShop(series, {}), "key");
  const source: Source = async (...args) => {
    const view = await recording(...args);
    const pods = async () => ({ records: [], coverage: [] });
    return { ...view, collectors: view.collectors.map((one) => ({ ...one, pods, ...night.collector })) };
  };
  const approvals = {
    config: fileSchema.parse({ channels: [{ id: "C1" }] }),
    clusters: [{ name: "prod", source }],
    executor: { observe: async () => ({ state: observation, text: "1 ready of 1 wanted" }) },
  } as unknown as Approvals;
  const subject = { kind: "StatefulSet", namespace: "shop", name: "stock" };
  const symptoms = [{ kind: night.was ?? "not-ready", subject, text: "was unwell" }];
  const proposal = {
    ...{ channel: "C1", ran: { text: "", mark: "" } },
    ...{ now: new Date(now), ranAt: new Date(now - ranMinutesAgo * minute), upSince: new Date(now - 40_000) },
    firstUpAt: new Date(now - 55_000),
    plan: { action: { kind: "rollback", cluster: "prod", subject, uid }, baseline: { about: subject, symptoms } },
  } as Proposal;
  return verify(approvals, proposal, new AbortController().signal);
}

const slow = (until?: number) => withCalm(latency("stock", step(0.02, 0.4, 20, until)));
const refusing = (source: "logs" | "prometheus") => async () => ({
  records: [],
  coverage: [failed({ source, topic: { type: source === "logs" ? "log" : "series" }, what: "" }, "refused")],
});
const idle = ofService("requests:rate", "stock", step(10, 0, 3));
const failing = (until?: number) => ofService("errors:ratio", "stock", step(0, 1, 20, until));

test.each<[string, Night, string, RegExp]>([
  ["calm metrics", {}, "recovered", /stock is ready. A fresh RCA of the last 55 s/],
  ["a slowdown that has ended", { series: slow(4), was: "slow" }, "recovered", /latency of stock came back/],
  ["errors that have ended", { series: withCalm(failing(4)), was: "failing-requests" }, "recovered", /errors of stock/],
  [
    "errors that ended with the traffic",
    { series: withCalm(failing(3), idle), was: "failing-requests" },
    "unverified",
    /under traffic/,
  ],
  ["a slowdown that goes on", { series: slow() }, "still-failing", /20 ms to 400 ms/],
  [
    "a slowdown older than an hour",
    { series: withCalm(latency("stock", level(0.4))), was: "slow" },
    "unverified",
    /back down/,
  ],
  ["a history that shows the target as it was", { uid: "set-stock" }, "unverified", /does not show this change/],
  ["a rollout that has not completed", { observation: "waiting" }, "unverified", /fresh RCA/],
  ["no metrics", { collector: { traffic: refusing("prometheus") } }, "unverified", /fresh RCA/],
  ["no logs", { collector: { pods: refusing("logs") } }, "unverified", /fresh RCA/],
])("a healthy RCA with %s", async (_, night, state, text) => {
  expect((await look(night)).ending).toMatchObject({ state, text: expect.stringMatching(text) });
});

test("a recovery cites the pods that serve", async () => {
  expect((await look({})).ending?.evidence).toMatchObject([
    { title: "Pod shop/stock-0", excerpt: "Running; app: ready" },
  ]);
});

test("a workload that goes down again must settle anew", async () => {
  expect(await look({ observation: "waiting", ranMinutesAgo: 1 })).toEqual({ upSince: null });
});

const web = { kind: "Deployment", namespace: "shop", name: "web" };
const requests = (route: string, status: number) => {
  const app = deployment("web");
  return { objects: [app], files: logOf(app.pod, `"GET ${route} HTTP/1.1" ${status} 12`, { times: 30 }) };
};
const saying = (line: string) => {
  const app = deployment("web");
  return { objects: [app], files: logOf(app.pod, line, { times: line ? 30 : 0 }) };
};
const diedAfter = (minutes: number) => {
  const terminated = { exitCode: 137, reason: "OOMKilled", startedAt: ago(minutes + 1), finishedAt: ago(1) };
  return { objects: [deployment("web", { state: { ...looping(137), lastState: { terminated } } })] };
};

test.each([
  [
    "requests are served",
    requests("/pay", 500),
    requests("/pay", 200),
    "recovered",
    /has served \d+ requests and failed 0/,
  ],
  ["every request still fails", requests("/pay", 500), requests("/pay", 500), "still-failing", /fails every request/],
  ["the log is empty", requests("/pay", 500), saying(""), "unverified", /fails every request.*no request is seen/],
  ["the log only says that it is up", requests("/pay", 500), saying("ready"), "unverified", /no request is seen/],
  ["only probes are answered", requests("/pay", 500), requests("/healthz", 200), "unverified", /no request/],
  ["another route is served", requests("/pay", 500), requests("/cart", 200), "unverified", /no request for .*pay/],
  ["an error has stopped", saying("ERROR queue is locked"), saying(""), "unverified", /no request is seen/],
  ["nothing was wrong", saying("ready"), saying("ready"), "unverified", /saw nothing wrong before/],
  ["it has outlived its last run", diedAfter(1), saying(""), "recovered", /web is ready/],
  ["it has not outlived its last run", diedAfter(180), saying(""), "unverified", /180 minutes before it died/],
])("after a restart, %s", async (_, before, after, state, text) => {
  const question = { target: "web" };
  const baseline = baselineIn((await ask({ ...before, question })).context, web);
  for (const { top } of after.objects) top.status.updatedReplicas = 1;
  const { context } = await ask({ ...after, question: { ...question, sinceMs: 300_000 } });
  const { ending } = await judge({ kind: "restart", subject: web, uid: "old" }, baseline, context, async () => context);
  expect(ending).toMatchObject({ state, text: expect.stringMatching(text) });
});
