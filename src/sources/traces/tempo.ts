import { z } from "zod";
import type { Endpoint } from "../../config/telemetry.ts";
import type { Window } from "../../evidence/record.ts";
import { itemOf } from "../json-outline.ts";
import { connectEndpoint, parserOf } from "../prometheus/endpoint.ts";
import { quoted } from "../prometheus/selectors.ts";
import { parseOtlp } from "./otlp.ts";
import type { TraceStore } from "./store.ts";

/** Tempo's search gives ids, so each trace takes a request of its own. */
const tracesAQuery = 6;

const tagValues = z.object({ tagValues: z.array(z.preprocess(itemOf, z.object({ value: z.string() }))).default([]) });
const search = z.object({
  traces: z.array(z.preprocess(itemOf, z.object({ traceID: z.string().regex(/^[\da-f]{1,32}$/i) }))).default([]),
});

const parse = parserOf("Tempo: its answer is not of Tempo's API");

function inSeconds({ from, to }: Window): { start: number; end: number } {
  return { start: Math.floor(from / 1000), end: Math.floor(to / 1000) + 1 };
}

export function connectTempo(endpoint: Endpoint): TraceStore {
  const ask = connectEndpoint("Tempo", "GET", endpoint);
  return {
    product: "Tempo",
    async services(window, signal) {
      const json = await ask("/api/v2/search/tag/resource.service.name/values", inSeconds(window), signal);
      return parse(tagValues, json).tagValues.map(({ value }) => value);
    },
    async traces({ service, namespace, window, onlyErrors }, signal) {
      const place = namespace ? { "k8s.namespace.name": namespace } : {};
      const equal = Object.entries({ ...place, ...endpoint.labels, "service.name": service }).map(
        ([key, value]) => `resource.${key} = ${quoted(value)}`,
      );
      const q = `{ ${[...equal, ...(onlyErrors ? ["status = error"] : [])].join(" && ")} }`;
      const { traces } = parse(
        search,
        await ask("/api/search", { q, ...inSeconds(window), limit: tracesAQuery }, signal),
      );
      return traces.slice(0, tracesAQuery).map(({ traceID: id }) => ({
        id,
        spans: async () => parseOtlp(await ask(`/api/traces/${id}`, {}, signal)),
      }));
    },
  };
}
