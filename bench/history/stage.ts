import { randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { liveKinds } from "../../src/sources/kubernetes/resources.ts";
import type { Defer } from "../../test/application/servers.ts";
import { type ApiServer, startApiServer } from "../../test/history/api-server.ts";
import { type RunningBot, startBot } from "./bot.ts";

const PATIENCE_MS = 300_000;
const SETTLED_MS = 20_000;

/** Environment variables, and sections of `ongrid.yaml`. */
export interface Settings {
  variables?: Record<string, string>;
  file?: object;
}

/** A stand-in for the API server, and a bot that watches it. */
export interface Stage {
  api: ApiServer;
  /** Goes when the stage closes. */
  folder: string;
  defer: Defer;
  startBot(store: "embedded" | "Postgres" | "Neo4j", settings?: Settings): Promise<RunningBot>;
  close(): Promise<void>;
}

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run: test/servers/with-stores npm run bench`);
  return value;
}

export async function until(isDone: () => Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !(await isDone()); await sleep(200)) {
    if (Date.now() > deadline) throw new Error("the bot did not catch up");
  }
}

export function untilWatched(bot: RunningBot, at: number): Promise<void> {
  return until(async () => {
    const times = await bot.metric("ongrid_history_watched_until_seconds");
    return times.filter((to) => to * 1000 > at).length === liveKinds.length;
  });
}

/** A real API server serves kinds of its own, so this waits until no more come. */
export async function untilSettled(bot: RunningBot): Promise<void> {
  let [count, since] = [0, Date.now()];
  await until(async () => {
    const times = await bot.metric("ongrid_history_watched_until_seconds");
    if (times.length !== count || times.includes(0)) [count, since] = [times.length, Date.now()];
    return count > 0 && Date.now() - since > SETTLED_MS;
  });
}

/** With a kubeconfig, the bot watches that cluster instead. */
export async function openStage(kubeconfig?: string): Promise<Stage> {
  const folder = await mkdtemp(join(tmpdir(), "ongrid-bench-"));
  const api = await startApiServer(join(folder, "kubeconfig"));
  const undo: (() => unknown)[] = [() => rm(folder, { recursive: true }), api.stop];
  return {
    api,
    folder,
    defer: (step) => void undo.push(step),
    async startBot(store, { variables, file } = {}) {
      const name = `bench_${randomUUID().slice(0, 8)}`;
      const env: Record<string, string> = {
        ...variables,
        ONGRID_DATA_DIR: join(folder, "data"),
        ONGRID_CONFIG: join(folder, "ongrid.yaml"),
      };
      await writeFile(
        env.ONGRID_CONFIG,
        JSON.stringify({
          ...file,
          clusters: [
            kubeconfig ? { name, context: "lab", kubeconfig } : { name, context: "test", kubeconfig: api.kubeconfig },
          ],
        }),
      );
      if (store !== "embedded") {
        const url = new URL(required("ONGRID_TEST_DATABASE_URL"));
        const admin = new pg.Pool({ connectionString: url.href });
        await admin.query(`CREATE DATABASE ${name}`);
        undo.push(() => admin.query(`DROP DATABASE ${name} WITH (FORCE)`).finally(() => admin.end()));
        env.DATABASE_URL = new URL(name, url).href;
      }
      if (store === "Neo4j") env.NEO4J_URI = required("ONGRID_TEST_NEO4J_URI");
      const bot = await startBot(env);
      undo.push(bot.stop);
      return bot;
    },
    async close() {
      for (const step of undo.reverse()) await step();
    },
  };
}
