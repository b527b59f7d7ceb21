import { STATUS_CODES } from "node:http";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import pTimeout from "p-timeout";
import { type Answer, plainBodyOf, sendRequest } from "../http.ts";
import { readBody } from "../read-body.ts";
import { agentsFor, proxyFor } from "./agents.ts";
import { credentialsOf } from "./credentials.ts";
import { type ClusterChoice, loadContext } from "./kubeconfig.ts";
import { sharedConnection } from "./shared-connection.ts";

export interface ApiRequest {
  /** From `pathOf`. */
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** The media types to ask for, if not plain JSON. */
  accept?: string;
  /** For `text` alone: the answer may come compressed, as a long list is worth. */
  mayBeLarge?: boolean;
  /** Without it the request is a GET. A write is sent once and never repeated. */
  write?: { method: "PATCH" | "POST" | "DELETE"; contentType: string; body: unknown };
}

export interface ClusterClient {
  /** The kubeconfig context's name. */
  cluster: string;
  /** The context's namespace. */
  namespace: string;
  /** The whole answer, within the deadline. A GET waits out a 429. */
  text(request: ApiRequest, signal: AbortSignal): Promise<string>;
  /** Resolves at the headers, for a watch: no deadline but the signal's, and no waiting out a 429. */
  stream(request: ApiRequest, signal: AbortSignal): Promise<AsyncIterable<string>>;
  /** The time, by the API server's clock where ours is behind it. */
  now(): number;
}

/** An answer outside 2xx. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor({ status, headers }: Answer, body: string) {
    super(`${status} ${STATUS_CODES[status] ?? "answer"}${messageIn(body)}`);
    this.status = status;
    this.retryAfterMs = Number(headers["retry-after"]) * 1000 || undefined;
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

function messageIn(body: string): string {
  try {
    const { message } = JSON.parse(body);
    return typeof message === "string" ? `: ${message}` : "";
  } catch {
    return "";
  }
}

const largestAnswerMiB = 256;
const mostTries = 4;

function bodyOf(answer: Answer): Promise<string> {
  return readBody(plainBodyOf(answer), largestAnswerMiB);
}

async function* decoded({ body }: Answer): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  for await (const chunk of body) yield decoder.write(chunk);
}

/** Reads the kubeconfig and sends nothing. Throws an InputError if it names no such cluster. */
export async function connectCluster(
  choice: ClusterChoice & { deadlineMs?: number; env?: NodeJS.ProcessEnv } = {},
): Promise<ClusterClient> {
  const { deadlineMs = 15_000, env = process.env } = choice;
  const context = loadContext(choice, env);
  const [credentials, agents] = await Promise.all([credentialsOf(context, env), agentsFor(context, env)]);
  const server = new URL(context.cluster.server);
  const isDirect = server.protocol === "https:" && !server.username && !proxyFor(context, env);
  const sharedGet = isDirect ? sharedConnection(server) : undefined;
  let clockBehindMs = 0;

  async function send(asked: ApiRequest, signal: AbortSignal, mayRenew = true): Promise<Answer> {
    signal.throwIfAborted();
    const { path, query = {}, accept = "application/json, */*", write } = asked;
    const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    );
    const url = new URL(`${context.cluster.server}${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`);
    const { options, discard } = await pTimeout(credentials(), { milliseconds: Number.POSITIVE_INFINITY, signal });
    const body = write && Buffer.from(JSON.stringify(write.body));
    const content = write && { "content-type": write.contentType, "content-length": body?.length };
    const encoding = asked.mayBeLarge && !context.cluster["disable-compression"] && { "accept-encoding": "gzip" };
    // The API server names a write's field manager after the user agent.
    const headers = { ...options.headers, accept, "user-agent": "ongrid", ...encoding, ...content };
    const all = { ...options, method: write?.method, headers };
    // Each watch must show for itself that its connection lives.
    const shared = write || query.watch ? undefined : await sharedGet?.(url, all, signal);
    const agent = write ? agents.fresh : agents.kept;
    const answer = shared ?? (await sendRequest(url, { ...all, agent, signal }, body));
    clockBehindMs = Math.max(0, Date.parse(answer.headers.date ?? "") - Date.now() || 0);
    if (answer.status < 300) return answer;

    const refusal = new ApiError(answer, await bodyOf(answer));
    if (refusal.status !== 401 || !discard) throw refusal;
    discard();
    if (write || !mayRenew) throw refusal;
    return send(asked, signal, false);
  }

  const stream: ClusterClient["stream"] = async (request, signal) => decoded(await send(request, signal));

  async function patiently(request: ApiRequest, signal: AbortSignal): Promise<string> {
    const giveUpAt = Date.now() + deadlineMs;
    for (let tries = 1; ; tries++) {
      try {
        return await bodyOf(await send(request, signal));
      } catch (error) {
        if (request.write || !hasStatus(error, 429) || tries === mostTries) throw error;
        const pause = error.retryAfterMs ?? 250 * tries;
        if (Date.now() + pause > giveUpAt) throw error;
        await sleep(pause, undefined, { signal });
      }
    }
  }

  async function text(request: ApiRequest, signal: AbortSignal): Promise<string> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), deadlineMs);
    try {
      return await patiently(request, AbortSignal.any([signal, deadline.signal]));
    } catch (error) {
      signal.throwIfAborted();
      throw deadline.signal.aborted ? new Error(`no answer within ${deadlineMs / 1000} s`) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  return { cluster: context.name, namespace: context.namespace, text, stream, now: () => Date.now() + clockBehindMs };
}
