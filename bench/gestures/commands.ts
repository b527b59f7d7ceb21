import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { readEnvironment } from "../../src/config/environment.ts";
import { createLogger } from "../../src/config/logger.ts";
import { openDatabase } from "../../src/database/open.ts";
import { CLI } from "../history/bot.ts";
import { PATIENCE_MS } from "./answers.ts";
import { bySize, type Setting } from "./sizes.ts";
import { startTelemetry } from "./telemetry.ts";

/** In this order, since some read what others wrote. Each with words that it must print. */
const COMMANDS: Record<string, RegExp> = {
  "rca team-0/service-5": /CONFIRMED/,
  "rca team-0/servce-5": /nearest/,
  "rca node/node-1": /node-1/,
  "rca -n team-0 --save team.json": /CONFIRMED/,
  "rca --save all.json": /CONFIRMED/,
  "replay team.json": /CONFIRMED/,
  "replay all.json": /CONFIRMED/,
  "record cases/team -n team-0": /Recorded/,
  "record cases/all": /Recorded/,
  "rca --from cases/team": /CONFIRMED/,
  "rca team-0/service-5 --from cases/all": /CONFIRMED/,
  "eval cases": /Cases/,
  "ask why is team-0/service-5 down": /CONFIRMED/,
  audit: /refused/,
  "audit --since 1m": /refused|No entries/,
  "audit 0a1b": /No entries/,
  "knowledge disk full": /Disk full/,
  "policy df": /allowed/i,
  "host-setup --sudoers": /NOPASSWD/,
  demo: /Confirmed/,
  doctor: /Cluster\n {2}ok/,
};

/** No such name is bad input, and the doctor is given no Slack. */
const FAILING: Record<string, number> = { "rca team-0/servce-5": 2, doctor: 1 };

/** Two labelled cases to be, and ten entries of the audit log to a pod. */
async function prepare({ folder, size }: Setting): Promise<void> {
  const label = { target: "team-0/service-5", expect: [{ causes: ["memory.limit"], subject: "service-5" }] };
  await mkdir(join(folder, "cases"));
  await writeFile(join(folder, "cases", "labels.json"), JSON.stringify({ team: label, all: label }));
  const env = readEnvironment({ ONGRID_DATA_DIR: join(folder, "data") });
  const db = await openDatabase(env, createLogger(env));
  await db.query(
    `INSERT INTO audit_log (at, event, channel, detail)
     SELECT now() - ago * interval '1 minute', 'refused', 'CONCALL', 'Approve: it matches no card'
     FROM generate_series($1::int, 1, -1) ago`,
    [10 * size.pods],
  );
  await db.close();
}

async function measure(words: string[], setting: Setting): Promise<string[]> {
  await prepare(setting);
  const { folder: cwd, kubeconfig: KUBECONFIG } = setting;
  const env = { KUBECONFIG, ONGRID_DATA_DIR: join(cwd, "data"), ONGRID_CONFIG: join(cwd, "ongrid.yaml") };
  await writeFile(env.ONGRID_CONFIG, JSON.stringify(await startTelemetry(words, setting)));
  const cells: string[] = [];
  for (const [line, expected] of Object.entries(COMMANDS)) {
    // The stand-in for the API server reviews no access.
    if (line === "doctor" && !setting.size.isLab) continue;
    const began = performance.now();
    const child = spawn(process.execPath, [CLI, ...line.split(" ")], { cwd, env, timeout: PATIENCE_MS });
    const [out, errors, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    cells.push(`${Math.round(performance.now() - began)} ms`);
    if (status !== (FAILING[line] ?? 0) || !expected.test(out + errors))
      throw new Error(`ongrid ${line} printed: ${out}${errors}`);
  }
  return cells;
}

/** Each command as a whole process, once. */
export function benchCommands(words: string[]): AsyncGenerator<string[]> {
  const rows = Object.keys(COMMANDS).map((line) => `\`${line}\``);
  return bySize(words, rows, (setting) => measure(words, setting));
}
