import { buttonsOf } from "../../src/playground/slack/gestures.ts";
import type { Member, PostedMessage } from "../../src/playground/slack/workspace.ts";
import type { RunningBot } from "../history/bot.ts";
import { until } from "./answers.ts";

export const labelIn = (message: PostedMessage, start: string): string | undefined =>
  buttonsOf(message).find(({ text }) => text.text.startsWith(start))?.text.text;

export const latestWith = (bot: RunningBot, start: string): Promise<PostedMessage> =>
  until(bot, () => bot.workspace.messages.findLast((message) => labelIn(message, start)));

/** Clicks the latest button whose label starts so, and waits until its message says so, or else for a dialog. */
export async function click(bot: RunningBot, member: Member, start: string, says?: RegExp): Promise<void> {
  const message = await latestWith(bot, start);
  await bot.slack.deliver(bot.slack.gestures.click(member, message, labelIn(message, start) ?? ""));
  await until(bot, () => (says ? says.test(JSON.stringify(message)) : bot.workspace.dialogs.has(member.id)));
}
