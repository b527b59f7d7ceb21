import type { RunningBot } from "../history/bot.ts";
import { type Settings, untilSettled, untilWatched } from "../history/stage.ts";
import { bySize, type Setting } from "./sizes.ts";
import { startTelemetry } from "./telemetry.ts";

/** As `bySize`, of a bot on the embedded database. With the word `telemetry`, it has Prometheus, Jaeger and Loki too. */
export function onClusters(
  words: string[],
  rows: string[],
  measure: (setting: Setting & { bot: RunningBot }) => Promise<string[]>,
  prepare?: (setting: Setting) => Promise<Settings>,
): AsyncGenerator<string[]> {
  return bySize(words, [...rows, "Peak memory"], async (setting) => {
    const { variables, file } = (await prepare?.(setting)) ?? {};
    const telemetry = await startTelemetry(words, setting);
    const bot = await setting.startBot("embedded", { variables, file: { ...file, ...telemetry } });
    await (setting.size.isLab ? untilSettled(bot) : untilWatched(bot, 0));
    return [...(await measure({ ...setting, bot })), `${Math.round(await bot.peakMegabytes())} MB`];
  });
}

/** How long a step took. In brackets is the longest stall, until all that it set off has ended. */
export async function timed(bot: RunningBot, step: () => Promise<unknown>): Promise<string> {
  bot.longestStall();
  const began = performance.now();
  await step();
  const ms = Math.round(performance.now() - began);
  await bot.untilIdle();
  return `${ms} ms (${bot.longestStall()})`;
}
