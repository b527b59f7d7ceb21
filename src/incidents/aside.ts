import { threadOf } from "../evidence/thread.ts";
import type { FrozenContext } from "../rca/context.ts";
import { pack } from "../rca/context-packing.ts";
import { type contextTasks, runTask, type TaskName } from "./context-tasks.ts";

type Task<Name extends TaskName> = (typeof contextTasks)[Name];
type ArgumentsOf<Name extends TaskName> = Parameters<Task<Name>> extends [FrozenContext, ...infer Rest] ? Rest : never;
type ResultOf<Name extends TaskName> = Awaited<ReturnType<Task<Name>>>;

/** So many are judged in well under 100 ms. */
const MOST_RECORDS_IN_PLACE = 300;
const MOST_RECORDS_KEPT_FOR = 1500;
const TASK_WITHIN_MS = 120_000;
const onThread = threadOf("aside");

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
  const answer = await onThread({
    message: async () => ({ name, bytes: await pack(context), args: JSON.stringify(args) }),
    withinMs: TASK_WITHIN_MS,
    signal,
    isHeavy: context.records.length > MOST_RECORDS_KEPT_FOR,
  });
  if (answer === undefined) throw new Error("judging the evidence took too long");
  return JSON.parse(answer).result;
}
