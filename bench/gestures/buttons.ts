import type { Member, PostedMessage } from "../../src/playground/slack/workspace.ts";
import { APPROVER, ASKER, CHANNEL, type RunningBot } from "../history/bot.ts";
import { answerTo, until } from "./answers.ts";
import { click, labelIn, latestWith } from "./clicks.ts";
import { onClusters, timed } from "./on-clusters.ts";
import type { Setting } from "./sizes.ts";

interface Room extends Setting {
  bot: RunningBot;
  /** On the whole cluster. */
  report: PostedMessage;
}

/** Only `step` is timed. */
interface Gesture {
  before?(room: Room): Promise<unknown>;
  step(room: Room): Promise<unknown>;
}

const teams = ["team-0"];
const approvals = {
  approvers: [APPROVER.id],
  ...{ limits: teams, restart: teams, rollback: teams, scale: teams },
  ...{ cooldown: "1s", settle: "1s", recoverWithin: "5s" },
};

const clicked = (member: Member, start: string, says?: RegExp): Gesture => ({
  before: ({ bot }) => latestWith(bot, start),
  step: ({ bot }) => click(bot, member, start, says),
});

const answered = (gesture: string): Gesture => ({ step: ({ bot, report }) => answerTo(bot, gesture, report) });

const answeredClick = (start: string): Gesture => ({
  before: ({ bot }) => latestWith(bot, start),
  async step({ bot }) {
    const message = await latestWith(bot, start);
    await answerTo(bot, labelIn(message, start) ?? "", message);
  },
});

const submitted = (
  member: Member,
  answers: Record<string, string>,
  isDone: (one: PostedMessage) => boolean,
): Gesture => ({
  async step({ bot }) {
    await bot.slack.deliver(bot.slack.gestures.submit(member, answers));
    await until(bot, () => bot.workspace.messages.some(isDone));
  },
});

const GESTURES: Record<string, Gesture> = {
  Evidence: answered("Evidence"),
  "A record": answered("@E1"),
  "Propose fix": answeredClick("Propose fix"),
  Approve: clicked(APPROVER, "Approve", /Starting|Running|watching it/),
  "Propose the way back": answeredClick("Propose the way back"),
  "Reject, to its form": clicked(APPROVER, "Reject"),
  "The form, to the rejection": submitted(APPROVER, { Reason: "not now" }, ({ text }) => text.includes("Rejected")),
  Right: clicked(ASKER, "Right", /Marked right/),
  "Wrong, to its form": clicked(ASKER, "Wrong"),
  "The form, to its test case": submitted(ASKER, { "The cause": "none" }, ({ files }) =>
    files.some(({ name }) => name.endsWith(".zip")),
  ),
  postmortem: answered("@postmortem"),
  "A follow-up about one workload": answered("@rca team-0/service-5"),
  "An order to restart": answered("@restart team-0/service-11"),
  "An order to roll back": answered("@rollback team-0/service-12"),
  "An order to scale": answered("@scale team-0/service-13 to 12"),
  pause: answered("/rca pause"),
  "A misspelt name": {
    async step({ bot }) {
      await bot.slack.deliver(bot.slack.gestures.command(ASKER, CHANNEL, "/rca team-0/servce-5"));
      await latestWith(bot, "Deployment ");
    },
  },
  "One of the nearest names": clicked(ASKER, "Deployment team-0/", /Confirmed|Healthy|Cannot tell/),
  "Nearly a command": answered("/rca team-0/service-5 30m"),
  "One of the nearest commands": answeredClick("/rca "),
  "Investigate this": {
    async step({ bot }) {
      const message = bot.workspace.post({ channel: CHANNEL, user: APPROVER.id, text: "team-0/service-5 is down" });
      await bot.slack.deliver(bot.slack.gestures.shortcut(ASKER, message, "investigate"));
      await until(bot, () =>
        bot.workspace.messages.some((one) => one.threadTs === message.ts && /Confirmed/.test(one.text)),
      );
    },
  },
  "Cancel, of the whole cluster": {
    ...clicked(ASKER, "Cancel", /cancelled the look/),
    async before({ bot, api }) {
      // Or a small cluster would be reported on before anyone could click.
      api.faultOf = ({ verb }) => (verb === "log" ? "silence" : undefined);
      await bot.slack.deliver(bot.slack.gestures.command(ASKER, CHANNEL, "/rca"));
      await latestWith(bot, "Cancel");
    },
  },
};

async function measure(setting: Setting & { bot: RunningBot }): Promise<string[]> {
  const { bot } = setting;
  const room = { ...setting, report: await answerTo(bot, "/rca") };
  await bot.untilIdle();
  const cells: string[] = [];
  for (const { before, step } of Object.values(GESTURES)) {
    await before?.(room);
    cells.push(await timed(bot, () => step(room)));
  }
  return cells;
}

/** What people do after a report on the whole cluster, once each. */
export function benchButtons(words: string[]): AsyncGenerator<string[]> {
  return onClusters(words, Object.keys(GESTURES), measure, async () => ({ file: { approvals } }));
}
