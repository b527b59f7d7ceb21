import type { RunningBot } from "./bot.ts";
import { fillCluster } from "./cluster.ts";
import { openStage, required, untilSettled, untilWatched } from "./stage.ts";

/** Pods, and one in how many workloads is broken. `lab` is the real one, as `big-cluster` leaves it. */
const CLUSTERS = { small: [200, 20], large: [10_000, 20], broken: [10_000, 1], lab: [0, 0] } as const;

/** A table with a column for each cluster that the words name, or for all but the lab. In brackets is the longest stall. */
export async function* onClusters(
  words: string[],
  rows: string[],
  measure: (bot: RunningBot) => Promise<string[]>,
  variables?: Record<string, string>,
): AsyncGenerator<string[]> {
  const named = Object.entries(CLUSTERS).filter(([name]) => words.includes(name));
  const clusters = named.length > 0 ? named : Object.entries(CLUSTERS).filter(([name]) => name !== "lab");
  const columns: string[][] = [];
  for (const [, [pods, brokenOneIn]] of clusters) {
    const { api, startBot, close } = await openStage(pods > 0 ? undefined : required("KUBE_LAB_KUBECONFIG"));
    try {
      if (pods > 0) fillCluster(api, pods, brokenOneIn);
      const bot = await startBot("embedded", variables);
      await (pods > 0 ? untilWatched(bot, 0) : untilSettled(bot));
      columns.push([...(await measure(bot)), `${Math.round(await bot.peakMegabytes())} MB`]);
    } finally {
      await close();
    }
  }
  yield ["", ...clusters.map(([name]) => name)];
  for (const [row, name] of [...rows, "Peak memory"].entries())
    yield [name, ...columns.map((cells) => cells[row] ?? "")];
}
