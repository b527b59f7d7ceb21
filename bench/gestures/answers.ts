import { setTimeout as sleep } from "node:timers/promises";
import { median } from "simple-statistics";
import type { PostedMessage } from "../../src/playground/slack/workspace.ts";
import { ASKER, CHANNEL, type RunningBot } from "../history/bot.ts";
import { onClusters } from "./on-clusters.ts";

const TRIES = 5;
/** Slack's rate limits must not be what is measured. */
const PAUSE_MS = 1300;
export const PATIENCE_MS = 120_000;

/** A command, a mention in the last report's thread, or a button of that report. */
const GESTURES = [
  "/rca team-0/service-5",
  "/rca in team-0",
  "/rca",
  "/rca changes team-0/service-5",
  "@logs",
  "@grep order 77",
  "@events",
  "@status",
  "@still broken?",
  "@how do I fix it?",
  "@and service-6?",
  "@was it DNS?",
  "@what is firing?",
  "@chart memory",
  "@help",
  "@E1",
  "Evidence",
  "Run again",
];

export function until<Found>({ workspace }: RunningBot, look: () => Found | undefined): Promise<Found> {
  return workspace.until(look, AbortSignal.timeout(PATIENCE_MS));
}

export async function answerTo(bot: RunningBot, gesture: string, report?: PostedMessage): Promise<PostedMessage> {
  const { slack, workspace } = bot;
  const envelope =
    gesture.startsWith("/") || !report
      ? slack.gestures.command(ASKER, CHANNEL, gesture)
      : gesture.startsWith("@")
        ? slack.gestures.mention(ASKER, CHANNEL, gesture.slice(1), report.ts)
        : slack.gestures.click(ASKER, report, gesture);
  const before = workspace.messages.length;
  const isAnswer = ({ text, files }: PostedMessage): boolean => files.length === 0 && !text.includes("Looking at");
  await slack.deliver(envelope);
  const answer = await until(bot, () => workspace.messages.slice(before).find(isAnswer));
  if (/could not|cannot propose|found nothing|did not understand/.test(answer.text))
    throw new Error(`${gesture} got: ${answer.text}`);
  return answer;
}

async function measure(bot: RunningBot, gestures: string[]): Promise<string[]> {
  await answerTo(bot, GESTURES[0] ?? "");
  const cells: string[] = [];
  for (const gesture of gestures) {
    const report = await answerTo(bot, GESTURES[0] ?? "");
    if (!report.text.includes("Confirmed")) throw new Error(`the planted fault ended as: ${report.text}`);
    await sleep(PAUSE_MS);
    bot.longestStall();
    const times: number[] = [];
    while (times.length < TRIES && (times[0] ?? 0) < 5000) {
      const askedAt = performance.now();
      await answerTo(bot, gesture, report);
      times.push(performance.now() - askedAt);
      await sleep(PAUSE_MS);
    }
    await bot.untilIdle();
    cells.push(`${Math.round(median(times))} ms (${bot.longestStall()})`);
  }
  return cells;
}

/** From each gesture to its answer in Slack. A number among the words takes only the first so many gestures. */
export function benchAnswers(words: string[]): AsyncGenerator<string[]> {
  const gestures = GESTURES.slice(0, Number(words.find(Number) ?? GESTURES.length));
  return onClusters(words, gestures, ({ bot }) => measure(bot, gestures));
}
