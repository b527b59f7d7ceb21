import pLimit from "p-limit";
import type { HostConfig } from "../config/hosts.ts";
import { isRootRead } from "./root-reads.ts";
import { type Execution, type Keep, type Transport, unlessAborted } from "./transport/transport.ts";

/** Below sshd's default of ten sessions a connection, with room for children that cannot be killed. */
const PROGRAMS_AT_ONCE = 4;
const DEFAULT_SECONDS = 20;
const GRACE_MS = 3_000;
const KILLED_BY_TIMEOUT = [124, 137];

/** Programs come from these root-owned folders alone. Which of them holds `ss` or `ip` differs by distribution. */
export const PROGRAM_FOLDERS = ["/usr/sbin", "/usr/bin", "/sbin", "/bin"];
const ENVIRONMENT = [
  `PATH=${PROGRAM_FOLDERS.join(":")}`,
  "LC_ALL=C",
  "TZ=UTC",
  "TERM=dumb",
  "COLUMNS=400",
  "SYSTEMD_PAGER=",
];

interface RunLimits {
  readonly seconds?: number;
  readonly keep?: Keep;
}

export interface CommandOutcome extends Execution {
  readonly timedOut: boolean;
  /** The read wanted root and ran without it, so it may have seen less than there is. */
  readonly lackedRoot: boolean;
}

export interface Host {
  readonly config: HostConfig;
  /** Its caller's Cancel. */
  readonly signal?: AbortSignal;
  /** Runs `argv` unchecked: for code that builds it, never for a model's text. Rejects if the host is out of reach. */
  run(argv: readonly string[], limits?: RunLimits): Promise<CommandOutcome>;
}

/** A host's view for one caller, whose `signal` cancels its programs. All views share the concurrency limit. */
export function openHost(config: HostConfig, transport: Transport): (signal?: AbortSignal) => Host {
  const limit = pLimit(PROGRAMS_AT_ONCE);

  async function execute(argv: readonly string[], limits: RunLimits, cancel?: AbortSignal): Promise<CommandOutcome> {
    const { seconds = DEFAULT_SECONDS, keep = "start" } = limits;
    const queued = deadline(DEFAULT_SECONDS * 1000, cancel);
    const release = await new Promise<() => void>((resolve, reject) => {
      const turn = new Promise<() => void>((admit) => void limit(() => new Promise<void>(admit)));
      unlessAborted(turn, queued.signal, "the host is busy with other reads").then(resolve, (error) => {
        void turn.then((leave) => leave());
        reject(cancel?.aborted ? new Error("cancelled") : error);
      });
    }).finally(queued.clear);
    const running = deadline(seconds * 1000 + GRACE_MS, cancel);
    try {
      const execution = await transport.execute(confined(argv, seconds), keep, running.signal);
      if (cancel?.aborted) throw new Error("cancelled");
      const timedOut = running.signal.aborted || KILLED_BY_TIMEOUT.includes(execution.exitCode ?? 0);
      return { ...execution, timedOut, lackedRoot: false };
    } finally {
      running.clear();
      release();
    }
  }

  return (signal) => ({
    config,
    signal,
    async run(argv, limits = {}) {
      if (!isRootRead(argv)) return execute(argv, limits, signal);
      if (config.sudo) {
        const outcome = await execute(["sudo", "-n", ...argv], limits, signal);
        if (!sudoRefused(outcome)) return outcome;
      }
      return { ...(await execute(argv, limits, signal)), lackedRoot: true };
    },
  });
}

/** A fixed script. Values reach it as arguments, so that no shell ever parses them. */
export function script(body: string, ...args: readonly string[]): string[] {
  return ["sh", "-c", body, "sh", ...args];
}

export function sudoRefused({ exitCode, stderr }: Execution): boolean {
  return exitCode !== 0 && /^sudo(-rs)?: (?!unable to resolve)|^Sorry, user|sudoers file|'sudo': No such/m.test(stderr);
}

/** The host enforces the time limit itself, so a lost connection leaves nothing running. I/O priority follows nice. */
function confined(argv: readonly string[], seconds: number): string[] {
  const limited = ["/usr/bin/timeout", "-k", "1", String(seconds), "/usr/bin/nice", "-n", "15"];
  return ["/usr/bin/env", "-i", ...ENVIRONMENT, ...limited, ...argv];
}

function deadline(milliseconds: number, cancel?: AbortSignal): { signal: AbortSignal; clear: () => void } {
  const expiry = new AbortController();
  const timer = setTimeout(() => expiry.abort(), milliseconds);
  return { signal: AbortSignal.any([expiry.signal, ...(cancel ? [cancel] : [])]), clear: () => clearTimeout(timer) };
}
