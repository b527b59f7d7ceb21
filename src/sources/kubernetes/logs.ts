import { mergeCollected } from "../../evidence/coverage.ts";
import type { LogOwner } from "../../evidence/logs.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { allInTurns, giveWay } from "../../evidence/turns.ts";
import type { Collector } from "../../graph/source.ts";
import { type Pod, parseObject } from "../../kubernetes/objects.ts";
import { ApiError, type ClusterClient, hasStatus } from "./client.ts";
import { type LogBudget, logBudget } from "./log-budget.ts";
import { streamLog } from "./log-stream.ts";
import { collectLogs, type LogReader, lostLog, podIsGone, statusesOf } from "./pod-logs.ts";
import { pathOf } from "./resources.ts";

const recentMs = 30_000;

/** The runtime's id of the run that a log belongs to. */
export function runOf({ pod, container, previous }: LogOwner): string | undefined {
  const { state, lastState, containerID } = statusesOf(pod).find(({ name }) => name === container) ?? {};
  return previous || state?.waiting ? lastState?.terminated?.containerID : containerID;
}

async function samePodNow(client: ClusterClient, { metadata }: Pod, signal: AbortSignal): Promise<Pod> {
  const text = await client.text({ path: pathOf("Pod", metadata.namespace, metadata.name) }, signal);
  const parsed = parseObject(JSON.parse(text));
  if ("object" in parsed && parsed.object.kind === "Pod" && parsed.object.metadata.uid === metadata.uid) {
    return parsed.object;
  }
  throw new Error(podIsGone);
}

/** What was the current run then may be the previous one now, and a name may have passed to another pod. */
function sameRunNow(owner: LogOwner, pod: Pod): LogOwner {
  const run = runOf(owner);
  const now = [false, true].map((previous) => ({ ...owner, pod, previous })).find((one) => runOf(one) === run);
  if (!now) throw new Error(lostLog);
  return now;
}

function reasonOf(error: unknown): unknown {
  if (hasStatus(error, 403)) return "403 Forbidden: ongrid's account may not read logs";
  return error instanceof ApiError && /^404.* pods ".*" not found/.test(error.message) ? podIsGone : error;
}

/** Reads the logs of one pod, in the state it had at the window's end. */
export function liveLogReader(
  client: ClusterClient,
  window: Window,
  isPast: boolean,
  signal: AbortSignal,
  budget: LogBudget = logBudget(),
): LogReader {
  let podNow: Promise<Pod> | undefined;
  return async (asked, write) => {
    try {
      return await budget.onNode(asked.pod.spec.nodeName, async () => {
        await giveWay();
        if (isPast) podNow ??= samePodNow(client, asked.pod, signal);
        const owner = podNow ? sameRunNow(asked, await podNow) : asked;
        return streamLog({ client, owner, window, isPast, budget, signal }, write);
      });
    } catch (error) {
      signal.throwIfAborted();
      return { failure: reasonOf(error) };
    }
  };
}

/** For one question: all that it reads shares a budget. */
export function logCollector(client: ClusterClient, origin: Origin, budget: LogBudget = logBudget()): Collector {
  return {
    async pods(pods, window, signal, search) {
      const isPast = client.now() - window.to > recentMs;
      const parts = await allInTurns(pods, (pod) =>
        collectLogs(origin, pod, window, liveLogReader(client, window, isPast, signal, budget), search),
      );
      return mergeCollected(parts);
    },
  };
}
