import { buttonsOf } from "../../src/playground/slack/gestures.ts";
import type { PostedMessage } from "../../src/playground/slack/workspace.ts";
import { answerTo, PATIENCE_MS } from "./answers.ts";
import { ASKER, type RunningBot } from "./bot.ts";
import { onClusters } from "./on-clusters.ts";

type Step = (bot: RunningBot, report: PostedMessage) => Promise<unknown>;

function until({ workspace }: RunningBot, look: () => unknown): Promise<unknown> {
  return workspace.until(look, AbortSignal.timeout(PATIENCE_MS));
}

const answered =
  (gesture: string): Step =>
  (bot, report) =>
    answerTo(bot, gesture, report);

const STEPS: Record<string, Step> = {
  Evidence: answered("Evidence"),
  "A record": answered("@E1"),
  "A follow-up about one workload": answered("@rca team-0/service-5"),
  "Propose fix": (bot, report) =>
    answerTo(bot, buttonsOf(report).find(({ text }) => text.text.startsWith("Propose fix"))?.text.text ?? "", report),
  async Right(bot, report) {
    await bot.slack.deliver(bot.slack.gestures.click(ASKER, report, "Right"));
    await until(bot, () => JSON.stringify(report.blocks).includes("Marked right"));
  },
  async "Wrong, to its form"(bot, report) {
    await bot.slack.deliver(bot.slack.gestures.click(ASKER, report, "Wrong"));
    await until(bot, () => bot.workspace.dialogs.has(ASKER.id));
  },
  async "The form, to its test case"(bot) {
    await bot.slack.deliver(bot.slack.gestures.submit(ASKER, { "The cause": "none" }));
    await until(bot, () => bot.workspace.messages.some(({ files }) => files.some(({ name }) => name.endsWith(".zip"))));
  },
  postmortem: answered("@postmortem"),
};

async function measure(bot: RunningBot): Promise<string[]> {
  const report = await answerTo(bot, "/rca");
  await bot.untilIdle();
  const cells: string[] = [];
  for (const step of Object.values(STEPS)) {
    bot.longestStall();
    const askedAt = performance.now();
    await step(bot, report);
    const ms = Math.round(performance.now() - askedAt);
    await bot.untilIdle();
    cells.push(`${ms} ms (${bot.longestStall()})`);
  }
  return cells;
}

/** What people do with a report on the whole cluster, once each. */
export function benchButtons(words: string[]): AsyncGenerator<string[]> {
  return onClusters(words, Object.keys(STEPS), measure);
}
