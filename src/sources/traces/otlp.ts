import { z } from "zod";
import { groupBy } from "../../evidence/group-by.ts";
import { itemOf } from "../json-outline.ts";
import { type Attributes, exceptionText, type Span, spanKinds } from "./span.ts";

const scalar = z.union([z.string(), z.number(), z.boolean()]).optional();
const anyValue = z.object({ stringValue: scalar, intValue: scalar, boolValue: scalar, doubleValue: scalar });

/** Lists, maps and bytes are left out. */
const attributes = z.array(z.object({ key: z.string(), value: anyValue.optional() })).optional();

function attributesOf(pairs: z.infer<typeof attributes> = []): Attributes {
  return Object.fromEntries(
    pairs.flatMap(({ key, value }) => {
      const one = value?.stringValue ?? value?.intValue ?? value?.boolValue ?? value?.doubleValue;
      return one === undefined ? [] : [[key, String(one)]];
    }),
  );
}

/** OTLP writes an enum as its number and an id in hex. Tempo writes names and base64, as plain Protobuf does. */
const enumeration = z.union([z.number(), z.string()]).optional();
const id = z.string().regex(/^[\w+/=-]{0,64}$/, "is not an id");

function hex(text: string): string {
  return text.endsWith("=") ? Buffer.from(text, "base64").toString("hex") : text.toLowerCase();
}

const span = z.object({
  traceId: id,
  spanId: id,
  parentSpanId: id.optional(),
  name: z.string().default(""),
  kind: enumeration,
  startTimeUnixNano: z.coerce.number(),
  endTimeUnixNano: z.coerce.number(),
  attributes,
  events: z.array(z.object({ attributes })).optional(),
  status: z.object({ code: enumeration, message: z.string().optional() }).optional(),
});

const resourceSpans = z.array(
  z.preprocess(
    itemOf,
    z.object({
      resource: z.object({ attributes }).optional(),
      scopeSpans: z.array(z.object({ spans: z.array(span).default([]) })).default([]),
    }),
  ),
);

const document = z
  .object({ resourceSpans: resourceSpans.optional(), batches: resourceSpans.optional() })
  .refine((one) => one.resourceSpans ?? one.batches, "it has no resourceSpans");

function spanOf(given: z.infer<typeof span>, resource: Attributes): Span {
  const { kind, status, events = [] } = given;
  const isError = status?.code === 2 || status?.code === "STATUS_CODE_ERROR";
  const thrown = events.map((event) => exceptionText(attributesOf(event.attributes))).findLast(Boolean);
  return {
    trace: hex(given.traceId),
    id: hex(given.spanId),
    parent: hex(given.parentSpanId ?? "") || undefined,
    name: given.name,
    kind: spanKinds.find((one, index) => kind === index + 1 || kind === `SPAN_KIND_${one.toUpperCase()}`) ?? "internal",
    start: given.startTimeUnixNano / 1e6,
    end: given.endTimeUnixNano / 1e6,
    resource,
    attributes: attributesOf(given.attributes),
    error: isError ? (thrown ?? status?.message ?? "") : undefined,
  };
}

/** Throws if it is not OTLP JSON. */
export function parseOtlp(json: unknown): Span[] {
  const parsed = document.safeParse(json);
  if (!parsed.success) {
    const [{ path, message } = { path: [], message: "" }] = parsed.error.issues;
    throw new Error(`not OTLP JSON (${z.core.toDotPath(path) || "top level"}: ${message})`);
  }
  return (parsed.data.resourceSpans ?? parsed.data.batches ?? []).flatMap(({ resource, scopeSpans }) => {
    const shared = attributesOf(resource?.attributes);
    return scopeSpans.flatMap(({ spans }) => spans.map((one) => spanOf(one, shared)));
  });
}

/** One span a line, so that the file can be searched before it is shared. */
export function otlpText(spans: Span[]): string {
  const pairs = (all: Attributes): object[] =>
    Object.entries(all).map(([key, stringValue]) => ({ key, value: { stringValue } }));
  const nanoseconds = (ms: number): string => `${Math.round(ms * 1000)}000`;
  const line = (one: Span): string =>
    JSON.stringify({
      traceId: one.trace,
      spanId: one.id,
      parentSpanId: one.parent,
      name: one.name,
      kind: spanKinds.indexOf(one.kind) + 1,
      startTimeUnixNano: nanoseconds(one.start),
      endTimeUnixNano: nanoseconds(one.end),
      attributes: pairs(one.attributes),
      status: one.error === undefined ? undefined : { code: 2, message: one.error },
    });
  const resources = [...groupBy(spans, ({ resource }) => JSON.stringify({ attributes: pairs(resource) }))].map(
    ([resource, group]) => `{"resource":${resource},"scopeSpans":[{"spans":[\n${group.map(line).join(",\n")}\n]}]}`,
  );
  return `{"resourceSpans":[\n${resources.join(",\n")}\n]}\n`;
}
