import { once } from "node:events";
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https, { type RequestOptions } from "node:https";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";

/** Of either HTTP version. The body throws if it is cut short. */
export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: AsyncIterable<Buffer>;
}

/**
 * Resolves at the headers, and follows no redirect. It is sent again if the other end had closed a connection that was
 * kept, so a write needs an agent that keeps none.
 */
export async function sendRequest(url: URL, options: RequestOptions, body?: Buffer): Promise<Answer> {
  const request = (url.protocol === "http:" ? http : https).request(url, options).end(body);
  const [response] = (await once(request, "response").catch((error) => {
    if (request.reusedSocket && ["ECONNRESET", "EPIPE"].includes(error.code)) return [];
    throw error;
  })) as IncomingMessage[];
  if (!response) return sendRequest(url, options, body);
  request.on("error", (error) => response.destroy(error));
  return { status: response.statusCode ?? 0, headers: response.headers, body: response };
}

export function plainBodyOf({ headers, body }: Answer): AsyncIterable<Buffer> {
  if (headers["content-encoding"] !== "gzip") return body;
  // An error of either stream reaches the reader of the last.
  return pipeline(body, createGunzip({ chunkSize: 2 ** 16 }), () => {});
}
