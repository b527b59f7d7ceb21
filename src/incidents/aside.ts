import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import pTimeout from "p-timeout";
import type { FrozenContext } from "../rca/context.ts";
import { pack } from "../rca/context-packing.ts";
import { type contextTasks, runTask, type TaskName } from "./context-tasks.ts";

type Task<Name extends TaskName> = (typeof contextTasks)[Name];
type ArgumentsOf<Name extends TaskName> = Parameters<Task<Name>> extends [FrozenContext, ...infer Rest] ? Rest : never;
type ResultOf<Name extends TaskName> = Awaited<ReturnType<Task<Name>>>;

const THREAD = new URL("../../dist/aside-thread.js", import.meta.url);
/** So many are judged in well under 100 ms. */
const MOST_RECORDS_IN_PLACE = 300;
/** Questions come in runs, and a thread takes longer to start than to judge a namespace. */
const KEPT_MS = 30_000;
/** A task on more leaves so much garbage that its thread is better ended. */
const MOST_RECORDS_KEPT_FOR = 1500;
const TASK_WITHIN_MS = 120_000;
const oneAtATime = pLimit(1);
let idle: { worker: Worker; ending: NodeJS.Timeout } | undefined;

/** An error during a task is that task's. Any other ends the thread alone. */
function startWorker(): Worker {
  const worker = new Worker(THREAD, { execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 6 } });
  return worker.on("error", () => {
    if (idle?.worker === worker) idle = undefined;
  });
}

function takeWorker(): Worker {
  clearTimeout(idle?.ending);
  const worker = idle?.worker ?? startWorker();
  idle = undefined;
  worker.ref();
  return worker;
}

function release(worker: Worker): void {
  const end = (): void => {
    if (idle?.worker === worker) idle = undefined;
    void worker.terminate();
  };
  worker.unref();
  idle = { worker, ending: setTimeout(end, KEPT_MS).unref() };
}

/** In records, of which a series is the quickest to judge. */
function weightOf({ records }: FrozenContext): number {
  return records.reduce((sum, { content }) => sum + (content.type === "series" ? 0.25 : 1), 0);
}

/** Does a task on a context: a large one on a thread of its own, so that Slack is still acknowledged meanwhile. */
export async function aside<Name extends TaskName>(
  name: Name,
  context: FrozenContext,
  args: ArgumentsOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  if (weightOf(context) <= MOST_RECORDS_IN_PLACE) return (await runTask(name, context, args)) as ResultOf<Name>;
  return oneAtATime(async () => {
    signal?.throwIfAborted();
    const bytes = await pack(context);
    const worker = takeWorker();
    try {
      worker.postMessage({ name, bytes, args: JSON.stringify(args) });
      const late = { milliseconds: TASK_WITHIN_MS, message: "judging the evidence took too long" };
      const [answer] = await pTimeout(once(worker, "message", { signal }), late);
      if (context.records.length > MOST_RECORDS_KEPT_FOR) await worker.terminate();
      else release(worker);
      return JSON.parse(answer).result;
    } catch (error) {
      await worker.terminate();
      throw error;
    }
  });
}
