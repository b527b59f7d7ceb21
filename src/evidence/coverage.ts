import { z } from "zod";
import type { Evidence } from "./record.ts";
import { rememberingClean } from "./redact/clean.ts";
import { redactText } from "./redact/text.ts";
import type { SourceName } from "./sources.ts";

const name = z.string().optional();

/** What a read is of. A field that is absent means any. */
export const topic = z.discriminatedUnion("type", [
  z.object({ type: z.literal("objects"), kinds: z.array(z.string()).optional() }),
  // The cluster as it was at the time asked about.
  z.object({ type: z.literal("moment") }),
  // How late it was when the objects were read.
  z.object({ type: z.literal("clock") }),
  // Earlier states, which give the changes.
  z.object({ type: z.literal("history") }),
  // What lies around the subject and is read for context, such as its callers.
  z.object({ type: z.literal("neighbours") }),
  z.object({ type: z.literal("log"), pod: name, container: name, previous: z.boolean().optional() }),
  z.object({ type: z.literal("kernel"), node: name }),
  z.object({ type: z.literal("units"), node: name }),
  z.object({ type: z.literal("series") }),
  z.object({ type: z.literal("traces") }),
]);

export type Topic = z.infer<typeof topic>;

export interface Read {
  source: SourceName;
  topic: Topic;
  /** For people, as in "Pods in shop". Logic reads `topic`. */
  what: string;
  /** Set when it tells of one namespace, so that a channel's scope can bind it. */
  namespace?: string;
}

/** How one read ended. `unavailable`: its source is not set up, or this kind of input never has it. */
export interface Coverage extends Read {
  outcome: "collected" | "empty" | "truncated" | "failed" | "unavailable";
  reason?: string;
}

export interface Collected {
  records: Evidence[];
  coverage: Coverage[];
}

export function objectsRead(what: string, kinds?: string[], namespace?: string): Read {
  return { source: "kubernetes", topic: { type: "objects", kinds }, what, namespace };
}

export function historyRead(what = ""): Read {
  return { source: "history", topic: { type: "history" }, what };
}

export const clockRead: Read = { source: "history", topic: { type: "clock" }, what: "when it was taken" };
export const momentRead: Read = { source: "history", topic: { type: "moment" }, what: "the time asked for" };

export function kernelRead(source: SourceName, node: string): Read {
  return { source, topic: { type: "kernel", node }, what: `kernel log of ${node}` };
}

export function unitsRead(node: string): Read {
  return { source: "systemd", topic: { type: "units", node }, what: `units of ${node}` };
}

export function seriesRead(what: string, namespace?: string): Read {
  return { source: "prometheus", topic: { type: "series" }, what, namespace };
}

export function tracesRead(): Read {
  return { source: "traces", topic: { type: "traces" }, what: "spans" };
}

/** Hundreds of reads can fail in the same words. */
const unlessClean = rememberingClean();

export function reasonOf(cause: unknown): string {
  const text = cause instanceof Error ? cause.message : String(cause);
  return unlessClean(text, () => redactText(text)).slice(0, 300);
}

export function completed(read: Read, found: readonly unknown[]): Coverage {
  return { ...read, outcome: found.length > 0 ? "collected" : "empty" };
}

export function truncated(read: Read, cause: unknown): Coverage {
  return { ...read, outcome: "truncated", reason: reasonOf(cause) };
}

export function failed(read: Read, cause: unknown): Coverage {
  return { ...read, outcome: "failed", reason: reasonOf(cause) };
}

export function unavailable(read: Read, reason: string): Coverage {
  return { ...read, outcome: "unavailable", reason };
}

/** The report's gaps. */
export function isGap({ outcome }: Coverage): boolean {
  return outcome !== "collected" && outcome !== "empty";
}

export function isAbout<T extends Topic["type"]>(type: T) {
  return (read: Coverage): read is Coverage & { topic: Extract<Topic, { type: T }> } => read.topic.type === type;
}

export function mergeCollected(parts: Collected[]): Collected {
  return { records: parts.flatMap(({ records }) => records), coverage: parts.flatMap(({ coverage }) => coverage) };
}
