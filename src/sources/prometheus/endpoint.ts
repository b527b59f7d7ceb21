import { readFile } from "node:fs/promises";
import { STATUS_CODES } from "node:http";
import pLimit from "p-limit";
import type { z } from "zod";
import type { Endpoint } from "../../config/telemetry.ts";
import { redactText, shorten } from "../../evidence/redact/text.ts";
import { plainBodyOf, sendRequest } from "../http.ts";
import { parseOutline } from "../json-outline.ts";
import { readBytes } from "../read-body.ts";

/** Sends a form to a path under the server's URL, and gives the outline of its answer: see `parseOutline`. */
export type FetchJson = (path: string, form: Record<string, string | number>, signal: AbortSignal) => Promise<unknown>;

const largestAnswerMiB = 32;
/** Prometheus runs 20 queries at once, and during an incident people need the rest. */
export const mostAtOnce = 4;

/** Files are read each time, since mounted credentials rotate. */
async function authorization({ url, token, tokenFile, username, passwordFile }: Endpoint): Promise<string | undefined> {
  const read = async (path: string): Promise<string> => (await readFile(path, "utf8")).trim();
  const basic = (user: string, password: string): string =>
    `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  if (username && passwordFile) return basic(username, await read(passwordFile));
  const bearer = tokenFile ? await read(tokenFile) : token;
  if (bearer !== undefined && !/^[!-~]+$/.test(bearer)) throw new Error("its token is not one line of plain text");
  if (bearer) return `Bearer ${bearer}`;
  const inUrl = new URL(url);
  return inUrl.username ? basic(decodeURIComponent(inUrl.username), decodeURIComponent(inUrl.password)) : undefined;
}

function jsonIn(body: string): { error?: unknown } | undefined {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Prometheus explains a refusal in JSON, Loki in plain text, and a proxy in a page that is not worth quoting. */
function refusal(status: number, body: string): Error {
  const said = String(jsonIn(body)?.error ?? (/^\s*</.test(body) ? "" : body)).trim();
  return new Error(`${status} ${STATUS_CODES[status]}${said && `: ${shorten(redactText(said), 300)}`}`);
}

/** A failure of the network is known by its code. Its message gives an address, or nothing. */
function reasonOf({ code, path, message }: NodeJS.ErrnoException): string {
  return path || !code ? message : code;
}

/** The deadline covers the wait for a turn too. A redirect is a refusal, so credentials go nowhere else. */
export function connectEndpoint(product: string, method: "GET" | "POST", endpoint: Endpoint): FetchJson {
  const inTurn = pLimit(mostAtOnce);
  const { origin, pathname } = new URL(endpoint.url);

  const send: FetchJson = async (path, form, signal) => {
    const credentials = await authorization(endpoint);
    const fields = new URLSearchParams(
      Object.entries(form).map(([key, value]): [string, string] => [key, String(value)]),
    );
    const url = new URL(origin + pathname.replace(/\/+$/, "") + path + (method === "GET" ? `?${fields}` : ""));
    const body = method === "POST" ? Buffer.from(String(fields)) : undefined;
    const headers = {
      "user-agent": "ongrid",
      accept: "*/*",
      "accept-encoding": "gzip",
      ...(body && { "content-type": "application/x-www-form-urlencoded" }),
      ...(credentials && { authorization: credentials }),
      ...(endpoint.tenant && { "x-scope-orgid": endpoint.tenant }),
    };
    const answer = await sendRequest(url, { method, headers, signal }, body);
    const reading = readBytes(plainBodyOf(answer), largestAnswerMiB, "its answer");
    if (answer.status >= 300) throw refusal(answer.status, await reading.then(String, () => ""));
    return parseOutline(await reading).catch(() => {
      throw new Error("its answer is not JSON, so the URL may lead to something else");
    });
  };

  return async (path, form, signal) => {
    const deadline = AbortSignal.timeout(Math.ceil(endpoint.timeoutSeconds * 1000));
    try {
      return await inTurn(() => send(path, form, AbortSignal.any([signal, deadline])));
    } catch (error) {
      signal.throwIfAborted();
      const reason = deadline.aborted ? `no answer within ${endpoint.timeoutSeconds} s` : reasonOf(error as Error);
      throw new Error(`${product}: ${reason}`);
    }
  };
}

/** Parses a server's answer, or a part of one, and throws `complaint` if it has another shape. */
export function parserOf(complaint: string): <T>(schema: z.ZodType<T>, json: unknown) => T {
  return (schema, json) => {
    const parsed = schema.safeParse(json);
    if (!parsed.success) throw new Error(complaint);
    return parsed.data;
  };
}
