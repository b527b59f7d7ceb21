import { createHash } from "node:crypto";
import type { Collected, Coverage } from "../evidence/coverage.ts";
import { groupBy } from "../evidence/group-by.ts";
import { canonicalJson, canonicalRecord, type Evidence, outlineOf, type Window } from "../evidence/record.ts";
import { giveWay, mapInTurns } from "../evidence/turns.ts";
import type { Declarations } from "../kubernetes/declarations.ts";
import type { Subject } from "./subject.ts";

/** With the short number (E1, E2) by which people and models know it. */
export type Numbered<T> = T & { ref: string };

/** Why nothing can be said of a scope. */
export type Blindness = "before-history" | "pods-unread" | "workloads-unread" | "nothing-there";

export interface Scope {
  /** Absent when the question was about everything that can be read. */
  namespaces?: string[];
  /** With no namespaces asked for: those that could be read, if not all. */
  readable?: string[];
  target?: Subject;
  /** The names of the alerts that are asked about, where they name no target. */
  alerts?: string[];
  /** The target was there in the window, and is not at its end. */
  isDeleted?: true;
  /** The target as it was typed, if it could not be looked up. */
  unresolved?: string;
  blindBecause?: Blindness;
}

export const format = 2;

/** All that a report is made from. The relations between states are a function of the states: see `relationsOf`. */
export interface FrozenContext {
  format: typeof format;
  hash: string;
  /** The version of the rules that judged it first. */
  rules: string;
  /** The team's own, so that it is judged alike wherever it is replayed. */
  declarations?: Declarations;
  /** The hash of the context that it grew from. */
  extends?: string;
  cluster: string;
  window: Window;
  scope: Scope;
  records: Numbered<Evidence>[];
  /** The highest E-number in use, where the numbers go on from an earlier context's. */
  lastNumber?: number;
  coverage: Coverage[];
  notes: string[];
  /** For one that was read from an older format: that text, which is what `hash` is of. */
  original?: string;
}

type Parts = Omit<FrozenContext, "format" | "hash" | "records" | "original"> & { records: Evidence[] };

/** Each record's canonical text, where that is at hand. */
const recordTexts = new WeakMap<FrozenContext, string[]>();

export function withRecordTexts(context: FrozenContext, texts: string[]): FrozenContext {
  recordTexts.set(context, texts);
  return context;
}

export function recordTextsOf(context: FrozenContext): string[] {
  return recordTexts.get(context) ?? context.records.map((record) => canonicalRecord(record));
}

/** Of the canonical JSON of all but the hash itself, which need not be put together for that. */
export async function hashOf(fields: object, records: string[]): Promise<string> {
  const around = (side: (key: string) => boolean): string =>
    canonicalJson(Object.fromEntries(Object.entries(fields).filter(([key]) => side(key)))).slice(1, -1);
  await giveWay();
  const hash = createHash("sha256").update(`{${around((key) => key < "records")},"records":[`);
  await mapInTurns(records.entries(), ([index, text]) => hash.update(index > 0 ? "," : "").update(text));
  return hash.update(`],${around((key) => key > "records")}}`).digest("hex");
}

/**
 * A record's canonical text, and the record as that reads, but that a series' samples are shared. Reading the text at
 * once also joins its many pieces, which take five times the room.
 */
function write(given: Numbered<Evidence>): { text: string; record: Numbered<Evidence> } {
  const { content } = given;
  const outline = outlineOf(given);
  const record = JSON.parse(outline);
  if (content.type === "series") record.content.points = content.points;
  return { text: canonicalRecord(given, outline), record };
}

/**
 * Numbers the records in the order given, but for those whose number is `kept`, and puts them after any of `base`.
 * Each comes out in its canonical key order, so that a context reads the same once stored.
 */
export async function freeze(
  { records: given, ...parts }: Parts,
  kept: (string | undefined)[] = [],
  base?: FrozenContext,
): Promise<FrozenContext> {
  let last = parts.lastNumber ?? base?.records.length ?? kept.length;
  const written = await mapInTurns(given.entries(), ([index, one]) =>
    write({ ...one, ref: kept[index] ?? `E${++last}` }),
  );
  const texts = written.map(({ text }) => text);
  const records = [...(base?.records ?? []), ...written.map(({ record }) => record)];
  await giveWay();
  const fields = JSON.parse(canonicalJson({ ...parts, format, records: [], lastNumber: parts.lastNumber && last }));
  const all = base ? [...recordTextsOf(base), ...texts] : texts;
  return withRecordTexts({ hash: await hashOf(fields, all), ...fields, records }, all);
}

/** A new context in which every E-number means what it did. A read that was made again replaces its earlier outcome. */
export async function extend(
  context: FrozenContext,
  more: Collected,
  rules: string,
  parent = context.hash,
): Promise<FrozenContext> {
  const { hash: _hash, original: _original, ...parts } = context;
  const recordKey = ({ id, from, to }: Evidence): string => `${id} ${from} ${to}`;
  const known = new Set(context.records.map(recordKey));
  const added = new Map(more.records.map((record) => [recordKey(record), record]));
  const readKey = ({ source, topic, what, namespace }: Coverage): string =>
    canonicalJson([source, topic, what, namespace]);
  const repeated = new Set(more.coverage.map(readKey));
  const records = [...added].flatMap(([key, record]) => (known.has(key) ? [] : record));
  const coverage = [...context.coverage.filter((read) => !repeated.has(readKey(read))), ...more.coverage];
  return freeze({ ...parts, rules, extends: parent, records, coverage }, [], context);
}

/**
 * The same context, in which a record that the earlier one has too keeps its number, and no number is used again.
 * Unlike `extend`, it takes over no record: a state that held then may have ended since.
 */
export async function numberedAfter(context: FrozenContext, earlier: FrozenContext): Promise<FrozenContext> {
  const { hash: _hash, original: _original, ...parts } = context;
  const refs = groupBy(earlier.records, ({ id }) => id);
  const kept = context.records.map(({ id }) => refs.get(id)?.shift()?.ref);
  const lastNumber = earlier.lastNumber ?? earlier.records.length;
  const isSame = lastNumber === kept.length && context.records.every(({ ref }, index) => ref === kept[index]);
  return isSame || lastNumber === 0 ? context : freeze({ ...parts, lastNumber }, kept);
}
