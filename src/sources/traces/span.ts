import { groupBy } from "../../evidence/group-by.ts";
import type { Masks } from "../../evidence/kinds/kind.ts";
import { isSecretName } from "../../evidence/redact/names.ts";
import { redactor, shorten } from "../../evidence/redact/text.ts";

/** In the order of OTLP's numbers, which start at 1. */
export const spanKinds = ["internal", "server", "client", "producer", "consumer"] as const;

export type Attributes = Record<string, string>;

/** A span, from any store. Times are in milliseconds. */
export interface Span {
  trace: string;
  id: string;
  parent?: string;
  name: string;
  kind: (typeof spanKinds)[number];
  start: number;
  end: number;
  resource: Attributes;
  attributes: Attributes;
  /** Set if its status is an error: the exception or the status's message, which may be empty. */
  error?: string;
}

/** An attribute of ours, on the spans of a trace that was found by a search for errors. */
export const soughtKey = "ongrid.sought";

/** Some exporters put the resource's attributes on each span. */
export function attributeOf(span: Span, ...keys: string[]): string | undefined {
  for (const key of keys) {
    const value = span.attributes[key] ?? span.resource[key];
    if (value) return value;
  }
  return undefined;
}

/** Istio's proxies call themselves `NAME.NAMESPACE`, and give the two parts as attributes. */
export function serviceOf(span: Span): string {
  return attributeOf(span, "istio.canonical_service", "service.name") ?? "unknown_service";
}

export function namespaceOf(span: Span): string | undefined {
  return attributeOf(span, "k8s.namespace.name", "istio.namespace");
}

export function exceptionText(event: Attributes): string {
  return [event["exception.type"], event["exception.message"]].filter(Boolean).join(": ");
}

/** At most this many, evenly spread, with the first and the last. */
export function thinned<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, at) => items[Math.round((at * (items.length - 1)) / (most - 1 || 1))] as T);
}

const mostSpans = 20_000;

/** Drops whole traces, evenly over time, until the rest are within the bound. */
export function boundedSample(spans: Span[]): Span[] {
  if (spans.length <= mostSpans) return spans;
  const traces = [...groupBy(spans, ({ trace }) => trace).values()]
    .filter(({ length }) => length <= mostSpans)
    .sort((a, b) => (a[0]?.start ?? 0) - (b[0]?.start ?? 0));
  let kept = traces;
  for (let count = spans.length; count > mostSpans; count = kept.reduce((sum, { length }) => sum + length, 0)) {
    kept = thinned(traces, Math.max(1, Math.floor((kept.length * mostSpans) / count)));
  }
  return kept.flat();
}

/** What people typed, who they are, and how a process was started. */
const privateKey =
  /header|cookie|body|payload|^url\.query$|\.parameter|^(?:enduser|user|session|client)\.|client_ip|^process\.command|^gen_ai\.|stacktrace/;

function withoutValues(key: string, value: string): string {
  if (key === "db.statement" || key === "db.query.text") {
    // Outside SQL, as in Redis's commands, values have no quotes to be known by.
    const isSql = /^\s*(?:select|insert|update|delete|with|call)\b/i.test(value);
    return isSql ? value.replace(/'[^']*(?:'|$)|(?<![\w$])\d[\d.]*/g, "?") : (/[\w.]+/.exec(value)?.[0] ?? "");
  }
  return /^(?:url\.full|http\.(?:url|target))$/.test(key) ? value.replace(/[?#].*/s, "") : value;
}

/** Spans repeat their texts, so each is redacted once. */
export function spanRedactor(hashKey: string): (span: Span) => Span {
  const redactText = redactor(hashKey);
  const texts = new Map<string, string>();
  const redact = (text: string): string => {
    if (!texts.has(text)) texts.set(text, shorten(redactText(text), 300));
    return texts.get(text) as string;
  };
  const keys = new Map<string, boolean>();
  const isKept = (key: string): boolean => {
    if (!keys.has(key)) keys.set(key, !privateKey.test(key) && (key === "feature_flag.key" || !isSecretName(key)));
    return keys.get(key) as boolean;
  };
  const cleaned = new WeakMap<Attributes, Attributes>();
  const clean = (attributes: Attributes): Attributes => {
    if (!cleaned.has(attributes)) {
      const kept = Object.entries(attributes).filter(([key]) => isKept(key));
      cleaned.set(
        attributes,
        Object.fromEntries(kept.map(([key, value]) => [redact(key), redact(withoutValues(key, value))])),
      );
    }
    return cleaned.get(attributes) as Attributes;
  };
  return (span) => ({
    ...span,
    name: redact(span.name),
    resource: clean(span.resource),
    attributes: clean(span.attributes),
    error: span.error && redact(span.error),
  });
}

/** Without the values that its namespace's objects hide. The names that place it stay. */
export function maskedSpan(span: Span, { inText }: Masks): Span {
  const mask = (text: string): string => inText(text, namespaceOf(span));
  const attributes = Object.entries(span.attributes).map(([key, value]) => [
    key,
    /^(?:k8s|istio|service|peer|server)\./.test(key) ? value : mask(value),
  ]);
  return {
    ...span,
    name: mask(span.name),
    attributes: Object.fromEntries(attributes),
    error: span.error && mask(span.error),
  };
}
