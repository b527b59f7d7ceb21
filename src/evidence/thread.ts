import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import pTimeout from "p-timeout";

interface Task {
  /** Called when its turn comes. */
  message(): unknown;
  withinMs: number;
  signal?: AbortSignal;
  /** It leaves so much garbage that its thread is better ended. */
  isHeavy?: boolean;
}

/** Questions come in runs, and a thread takes longer to start than to do most tasks. */
const KEPT_MS = 30_000;

/**
 * Gives tasks, one at a time, to the thread of a `*-thread.ts` file, which answers each message with a text. A task that
 * is late gives undefined. The thread starts when it is needed, and ends when it is idle, late or has failed.
 */
export function threadOf(name: string): (task: Task) => Promise<string | undefined> {
  const file = new URL(`../../dist/${name}-thread.js`, import.meta.url);
  const oneAtATime = pLimit(1);
  let idle: { worker: Worker; ending: NodeJS.Timeout } | undefined;

  function forget(worker: Worker): void {
    if (idle?.worker === worker) idle = undefined;
  }

  /** An error during a task is that task's. Any other ends the thread alone. */
  function start(): Worker {
    const worker = new Worker(file, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 6 } });
    return worker.on("error", () => forget(worker));
  }

  function take(): Worker {
    clearTimeout(idle?.ending);
    const worker = idle?.worker ?? start();
    idle = undefined;
    worker.ref();
    return worker;
  }

  function release(worker: Worker): void {
    const end = (): void => {
      forget(worker);
      void worker.terminate();
    };
    worker.unref();
    idle = { worker, ending: setTimeout(end, KEPT_MS).unref() };
  }

  return ({ message, withinMs, signal, isHeavy }) =>
    oneAtATime(async () => {
      signal?.throwIfAborted();
      const sent = await message();
      const worker = take();
      let answer: string[] | undefined;
      try {
        worker.postMessage(sent);
        answer = await pTimeout(once(worker, "message", { signal }), { milliseconds: withinMs, message: false });
        return answer?.[0];
      } finally {
        if (answer && !isHeavy) release(worker);
        else await worker.terminate();
      }
    });
}
