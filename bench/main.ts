// npm run bench [-- WORD...]: prints the tables of docs/performance.md. Words choose parts, and narrow them.
import { cpus, loadavg } from "node:os";
import { benchAnswers } from "./gestures/answers.ts";
import { benchButtons } from "./gestures/buttons.ts";
import { benchCommands } from "./gestures/commands.ts";
import { benchMcp } from "./gestures/mcp.ts";
import { benchTools } from "./gestures/tools.ts";
import { benchFortnight } from "./history/fortnight.ts";
import { benchHistory } from "./history/history.ts";
import { benchKinds } from "./history/kinds.ts";
import { benchLogs } from "./logs/logs.ts";
import { benchStorm } from "./storm/storm.ts";

/** Each gives a table's head, and then its rows. */
const parts: Record<string, (words: string[]) => AsyncGenerator<string[]>> = {
  answers: benchAnswers,
  buttons: benchButtons,
  tools: benchTools,
  commands: benchCommands,
  mcp: benchMcp,
  history: benchHistory,
  fortnight: benchFortnight,
  kinds: benchKinds,
  storm: benchStorm,
  logs: benchLogs,
};

const words = process.argv.slice(2);
const named = Object.keys(parts).filter((name) => words.includes(name));
const line = (cells: string[]): void => console.log(`| ${cells.join(" | ")} |`);

console.log(`Node ${process.version}, ${cpus().length} cores, load ${loadavg()[0].toFixed(1)} at the start.`);
for (const name of named.length > 0 ? named : Object.keys(parts)) {
  console.log(`\n${name}\n`);
  let isHead = true;
  for await (const cells of parts[name](words)) {
    line(cells);
    if (isHead) line(cells.map(() => "---"));
    isHead = false;
  }
}
