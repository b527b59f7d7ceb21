import { hash } from "node:crypto";
import stringify from "safe-stable-stringify";
import type { Declarations } from "../kubernetes/declarations.ts";
import type { KubeObject } from "../kubernetes/objects.ts";
import type { Content } from "./kinds/kinds.ts";
import type { ObjectContent } from "./kinds/object.ts";
import type { SourceName } from "./sources.ts";

/** Milliseconds since the epoch, both ends included. */
export interface Window {
  from: number;
  to: number;
}

export interface Evidence<C extends Content = Content> {
  /** A hash of all but the times, so a state that is seen again has the same id. */
  id: string;
  source: SourceName;
  cluster: string;
  /** The resource that the record is about. */
  uid?: string;
  from: number;
  /** Absent while an object's state still holds. */
  to?: number;
  /** A watch saw the state begin, or end, at that moment. Otherwise the change may be as old as the last look before it. */
  isStartExact?: true;
  isEndExact?: true;
  /** Already redacted. */
  content: C;
}

export type State<T extends KubeObject = KubeObject> = Evidence<ObjectContent<T>> & { uid: string };

/** Where records come from, and the secret key of the hashes that stand in for hidden values. */
export interface Origin {
  cluster: string;
  hashKey: string;
  /** The team's own, which say what is kept of its kinds. */
  declarations?: Declarations;
}

export function canonicalJson(value: object): string {
  return stringify(value) ?? "";
}

type WithContent = Pick<Evidence, "content">;

/** Its canonical JSON, but for a series' samples. They are most of a context, and have no keys to sort. */
export function outlineOf<Fields extends WithContent>(record: Fields): string {
  const { content } = record;
  return canonicalJson(content.type === "series" ? { ...record, content: { ...content, points: [] } } : record);
}

/** As `canonicalJson`, and quicker for a series. */
export function canonicalRecord<Fields extends WithContent>(record: Fields, outline = outlineOf(record)): string {
  const { content } = record;
  if (content.type !== "series") return outline;
  return outline.replace('"points":[]', () => `"points":${JSON.stringify(content.points)}`);
}

/** For content that needs no redaction or has had it. The `record*` functions of this folder do both. */
export function seal<C extends Content>(fields: Omit<Evidence<C>, "id">): Evidence<C> {
  const { source, cluster, uid, content } = fields;
  return { id: hash("sha256", canonicalRecord({ source, cluster, uid, content })).slice(0, 32), ...fields };
}

const lazyId = {
  enumerable: true,
  configurable: true,
  get(this: Evidence): string {
    const { source, cluster, uid, from, content } = this;
    const { id } = seal({ source, cluster, uid, from, content });
    Object.defineProperty(this, "id", { value: id });
    return id;
  },
};

/** The same, hashed only once its id is read. */
export function sealLazily<C extends Content>(fields: Omit<Evidence<C>, "id">): Evidence<C> {
  return Object.defineProperty(fields, "id", lazyId) as Evidence<C>;
}

export function overlaps(record: { from: number; to?: number }, window: Window): boolean {
  return record.from <= window.to && (record.to ?? Number.POSITIVE_INFINITY) >= window.from;
}

export function hasContent<T extends Content["type"]>(type: T) {
  return <E extends Evidence>(record: E): record is E & Evidence<Extract<Content, { type: T }>> =>
    record.content.type === type;
}
