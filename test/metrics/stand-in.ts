import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { fileSchema } from "../../src/config/config.ts";
import { connectTelemetry } from "../../src/sources/telemetry.ts";
import type { Defer } from "../application/servers.ts";

export function telemetryOf(file: object, env = {}, cluster = "test") {
  return connectTelemetry({ ...fileSchema.parse(file), env }, { cluster, hashKey: "key" });
}

/** A server on loopback. */
export async function serve(listener: RequestListener, defer: Defer = onTestFinished) {
  const requests: IncomingMessage[] = [];
  const server = createServer(listener).on("request", (request) => requests.push(request));
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

interface Entry {
  labels: Record<string, string>;
  nanoseconds: bigint;
  line: string;
}

/** Loki's `query_range` as its HTTP reference describes it, for `=` and `=~` matchers and one `|~` filter. */
export function serveLoki(entries: Entry[], defer?: Defer) {
  return serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    const field = (name: string) => searchParams.get(name) ?? "";
    const [, matchers, filter = '""'] =
      /^\{((?:\w+=~?"(?:[^"\\]|\\.)*",?)+)\}(?: \|~ (".*"))?$/.exec(field("query")) ?? [];
    const limit = Number(field("limit") || 100);
    if (request.method !== "GET" || pathname !== "/loki/api/v1/query_range") return response.writeHead(404).end();
    if (!matchers) return response.writeHead(400).end("parse error at line 1, col 1: syntax error\n");
    if (limit > 5000) return response.writeHead(400).end("max entries limit per query exceeded\n");

    const wanted = [...matchers.matchAll(/(\w+)=(~?)("(?:[^"\\]|\\.)*")/g)].map(
      ([, name = "", isPattern, value = ""]) => {
        const [text, pattern] = [JSON.parse(value), isPattern && new RegExp(`^(?:${JSON.parse(value)})$`)];
        return (labels: Entry["labels"]) =>
          pattern ? pattern.test(labels[name] ?? "") : (labels[name] ?? "") === text;
      },
    );
    const page = entries
      .filter(({ labels }) => wanted.every((matches) => matches(labels)))
      .filter(({ nanoseconds }) => nanoseconds >= BigInt(field("start")) && nanoseconds < BigInt(field("end")))
      .filter(({ line }) => new RegExp(JSON.parse(filter)).test(line))
      .sort((a, b) => Number(a.nanoseconds - b.nanoseconds) * (field("direction") === "forward" ? 1 : -1))
      .slice(0, limit);
    const result = [...new Set(page.map(({ labels }) => labels))].map((stream) => ({
      stream,
      values: page
        .filter(({ labels }) => labels === stream)
        .map(({ nanoseconds, line }) => [String(nanoseconds), line]),
    }));
    return response.end(JSON.stringify({ status: "success", data: { resultType: "streams", result, stats: {} } }));
  }, defer);
}
