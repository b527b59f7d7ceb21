import { readFile } from "node:fs/promises";
import { STATUS_CODES } from "node:http";
import pLimit from "p-limit";
import type { z } from "zod";
import type { Endpoint } from "../../config/telemetry.ts";
import { redactText, shorten } from "../../evidence/redact/text.ts";
import { parseOutline } from "../json-outline.ts";
import { readBytes } from "../read-body.ts";

/** Sends a form to a path under the server's URL, and gives the outline of its answer: see `parseOutline`. */
export type FetchJson = (path: string, form: Record<string, string | number>, signal: AbortSignal) => Promise<unknown>;

const largestAnswerMiB = 32;
/** Prometheus runs 20 queries at once, and during an incident people need the rest. */
const mostAtOnce = 4;

/** Files are read each time, since mounted credentials rotate. */
async function authorization({ url, token, tokenFile, username, passwordFile }: Endpoint): Promise<string | undefined> {
  const read = async (path: string): Promise<string> => (await readFile(path, "utf8")).trim();
  const basic = (user: string, password: string): string =>
    `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
  if (username && passwordFile) return basic(username, await read(passwordFile));
  const bearer = tokenFile ? await read(tokenFile) : token;
  // fetch would quote a bad header's value in its error.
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
function refusal({ status }: Response, body: string): Error {
  const said = String(jsonIn(body)?.error ?? (/^\s*</.test(body) ? "" : body)).trim();
  return new Error(`${status} ${STATUS_CODES[status]}${said && `: ${shorten(redactText(said), 300)}`}`);
}

function reasonOf(error: unknown): string {
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  return cause?.code ?? cause?.message ?? message;
}

/** The deadline covers the wait for a turn too. A redirect is a refusal, so credentials go nowhere else. */
export function connectEndpoint(product: string, method: "GET" | "POST", endpoint: Endpoint): FetchJson {
  const inTurn = pLimit(mostAtOnce);
  const { origin, pathname } = new URL(endpoint.url);

  const send: FetchJson = async (path, form, signal) => {
    const headers = new Headers({ "user-agent": "ongrid" });
    const credentials = await authorization(endpoint);
    if (credentials) headers.set("authorization", credentials);
    if (endpoint.tenant) headers.set("x-scope-orgid", endpoint.tenant);
    const fields = new URLSearchParams(
      Object.entries(form).map(([key, value]): [string, string] => [key, String(value)]),
    );
    const url = origin + pathname.replace(/\/+$/, "") + path;
    const [target, body] = method === "GET" ? [`${url}?${fields}`, undefined] : [url, fields];
    const response = await fetch(target, { method, headers, body, signal, redirect: "manual" });
    const bytes = await readBytes(response.body, largestAnswerMiB, "its answer");
    if (!response.ok) throw refusal(response, bytes.toString());
    return parseOutline(bytes).catch(() => {
      throw new Error("its answer is not JSON, so the URL may lead to something else");
    });
  };

  return async (path, form, signal) => {
    const deadline = AbortSignal.timeout(Math.ceil(endpoint.timeoutSeconds * 1000));
    try {
      return await inTurn(() => send(path, form, AbortSignal.any([signal, deadline])));
    } catch (error) {
      signal.throwIfAborted();
      const reason = deadline.aborted ? `no answer within ${endpoint.timeoutSeconds} s` : reasonOf(error);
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
