import { EventEmitter, once } from "node:events";
import { call, type Reply, type ScriptedRequest, say, serveMessages } from "../../test/agents/messages-server.ts";
import { answerTo, PATIENCE_MS } from "./answers.ts";
import type { RunningBot } from "./bot.ts";
import { onClusters } from "./on-clusters.ts";

const ONE = "/rca team-0/service-5";
const other = { namespace: "team-0", target: "service-15" };

/** What was asked, and the one call that the investigator makes about it. */
const CALLS: Record<string, [command: string, tool: string, input: object]> = {
  "`list_objects`, a namespace's pods": [ONE, "list_objects", { kind: "pods", namespace: "team-0" }],
  "`list_objects`, all pods": [ONE, "list_objects", { kind: "pods" }],
  "`get_object`": [ONE, "get_object", { kind: "deploy", namespace: "team-0", name: "service-15" }],
  "`describe_object`": [ONE, "describe_object", other],
  "`get_events`, one workload": [ONE, "get_events", other],
  "`get_changes`, a namespace": [ONE, "get_changes", { namespace: "team-0" }],
  "`search_logs`, a namespace": [ONE, "search_logs", { namespace: "team-0", search: "order 77" }],
  "`get_events`, the whole cluster": [ONE, "get_events", {}],
  "`describe_object`, after a report on the whole cluster": ["/rca", "describe_object", other],
};

/** From a scripted model's call of a tool to the request that brings its result, once each. */
export async function* benchTools(words: string[]): AsyncGenerator<string[]> {
  const requests = new EventEmitter();
  const model = await serveMessages((seen) => new Promise((reply) => requests.emit("request", seen, reply)));
  const next = (): Promise<[ScriptedRequest, (reply: Reply) => void]> =>
    once(requests, "request", { signal: AbortSignal.timeout(PATIENCE_MS) }) as ReturnType<typeof next>;

  async function measure(bot: RunningBot): Promise<string[]> {
    const cells: string[] = [];
    for (const [command, tool, input] of Object.values(CALLS)) {
      const [[, reply]] = await Promise.all([next(), answerTo(bot, command)]);
      await bot.untilIdle();
      bot.longestStall();
      const calledAt = performance.now();
      reply(call(tool, input));
      const [{ body, latest }, end] = await next();
      const ms = Math.round(performance.now() - calledAt);
      if (JSON.stringify(body.messages.at(-1)).includes('"is_error":true')) throw new Error(`${tool} gave: ${latest}`);
      end(say('{"hypotheses":[]}'));
      await bot.untilIdle();
      cells.push(`${ms} ms (${bot.longestStall()})`);
    }
    return cells;
  }

  try {
    yield* onClusters(words, Object.keys(CALLS), measure, model.env);
  } finally {
    model.close();
  }
}
