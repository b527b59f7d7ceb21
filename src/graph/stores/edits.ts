import { groupBy } from "../../evidence/group-by.ts";
import type { State } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { handlesOf, type RelationType, relationsOf } from "../relations.ts";
import { extendTimeline, overAt, type Sighting, type StateInterval, stateDuring } from "./timeline.ts";

/** The end of the year 9999 stands for "still holds", so that one index range finds open and closed intervals. */
export const OPEN = 253_402_300_799_999;

/** A span as a database returns it. `id` and `content` are null while the object was gone. */
export interface StoredSpan {
  uid: string;
  id: string | null;
  from: number;
  to: number;
  seen: number[];
  content: string | null;
}

export interface SpanRow extends StoredSpan {
  /** With its API group, where the bare name would be ambiguous. Empty while the object was gone. */
  kind: string;
  namespace: string;
  name: string;
  /** When retention starts counting. */
  over: number;
}

/**
 * A relation, or a handle that the object answers to, for as long as its states have it without a break. Most changes
 * of state leave every link as it is, and so write one row instead of twenty.
 */
export interface LinkRow {
  uid: string;
  type: RelationType | "answers-to";
  handle: string;
  key: string;
  optional: boolean;
  from: number;
  to: number;
  /** The state that began it. */
  evidence: string;
}

/**
 * To be applied in this order. A span is found by its UID and the end that it had (`was`). A link may have begun
 * before the spans that were loaded, so it is found as the one that holds at `from`.
 */
export interface Edits<Row> {
  removed: Row[];
  changed: (Row & { was: number })[];
  added: Row[];
}

export interface Plan {
  spans: Edits<SpanRow>;
  links: Edits<LinkRow>;
}

type Held = StateInterval & { state?: State };

export function stateOf(cluster: string, { uid, id, from, to, content }: Omit<StoredSpan, "seen">): State | undefined {
  if (id === null || content === null) return undefined;
  const state = { id, cluster, uid, from, ...JSON.parse(content) };
  return stateDuring(state, { from, to: to === OPEN ? undefined : to, seen: [] });
}

/** The spans of an object that end at this time or later. */
export interface SpansFrom {
  uid: string;
  at: number;
}

/** The stored spans that these sightings can alter. */
export function earliestSightings(objects: Map<string, Sighting[]>): SpansFrom[] {
  return [...objects].map(([uid, sightings]) => ({
    uid,
    at: sightings.reduce((earliest, { at }) => Math.min(earliest, at), OPEN),
  }));
}

function spanRows(uid: string, timeline: Held[], contents: Map<string | null, string | null>): Map<string, SpanRow> {
  return new Map(
    timeline.map((span) => {
      const { id = null, from, to = OPEN, seen, state } = span;
      const { kind = "", metadata } = state?.content.object ?? {};
      const { namespace = "", name = "" } = metadata ?? {};
      const content = state
        ? (contents.get(id) ?? JSON.stringify({ source: state.source, content: state.content }))
        : null;
      const over = overAt(span) ?? OPEN;
      return [`${from} ${id}`, { uid, id, from, to, seen, content, kind, namespace, name, over }];
    }),
  );
}

function linkRows(uid: string, timeline: Held[]): Map<string, LinkRow> {
  const rows = new Map<string, LinkRow>();
  const latest = new Map<string, LinkRow>();
  for (const { from, to = OPEN, state } of timeline) {
    if (!state) continue;
    const { object } = state.content;
    const links: (Pick<LinkRow, "type" | "handle"> & Partial<LinkRow>)[] = [
      ...handlesOf(object).map((handle) => ({ type: "answers-to" as const, handle })),
      ...relationsOf(object),
    ];
    for (const { type, handle, key = "", optional = false } of links) {
      const name = `${type} ${optional} ${handle} ${key}`;
      const running = latest.get(name);
      if (running && running.to >= from) running.to = to;
      else {
        const row = { uid, type, handle, key, optional, from, to, evidence: state.id };
        latest.set(name, row);
        rows.set(`${from} ${state.id} ${name}`, row);
      }
    }
  }
  return rows;
}

function compare<Row extends { to: number; seen?: number[] }>(
  before: Map<string, Row>,
  after: Map<string, Row>,
  edits: Edits<Row>,
): void {
  for (const [key, row] of before) if (!after.has(key)) edits.removed.push(row);
  for (const [key, row] of after) {
    const old = before.get(key);
    if (!old) edits.added.push(row);
    else if (old.to !== row.to || `${old.seen}` !== `${row.seen}`) edits.changed.push({ ...row, was: old.to });
  }
}

/** What a database must write so that its spans and links take in these sightings. `stored` is oldest first. */
export async function planEdits(
  cluster: string,
  stored: StoredSpan[],
  objects: Map<string, Sighting[]>,
): Promise<Plan> {
  const contents = new Map(stored.map(({ id, content }) => [id, content]));
  const timelines = new Map<string, Held[]>([...objects.keys()].map((uid) => [uid, []]));
  for (const span of stored) {
    timelines.get(span.uid)?.push({ ...span, id: span.id ?? undefined, state: stateOf(cluster, span) });
  }

  const spans: Edits<SpanRow> = { removed: [], changed: [], added: [] };
  const links: Edits<LinkRow> = { removed: [], changed: [], added: [] };
  await mapInTurns(objects, ([uid, sightings]) => {
    const before = timelines.get(uid) ?? [];
    const states = new Map([...before, ...sightings].map(({ state }) => [state?.id, state]));
    const after = extendTimeline(before, sightings).map((span) => ({ ...span, state: states.get(span.id) }));
    compare(spanRows(uid, before, contents), spanRows(uid, after, contents), spans);
    compare(linkRows(uid, before), linkRows(uid, after), links);
  });
  return { spans, links };
}

/** The rows that replace all those of some objects, once `change` has rewritten their states. `stored` is oldest first. */
export function planRestating(cluster: string, stored: StoredSpan[], change: (state: State) => State): Plan {
  const spans: Edits<SpanRow> = { removed: [], changed: [], added: [] };
  const links: Edits<LinkRow> = { removed: [], changed: [], added: [] };
  for (const [uid, own] of groupBy(stored, ({ uid }) => uid)) {
    const timeline: Held[] = [];
    for (const span of own) {
      const old = stateOf(cluster, span);
      const state = old && change(old);
      const last = timeline.at(-1);
      if (last && last.id === state?.id && last.to === span.from) {
        last.to = span.to;
        last.seen.push(...span.seen);
      } else timeline.push({ id: state?.id, from: span.from, to: span.to, seen: span.seen, state });
    }
    const last = timeline.at(-1);
    if (last?.to === OPEN) last.to = undefined;
    compare(new Map(), spanRows(uid, timeline, new Map()), spans);
    compare(new Map(), linkRows(uid, timeline), links);
  }
  return { spans, links };
}
