import { z } from "zod";
import type { Endpoint } from "../../config/telemetry.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { itemOf } from "../json-outline.ts";
import { connectEndpoint, parserOf } from "../prometheus/endpoint.ts";
import { type Attributes, exceptionText, type Span, spanKinds } from "./span.ts";
import type { TraceStore } from "./store.ts";

const tracesAQuery = 15;

/** Go writes an empty list as null. */
const list = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[] | null | undefined> => z.array(item).nullish();

const tags = list(z.object({ key: z.string(), value: z.unknown() }));

function attributesOf(pairs: z.infer<typeof tags>): Attributes {
  return Object.fromEntries((pairs ?? []).map(({ key, value }) => [key, String(value)]));
}

const id = z.string().regex(/^[\da-f]{1,32}$/i);

const trace = z.object({
  processes: z.record(z.string(), z.object({ serviceName: z.string(), tags })),
  spans: list(
    z.object({
      traceID: id,
      spanID: id,
      operationName: z.string(),
      references: list(z.object({ traceID: id, spanID: id })),
      startTime: z.number(),
      duration: z.number(),
      tags,
      logs: list(z.object({ fields: tags })),
      processID: z.string(),
    }),
  ),
});

function spansOf({ processes, spans }: z.infer<typeof trace>): Span[] {
  const resources = new Map(
    Object.entries(processes).map(([key, { serviceName, tags }]) => [
      key,
      { ...attributesOf(tags), "service.name": serviceName },
    ]),
  );
  return (spans ?? []).map(({ traceID, tags, logs, startTime, ...span }) => {
    const {
      error,
      "span.kind": kind,
      "otel.status_code": status,
      "otel.status_description": said,
      ...attributes
    } = attributesOf(tags);
    // OpenTracing's clients log an error with a `message`.
    const thrown = (logs ?? [])
      .map(({ fields }) => attributesOf(fields))
      .map((fields) => exceptionText(fields) || (fields.event === "error" && fields.message));
    return {
      trace: traceID.padStart(32, "0"),
      id: span.spanID,
      parent: span.references?.find((one) => one.traceID === traceID)?.spanID,
      name: span.operationName,
      kind: spanKinds.find((one) => one === kind) ?? "internal",
      start: startTime / 1000,
      end: (startTime + span.duration) / 1000,
      resource: resources.get(span.processID) ?? {},
      attributes,
      error: error === "true" || status === "ERROR" ? thrown.findLast(Boolean) || said || "" : undefined,
    };
  });
}

const parse = parserOf("Jaeger: its answer is not of Jaeger's query service");

const names = z.object({ data: z.array(z.string()).nullable() });
const found = z.object({ data: z.array(z.unknown()).nullable() });
const named = z.object({ traceID: id });

/** Jaeger writes it first, so a trace that another search found too is not parsed again. */
function idOf(item: unknown): string {
  const head = Buffer.isBuffer(item) ? item.toString("latin1", 0, 50) : "";
  return /^\{"traceID":"(\w+)"/.exec(head)?.[1] ?? parse(named, itemOf(item)).traceID;
}

/** Through the JSON API that Jaeger's own pages use, which versions 1 and 2 share. */
export function connectJaeger(endpoint: Endpoint): TraceStore {
  const ask = connectEndpoint("Jaeger", "GET", endpoint);
  return {
    product: "Jaeger",
    services: async (_, signal) => parse(names, await ask("/api/services", {}, signal)).data ?? [],
    async traces({ service, namespace, window, onlyErrors }, signal) {
      const tags = JSON.stringify({
        "k8s.namespace.name": namespace,
        ...endpoint.labels,
        ...(onlyErrors && { error: "true" }),
      });
      const form = { service, tags, start: window.from * 1000, end: window.to * 1000, limit: tracesAQuery };
      const { data } = parse(found, await ask("/api/traces", form, signal));
      return mapInTurns(data ?? [], (item) => ({
        id: idOf(item),
        spans: async () => spansOf(parse(trace, itemOf(item))),
      }));
    },
  };
}
