import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { type StandIn, startStandIn } from "../../src/playground/slack/stand-in.ts";
import { Workspace } from "../../src/playground/slack/workspace.ts";

/** Another build, to compare with, is named in `ONGRID_BENCH_CLI`. */
export const CLI = process.env.ONGRID_BENCH_CLI ?? fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const PATIENCE_MS = 120_000;
/** Loaded before the bot, to log each time that its event loop was held up. */
const METER = `data:text/javascript,let t=Date.now();setInterval(()=>{const ms=Date.now()-t-5;t=Date.now();if(ms>10)console.error(JSON.stringify({msg:"stall",ms}))},5).unref()`;

export const ASKER = { id: "UASKER", name: "asker" };
export const APPROVER = { id: "UAPPROVER", name: "approver" };
export const CHANNEL = "CONCALL";

export interface RunningBot {
  url: string;
  slack: StandIn;
  workspace: Workspace;
  /** The values of one of its metrics. */
  metric(name: string): Promise<number[]>;
  /** Types a command, and gives the verdict once the report is gated and stored. */
  ask(command: string): Promise<string>;
  peakMegabytes(): Promise<number>;
  /** In milliseconds, since the last call. */
  longestStall(): number;
  /** The processor time that it has used, which a busy machine does not stretch. */
  cpuMs(): Promise<number>;
  /** Until it has all but stopped computing, as when its files have gone out. */
  untilIdle(): Promise<void>;
  stop(): Promise<void>;
}

/** `ongrid serve` as built, in a process of its own, on the stand-in for Slack. */
export async function startBot(
  settings: Record<string, string>,
  { args = [], channels = [CHANNEL] }: { args?: string[]; channels?: string[] } = {},
): Promise<RunningBot> {
  const workspace = new Workspace(
    [ASKER, APPROVER],
    channels.map((id) => ({ id, name: id.toLowerCase() })),
  );
  const slack = await startStandIn(workspace);
  const env = {
    ...slack.env,
    ONGRID_CHANNELS: channels.join(),
    PORT: "0",
    NODE_OPTIONS: process.env.NODE_OPTIONS,
    MALLOC_MMAP_THRESHOLD_: process.env.MALLOC_MMAP_THRESHOLD_,
    ...settings,
  };
  const child = spawn(
    process.execPath,
    [...process.execArgv.filter((flag) => flag.startsWith("--cpu-prof")), "--import", METER, CLI, "serve", ...args],
    {
      env,
      stdio: ["ignore", "ignore", "pipe"],
    },
  );
  const exited = once(child, "exit");
  process.once("exit", () => child.kill());
  const log = new EventEmitter();
  createInterface(child.stderr).on("line", (line) => {
    const entry = line.startsWith("{") ? JSON.parse(line) : { level: "error" };
    if (entry.level === "error") console.error(line);
    log.emit(entry.msg, entry);
  });
  const logged = async (message: string): Promise<Record<string, string>> =>
    (await once(log, message, { signal: AbortSignal.timeout(PATIENCE_MS) }))[0];
  const stalls: number[] = [];
  log.on("stall", ({ ms }) => stalls.push(ms));
  const { url } = await logged("ongrid is running");

  return {
    url,
    slack,
    workspace,
    async metric(name) {
      const lines = (await (await fetch(`${url}/metrics`, { headers: { connection: "close" } })).text()).split("\n");
      return lines.filter((line) => line.startsWith(name)).map((line) => Number(line.split(" ").at(-1)));
    },
    async ask(command) {
      const [{ result }] = await Promise.all([
        logged("request ended"),
        slack.deliver(slack.gestures.command(ASKER, CHANNEL, command)),
      ]);
      return result;
    },
    peakMegabytes: async () =>
      Number(/VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${child.pid}/status`, "utf8"))?.[1]) * 1024e-6,
    longestStall: () => Math.max(0, ...stalls.splice(0)),
    cpuMs: async () => Number((await readFile(`/proc/${child.pid}/schedstat`, "utf8")).split(" ")[0]) / 1e6,
    async untilIdle() {
      const ticks = async (): Promise<number> => {
        const [user, system] = (await readFile(`/proc/${child.pid}/stat`, "utf8")).split(" ").slice(13);
        return Number(user) + Number(system);
      };
      for (let before = await ticks(); ; before = await ticks()) {
        await sleep(1000);
        if ((await ticks()) - before < 15) return;
      }
    },
    async stop() {
      child.kill();
      await exited;
      await slack.close();
    },
  };
}
