import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { checkRequest, type MessagesRequest, signatureAfter } from "./messages-rules.ts";

export const API_KEY = "scripted-key";

/** What a script sees of one request. */
export interface ScriptedRequest {
  persona: string;
  /** 1 for the first request of a persona's run. */
  turn: number;
  system: string;
  /** All that the user's side has said, tool results included. */
  heard: string;
  /** The same, since the model last spoke. */
  latest: string;
  body: MessagesRequest;
}

export type Reply =
  | { text?: string; calls?: [name: string, input: unknown][]; stop?: string; outputTokens?: number }
  /** Streamed piece by piece, each when it is ready. One that rejects is an error in the stream. */
  | { pieces: (string | Promise<string>)[]; calls?: [name: string, input: unknown][] }
  | { status: number; message: string };

export type Script = (seen: ScriptedRequest) => Reply | Promise<Reply>;

export const say = (text: string): Reply => ({ text });
export const call = (name: string, input: unknown): Reply => ({ calls: [[name, input]] });
export const hang = () => new Promise<Reply>(() => undefined);

/** A script for each persona, given as its replies in order. The last one repeats. */
export function cast(parts: Record<string, (Reply | Script)[]>): Script {
  return (seen) => {
    const replies = parts[seen.persona];
    if (!replies) throw new Error(`The script has no part for ${seen.persona}`);
    const reply = replies[Math.min(seen.turn, replies.length) - 1];
    return typeof reply === "function" ? reply(seen) : reply;
  };
}

/** The test fails if it was sent a request that the real API documents as invalid. */
export async function startMessagesServer(script: Script) {
  const server = await serveMessages(script);
  onTestFinished(() => expect(server.close()).toEqual([]));
  return server;
}

/** A Messages API on loopback. */
export async function serveMessages(script: Script) {
  const requests: ScriptedRequest[] = [];
  const faults: string[] = [];
  const cachedPrefixes = new Set<string>();

  async function answer(path: string | undefined, headers: Record<string, unknown>, raw: unknown) {
    if (path !== "/v1/messages") return error(404, "Not found");
    if (headers["x-api-key"] !== API_KEY && headers.authorization !== `Bearer ${API_KEY}`) return error(401, "Bad key");
    const checked = headers["anthropic-version"] ? checkRequest(raw) : "anthropic-version: header is required";
    if (typeof checked === "string") {
      faults.push(checked);
      return error(400, checked);
    }
    const seen = see(checked);
    requests.push(seen);
    const reply = await script(seen);
    if ("status" in reply) return error(reply.status, reply.message);

    const prefix = JSON.stringify([checked.tools, checked.system]);
    const prefixTokens = checked.system.some((block) => block.cache_control) ? Math.ceil(prefix.length / 4) : 0;
    const hit = cachedPrefixes.has(hash("sha1", prefix));
    cachedPrefixes.add(hash("sha1", prefix));
    const calls = (reply.calls ?? []).map(([name, input], index) => {
      return { type: "tool_use", id: `toolu_${requests.length}_${seen.turn}_${index}`, name, input };
    });
    const thinking = { type: "thinking", thinking: "", signature: signatureAfter(checked, checked.messages.length) };
    const message = {
      id: `msg_${requests.length}`,
      type: "message",
      role: "assistant",
      model: checked.model,
      content: [thinking, ...(reply.text || reply.pieces ? [{ type: "text", text: reply.text }] : []), ...calls],
      stop_reason: reply.stop ?? (calls.length > 0 ? "tool_use" : "end_turn"),
      usage: {
        input_tokens: Math.ceil(JSON.stringify(checked.messages).length / 4),
        cache_creation_input_tokens: hit ? 0 : prefixTokens,
        cache_read_input_tokens: hit ? prefixTokens : 0,
        output_tokens: reply.outputTokens ?? 50,
      },
    };
    return { status: 200, body: message, events: checked.stream && eventsOf(message, reply.pieces) };
  }

  let unanswered = 0;
  const server = createServer(async (request, response) => {
    unanswered++;
    response.on("close", () => unanswered--);
    const { status, body, events } = await json(request)
      .then((raw) => answer(request.url, request.headers, raw))
      .catch((cause) => {
        if (request.complete) faults.push(`The script failed: ${cause.stack}`);
        return error(400, "The script failed");
      });
    if (events) {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for await (const event of events) response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
      return void response.end();
    }
    response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "5" });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    env: { ANTHROPIC_API_KEY: API_KEY, ANTHROPIC_BASE_URL: url },
    requests,
    /** Gives what was wrong with the requests. */
    close() {
      server.close().closeAllConnections();
      return faults;
    },
    /** Requests whose client is still waiting. */
    unanswered: () => unanswered,
    from: (persona: string) => requests.filter((seen) => seen.persona === persona),
  };
}

/** A message as the API streams it. */
async function* eventsOf({ content, stop_reason, usage, ...head }, pieces?: (string | Promise<string>)[]) {
  const begun = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  yield { type: "message_start", message: begun };
  for (const [index, block] of content.entries()) {
    const empty = { thinking: { signature: "" }, text: { text: "" }, tool_use: { input: {} } }[block.type];
    const delta = (type: string, fields: object) => ({
      type: "content_block_delta",
      index,
      delta: { type, ...fields },
    });
    yield { type: "content_block_start", index, content_block: { ...block, ...empty } };
    if (block.type === "thinking") yield delta("signature_delta", { signature: block.signature });
    if (block.type === "tool_use") yield delta("input_json_delta", { partial_json: JSON.stringify(block.input) });
    try {
      if (block.type === "text") for await (const text of pieces ?? [block.text]) yield delta("text_delta", { text });
    } catch (cause) {
      return yield error(529, cause.message).body;
    }
    yield { type: "content_block_stop", index };
  }
  yield { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output_tokens } };
  yield { type: "message_stop" };
}

function error(status: number, message: string) {
  return { status, body: { type: "error", error: { type: "api_error", message } } };
}

function see(body: MessagesRequest): ScriptedRequest {
  const system = body.system.map(({ text }) => text).join("\n");
  const wordsOf = (messages: MessagesRequest["messages"]) =>
    messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [{ type: "text" as const, text: content }] : content))
      .map((block) => (block.type === "text" ? block.text : block.type === "tool_result" ? block.content : ""))
      .join("\n");
  const lastReply = body.messages.findLastIndex(({ role }) => role === "assistant");
  // Earlier answers in a conversation come back as plain text; this run's replies come back as blocks.
  const replies = body.messages.filter(({ role, content }) => role === "assistant" && typeof content !== "string");
  return {
    persona: /^You are (\S+),/.exec(system)?.[1] ?? "",
    turn: replies.length + 1,
    system,
    heard: wordsOf(body.messages),
    latest: wordsOf(body.messages.slice(lastReply + 1)),
    body,
  };
}
