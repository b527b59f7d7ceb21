import { expect, test } from "vitest";
import { actionsFor } from "../../src/approvals/fix.ts";
import { judge } from "../../src/approvals/recovery/judge.ts";
import { baselineIn } from "../../src/incidents/baseline.ts";
import { openScenarios } from "../../src/playground/scenarios.ts";
import { simulatedExecutor } from "../../src/playground/simulated-executor.ts";
import { analyse } from "../../src/rca/analyse.ts";
import { catalogue } from "../../src/rca/causes/catalogue.ts";
import { investigate } from "../../src/rca/collect/investigate.ts";
import { targetText } from "../../src/rca/subject.ts";

const signal = new AbortController().signal;

test.each([
  ["memory-limit", 1],
  ["bad-rollout", 1],
  ["service-selector", 1],
  ["three-service-chain", 1],
  ["two-faults", 2],
  ["feature-flag", 1],
])("in %s, each offered fix ends in Recovered, in either order", async (name, count) => {
  for (const order of count > 1 ? ["as listed", "reversed"] : ["as listed"]) {
    const scenarios = await openScenarios();
    const { source, target } = scenarios.find((one) => one.name === name);
    const executor = simulatedExecutor(scenarios);
    const read = async (target: string, sinceMs: number) =>
      (await investigate(source, { target, sinceMs }, { signal })).context;
    const context = await read(target, 3_600_000);
    const { findings } = analyse(context, catalogue);
    expect(findings).toHaveLength(count);
    for (const finding of order === "reversed" ? findings.toReversed() : findings) {
      const baseline = baselineIn(context, finding.subject, finding);
      const { action } = await executor.plan(actionsFor(finding, name)[0], signal);
      expect(await executor.observe(action, await executor.run(action, "id", signal), signal)).toMatchObject({
        state: "up",
      });
      const about = targetText(baseline.about);
      const { ending } = await judge(action, baseline, await read(about, 3000), () => read(about, 3_600_000));
      expect(ending.state, ending.text).toBe("recovered");
    }
  }
});

test("an action that no recording follows is neither a recovery nor a failure", async () => {
  const executor = simulatedExecutor(await openScenarios());
  const subject = { kind: "Deployment", namespace: "store", name: "pricing" };
  const { action } = await executor.plan({ kind: "restart", cluster: "memory-limit", subject }, signal);
  expect(await executor.observe(action, await executor.run(action, "id", signal), signal)).toMatchObject({
    state: "moot",
  });
});
