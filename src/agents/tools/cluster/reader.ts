import { z } from "zod";
import { parseDuration } from "../../../config/duration.ts";
import { InputError } from "../../../config/input-error.ts";
import { type Collected, type Coverage, isGap } from "../../../evidence/coverage.ts";
import type { State, Window } from "../../../evidence/record.ts";
import { quotationGuard } from "../../../evidence/redact/quotations.ts";
import { mapInTurns } from "../../../evidence/turns.ts";
import { type Find, finder, holdsAt, objectOf } from "../../../graph/gather.ts";
import { handle } from "../../../graph/relations.ts";
import { collectingOnly, type Source, type View } from "../../../graph/source.ts";
import { namesKind } from "../../../kubernetes/kind-names.ts";
import { type AnyKind, isClusterScoped, isKind, kinds } from "../../../kubernetes/kinds.ts";
import { checkNamespaces, contextFor, type Question } from "../../../rca/collect/investigate.ts";
import { listKinds } from "../../../rca/collect/surroundings.ts";
import type { FrozenContext } from "../../../rca/context.ts";

const HOUR_MS = 3_600_000;
const MOST_KINDS = 60;

export const place = z.strictObject({
  namespace: z.string().min(1).max(63).optional(),
  since: z.string().optional().describe("How far to look back, such as 10m or 2h"),
  at: z.iso.datetime({ offset: true }).optional().describe("The end of the period, for a past one"),
});

export const targetField = z.string().min(1).max(600).describe("A name or kind/name, such as cart or ingress/www");
export const focus = place.extend({ target: targetField.optional() });

export type Place = z.infer<typeof place>;
export type Focus = z.infer<typeof focus> & Pick<Question, "search" | "everySeries">;

export interface Listed extends Collected {
  kind: AnyKind;
  window: Window;
  states: State[];
}

/** A cluster, within some namespaces. Its reads throw if they can say nothing, so an empty answer means none. */
export interface ClusterReader {
  /** What an RCA of it would freeze. The same question is read once. */
  slice(focus: Focus, signal: AbortSignal): Promise<FrozenContext>;
  /** The same without logs, series and traces, which take most of the time. See `onRead`. */
  objects(focus: Focus, signal: AbortSignal): Promise<FrozenContext>;
  list(kind: string, place: Place, signal: AbortSignal): Promise<Listed>;
}

export interface Reading {
  source: Source;
  allowed?: string[];
  /** The period of a read that names none. If absent, or if the cluster cannot be read as it was then, the last hour. */
  window?: Window;
  /**
   * Told of all that a read took, which is more than a tool shows. A check must see the logs and series that could
   * refute it, so with this `objects` reads them too. Of the whole cluster it does not, and tells nothing.
   */
  onRead?(read: Collected & { window: Window }): Promise<void>;
}

class Unread extends InputError {}

function unread(coverage: Coverage[]): Unread {
  const reasons = new Set(coverage.flatMap(({ outcome, reason }) => (outcome === "failed" && reason) || []));
  return new Unread(`That could not be read: ${[...reasons].slice(0, 3).join("; ") || "it was not collected"}.`);
}

interface Period {
  sinceMs: number;
  at?: number;
}

export function openReader({ source, allowed, window, onRead }: Reading): ClusterReader {
  const slices = new Map<string, Promise<FrozenContext>>();

  async function during<T>({ since, at }: Place, read: (period: Period) => Promise<T>): Promise<T> {
    const sinceMs = since ? parseDuration(since) : window ? window.to - window.from : HOUR_MS;
    return read({ sinceMs, at: at ? Date.parse(at) : window?.to }).catch((error) => {
      if (error instanceof Unread && window && !at) return read({ sinceMs });
      throw error;
    });
  }

  async function told<T extends Collected & { window: Window }>(found: T): Promise<T> {
    await onRead?.(found);
    return found;
  }

  async function freeze(
    from: Source,
    { target, namespace, search, everySeries }: Focus,
    period: Period,
    signal: AbortSignal,
  ): Promise<FrozenContext> {
    const namespaces = namespace ? [namespace] : undefined;
    const context = await contextFor(from, { target, namespaces, allowed, search, everySeries, ...period }, { signal });
    const { blindBecause, unresolved } = context.scope;
    if (unresolved || (blindBecause && blindBecause !== "nothing-there")) throw unread(context.coverage);
    return context;
  }

  async function list(word: string, { namespace }: Place, period: Period, signal: AbortSignal): Promise<Listed> {
    const asked = namespace ? [namespace] : allowed;
    checkNamespaces(asked, allowed);
    const view = await source({ namespaces: asked, ...period, target: `${word}/*` }, signal);
    const span = { from: view.at - period.sinceMs, to: view.at };
    const coverage: Coverage[] = [];
    const find = finder(view, span, allowed, coverage);
    const kind = await kindCalled(word, view, find);
    const places = asked ?? view.namespaces ?? (await namespacesOf(find));
    const empty = { find, coverage, states: new Map(), followed: new Set<string>() };
    const { states, listings } = await listKinds(empty, view, [kind], places);
    const extents = (isClusterScoped(kind) ? [undefined] : places).map((one) => view.extent(kind, one));
    if (states.length === 0 && extents.every((one) => one === "unread")) throw unread(view.coverage.filter(isGap));
    const { inRecord, learn } = quotationGuard(view.hashKey ?? "");
    await mapInTurns(states.map(objectOf), learn);
    const present = await mapInTurns(
      states.filter((state) => holdsAt(state, view.at)),
      inRecord,
    );
    return { kind, window: span, states: present, records: listings, coverage };
  }

  function slice(asked: Focus, signal: AbortSignal): Promise<FrozenContext> {
    const key = JSON.stringify([asked.target, asked.namespace, asked.since, asked.at, asked.search, asked.everySeries]);
    const reading = slices.get(key) ?? during(asked, (period) => freeze(source, asked, period, signal)).then(told);
    slices.set(key, reading);
    reading.catch(() => slices.delete(key));
    return reading;
  }

  return {
    slice,
    objects: (asked, signal) =>
      onRead && (asked.target || asked.namespace)
        ? slice(asked, signal)
        : during(asked, (period) => freeze(collectingOnly([], source), asked, period, signal)),
    list: (word, asked, signal) => during(asked, (period) => list(word, asked, period, signal)).then(told),
  };
}

/** What is around a target is known from its logs and traffic too. */
export function aroundChanges(reader: ClusterReader, asked: Focus, signal: AbortSignal): Promise<FrozenContext> {
  return asked.target ? reader.slice(asked, signal) : reader.objects(asked, signal);
}

async function kindCalled(word: string, { served = [] }: View, find: Find): Promise<AnyKind> {
  const isMeant = (kind: AnyKind): boolean => namesKind(word, kind, served);
  const seen = async (): Promise<AnyKind[]> =>
    (await find("answeringTo", [handle.others()], "kinds")).states.map((state) => objectOf(state).kind);
  const kind = [...kinds, ...served.map((one) => one.kind)].find(isMeant) ?? (await seen()).find(isMeant);
  if (kind) return kind;
  const custom = [...new Set(await seen())]
    .filter((one) => !isKind(one) && !one.endsWith(".k8s.io"))
    .slice(0, MOST_KINDS);
  const known = `Beside the built-in kinds there are: ${custom.join(", ") || "none"}.`;
  throw new InputError(`No kind that is read here is called "${word}". Secrets are never read. ${known}`);
}

/** Namespace objects are often not read, where their workloads are. */
async function namespacesOf(find: Find): Promise<string[]> {
  const { states } = await find("answeringTo", [handle.kind("Namespace"), handle.top()], "namespaces", 20_000);
  const names = states.map(objectOf).map(({ kind, metadata }) => metadata[kind === "Namespace" ? "name" : "namespace"]);
  return [...new Set(names.flatMap((name) => name ?? []))].sort();
}
