import { z } from "zod";
import type { Endpoint } from "../../config/telemetry.ts";
import type { Window } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { itemOf } from "../json-outline.ts";
import { stepsOf } from "../prometheus/client.ts";
import { connectEndpoint, parserOf } from "../prometheus/endpoint.ts";
import { type Matrix, parseMatrix } from "../prometheus/matrix.ts";

/** Not yet redacted. */
interface LokiLine {
  at: number;
  labels: Record<string, string>;
  text: string;
}

/** A log query gives `lines`, oldest first; a metric query gives `series`. A partial answer has `warnings`. */
interface LokiAnswer extends Matrix {
  lines: LokiLine[];
}

interface LokiPage {
  /** Of lines or series: 100 unless given, and never over Loki's 5,000. */
  limit?: number;
  /** Which end of the window survives the limit. The oldest lines, unless given: they show how it began. */
  keep?: "oldest" | "newest";
}

export interface Loki {
  /** Throws if the query fails. */
  range(query: string, window: Window, signal: AbortSignal, page?: LokiPage): Promise<LokiAnswer>;
}

const mostLines = 5000;
const nanosecondsPerMs = 1_000_000n;

const entry = z.tuple([z.string().regex(/^\d+$/).transform(BigInt), z.string()], z.unknown());
const stream = z.object({ stream: z.record(z.string(), z.string()), values: z.array(entry) });
const answer = z.object({
  data: z.object({ resultType: z.enum(["streams", "matrix"]), result: z.array(z.unknown()) }),
  warnings: z.array(z.string()).default([]),
});

const parse = parserOf("Loki: its answer is not that of a range query");

async function linesOf(streams: unknown[]): Promise<LokiLine[]> {
  return (await mapInTurns(streams, (item) => parse(stream, itemOf(item))))
    .flatMap(({ stream, values }) => values.map(([nanoseconds, text]) => ({ nanoseconds, labels: stream, text })))
    .sort((a, b) => Number(a.nanoseconds - b.nanoseconds))
    .map(({ nanoseconds, ...line }) => ({ at: Number(nanoseconds / nanosecondsPerMs), ...line }));
}

/** Sends nothing until it is asked. */
export function connectLoki(endpoint: Endpoint): Loki {
  const ask = connectEndpoint("Loki", "GET", endpoint);
  const nanoseconds = (at: number): string => String(BigInt(Math.floor(at)) * nanosecondsPerMs);
  return {
    async range(query, window, signal, { limit: wanted = 100, keep = "oldest" } = {}) {
      const limit = Math.min(wanted, mostLines);
      const direction = keep === "oldest" ? "forward" : "backward";
      // Loki's end is exclusive, and a window's is not.
      const span = { start: nanoseconds(window.from), end: nanoseconds(window.to + 1), step: stepsOf(window).step };
      const json = await ask("/loki/api/v1/query_range", { query, ...span, limit, direction }, signal);
      const { data, warnings } = parse(answer, json);
      if (data.resultType === "matrix") return { lines: [], ...(await parseMatrix(json, limit)) };
      const lines = await linesOf(data.result);
      // Loki does not say when it stops at the limit.
      const cut = lines.length >= limit ? [`only the ${keep} ${limit} lines were kept`] : [];
      return { lines, series: [], warnings: [...cut, ...warnings] };
    },
  };
}
