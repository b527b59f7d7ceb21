import { setTimeout as sleep } from "node:timers/promises";
import { type LogOwner, runSpanOf } from "../../evidence/logs.ts";
import type { Window } from "../../evidence/record.ts";
import { giveWay } from "../../evidence/turns.ts";
import { type ApiRequest, type ClusterClient, hasStatus } from "./client.ts";
import { type LogBudget, Silence } from "./log-budget.ts";
import { isLostLog, type LogRead, lostLog } from "./pod-logs.ts";
import { pathOf } from "./resources.ts";

export interface LogRequest {
  client: ClusterClient;
  owner: LogOwner;
  window: Window;
  isPast: boolean;
  budget: LogBudget;
  signal: AbortSignal;
}

const lastLines = 2000;
const longestLine = 2 ** 20;
/** The kubelet rotates at 10 MiB unless told otherwise, so a run that wrote far less has lost nothing. */
const rotatesAfter = 2 ** 20;
/** So much of a log shows how things stand, whatever went before. */
const enoughMs = 60_000;

const timeAt = (text: string, start: number): number =>
  Date.parse(text.slice(start, start + 40).split(" ", 1)[0] ?? "");
const clock = (at: number): string => `${new Date(at).toISOString().slice(11, 19)} UTC`;

/** Whole lines only: half a line could hold half a secret, which no rule would know. */
async function* linesOf(
  { client, owner, budget, signal }: LogRequest,
  bounds: ApiRequest["query"],
): AsyncGenerator<string> {
  const { pod, container, previous } = owner;
  const { silenceMs } = budget.limits;
  const stop = new AbortController();
  const giveUp = (): void =>
    stop.abort(new Silence(`node ${pod.spec.nodeName} did not answer within ${silenceMs / 1000} s`));
  const timer = setTimeout(giveUp, silenceMs);
  const path = `${pathOf("Pod", pod.metadata.namespace, pod.metadata.name)}/log`;
  const either = AbortSignal.any([signal, stop.signal]);
  const ask = () => client.stream({ path, query: { container, previous, timestamps: true, ...bounds } }, either);
  try {
    const response = await ask().catch((error) =>
      hasStatus(error, 429)
        ? sleep(error.retryAfterMs ?? 250, undefined, { signal: either }).then(ask)
        : Promise.reject(error),
    );
    let rest = "";
    for await (const chunk of response) {
      timer.refresh();
      // Dozens of logs can arrive in one round of the event loop.
      await giveWay();
      const end = chunk.lastIndexOf("\n") + 1;
      if (end > 0) yield rest + chunk.slice(0, end);
      if (end > 0 || rest.length < longestLine) rest = (end > 0 ? "" : rest) + chunk.slice(end);
    }
    if (rest) yield `${rest}\n`;
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

/** The kubelet serves only its newest file, and does not say so. That file then begins long after the run did. */
async function rotationOf(request: LogRequest, size: number, first = Number.NaN, last = Number.NaN): Promise<LogRead> {
  const { owner, window, isPast } = request;
  const run = runSpanOf(owner, window);
  const from = Math.max(window.from, run.from);
  const isAllLater = isPast && first > window.to;
  const wouldHaveWritten = (size * (first - run.from)) / Math.max(1000, last - first);
  if (!(first > from + enoughMs && (isAllLater || wouldHaveWritten > rotatesAfter))) return {};
  for await (const head of linesOf(request, { limitBytes: 100 })) if (timeAt(head, 0) < first) return {};
  const reason = `the node has nothing from before ${clock(first)}, as when the kubelet has rotated a log`;
  return window.to - first < enoughMs && isPast ? { cut: reason } : { rotated: reason };
}

/** Writes the window's part of a log. When time or bytes run out it skips to the last lines, which tell how things stand. */
export async function streamLog(request: LogRequest, write: (chunk: string) => void): Promise<LogRead> {
  const { window, isPast, budget } = request;
  const { wholeMs, mostBytes } = budget.limits;
  const sinceTime = new Date(Math.max(0, window.from)).toISOString();
  let [size, first, last] = [0, Number.NaN, Number.NaN];
  let stopped: unknown;
  try {
    for await (const lines of linesOf(request, { sinceTime })) {
      if (size === 0 && isLostLog(lines)) return { failure: lostLog };
      if (size === 0) first = timeAt(lines, 0);
      write(lines);
      size += lines.length;
      last = timeAt(lines, lines.lastIndexOf("\n", lines.length - 2) + 1);
      // The API can read on from a time, but it cannot stop at one.
      if (isPast && last > window.to) break;
      if (size > mostBytes || (size > longestLine && budget.spentMs() > wholeMs)) throw new Error("it is long");
    }
  } catch (error) {
    if (size === 0 || request.signal.aborted) throw error;
    stopped = error;
  }
  if (!stopped) return rotationOf(request, size, first, last).catch(() => ({}));

  const why = stopped instanceof Error ? stopped.message : String(stopped);
  const closing = {
    sinceTime: new Date(Math.max(last, window.to - enoughMs) || window.to).toISOString(),
    limitBytes: mostBytes,
  };
  let resumed: number | undefined;
  try {
    for await (const lines of stopped instanceof Silence
      ? []
      : linesOf(request, isPast ? closing : { sinceTime, tailLines: lastLines })) {
      const later = lines.split(/(?<=\n)/).filter((line) => timeAt(line, 0) > last);
      resumed ??= later[0] ? timeAt(later[0], 0) : undefined;
      write(later.join(""));
      if (timeAt(later.at(-1) ?? "", 0) > window.to || budget.spentMs() > budget.limits.totalMs) break;
    }
  } catch {
    request.signal.throwIfAborted();
  }
  return {
    cut: `${why}, so ${clock(last || window.from)} to ${clock(Math.min(resumed ?? window.to, window.to))} was not read`,
  };
}
