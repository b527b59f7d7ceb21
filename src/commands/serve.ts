import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import pTimeout from "p-timeout";
import { loadConfig } from "../config/config.ts";
import { createLogger } from "../config/logger.ts";
import { parseRoles } from "../service/roles.ts";
import { optimiseLater } from "./optimise-later.ts";
import { startService } from "./serve/service.ts";

/** Inside the 30 seconds that Kubernetes gives a pod. */
const STOP_WITHIN_MS = 25_000;

export async function run(options: { from?: string; role: string }): Promise<void> {
  // On a large machine V8 would let garbage grow to several times what is in use.
  setFlagsFromString("--heap-growing-percent=15");
  // Questions come hours apart, and V8 would drop the code that answers them in between.
  setFlagsFromString("--no-flush-bytecode");
  const config = loadConfig(process.env);
  const log = createLogger(config.env);
  const roles = parseRoles(options.role);
  const service = await startService(config, { roles, from: options.from }, log);
  optimiseLater();
  const stopRequested = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const channels = config.channels.map(({ id }) => id);
  log.info({ url: service.url, roles, channels }, "ongrid is running");
  if (channels.length === 0) log.warn("no channel is served: set ONGRID_CHANNELS. /rca in a channel tells its id");

  const [signal] = await stopRequested;
  log.info({ signal }, "stopping");
  const fallback = (): void => log.warn("gave up waiting for a server that does not answer; stored work is not lost");
  await pTimeout(service.stop(), { milliseconds: STOP_WITHIN_MS, fallback });
  log.info("stopped");
  // A call that was abandoned at its deadline may still hold a socket.
  process.exit(0);
}
