import type { NodeSeriesName } from "../config/telemetry.ts";
import type { Collected, Coverage } from "../evidence/coverage.ts";
import type { ServiceName } from "../evidence/kinds/spans.ts";
import type { LogOwner } from "../evidence/logs.ts";
import type { Window } from "../evidence/record.ts";
import type { Declarations } from "../kubernetes/declarations.ts";
import type { Resource } from "../kubernetes/kinds.ts";
import type { AnyKind, Node, Pod } from "../kubernetes/objects.ts";
import type { GraphReader } from "./store.ts";

/** Gives what is not an API object. A failure is told in `coverage`; only an abort is thrown. */
export interface Collector {
  /**
   * Before slicing: the `service:*` and `call:*` series and declared calls of these namespaces, where `names` are asked
   * about. With `steps`, so few samples of each will do.
   */
  traffic?(
    namespaces: string[],
    window: Window,
    signal: AbortSignal,
    asked?: { names?: string[]; steps?: number },
  ): Promise<Collected>;
  /** The alerts that fire in these namespaces at the window's end. */
  alerts?(namespaces: string[], window: Window, signal: AbortSignal): Promise<Collected>;
  /** Before slicing: the spans, in these namespaces, of a sample of the traces through these services, the most wanted first. */
  traces?(namespaces: string[], services: ServiceName[], window: Window, signal: AbortSignal): Promise<Collected>;
  /** Logs and memory series of the chosen pods, each in its last state in the window. Some may be gone by now. */
  pods?(pods: Pod[], window: Window, signal: AbortSignal, search?: string): Promise<Collected>;
  /** What may explain a slowdown: the other series of these pods, and the `node:*` series. */
  load?(pods: Pod[], nodes: Node[], window: Window, signal: AbortSignal): Promise<Collected>;
  /** One of those series alone. */
  nodeSeries?(name: NodeSeriesName, nodes: Node[], window: Window, signal: AbortSignal): Promise<Collected>;
  /** A log store's copy of one container's log, for when its node gave only part of it or none. */
  archivedLog?(owner: LogOwner, window: Window, signal: AbortSignal, search?: string): Promise<Collected>;
  /** Kernel lines and unit states. */
  nodes?(nodes: Node[], window: Window, signal: AbortSignal): Promise<Collected>;
}

/** One cluster, readable as of `at`. */
export interface View {
  cluster: string;
  /** Under which its objects' hidden values were hashed. Absent where it holds no objects. */
  hashKey?: string;
  at: number;
  /** Set when it holds these namespaces alone, though more were asked for. */
  namespaces?: string[];
  graph: GraphReader;
  /**
   * How far the graph can be trusted for a kind as of `at`. `complete`: absence from it proves absence.
   * `partial`: read, but perhaps filtered. `unread`: refused, failed or never asked for.
   * Without a namespace, the answer is for all of the view's namespaces.
   */
  extent(kind: AnyKind, namespace?: string): "complete" | "partial" | "unread";
  /** The kinds that the cluster serves, where discovery has told. */
  served?: readonly Resource[];
  /** Why each kind that is served, and that not every question needs, may not be read. Those that matter become gaps. */
  refused?: ReadonlyMap<AnyKind, string>;
  /** The team's own, by which its objects were recorded and are to be judged. */
  declarations?: Declarations;
  coverage: Coverage[];
  collectors: Collector[];
}

export interface ViewRequest {
  /** All that can be read, if absent. */
  namespaces?: string[];
  /** The end of the window; if absent, now, or a recording's time. */
  at?: number;
  sinceMs: number;
  /** What is asked about, as it was typed. Kinds that cannot matter to it may be left unread. */
  target?: string;
}

/** A live cluster, its history, or a recording. */
export type Source = (request: ViewRequest, signal: AbortSignal) => Promise<View>;

export function withCollectors(source: Source, collectors: Collector[]): Source {
  return async (request, signal) => {
    const view = await source(request, signal);
    return { ...view, collectors: [...view.collectors, ...collectors] };
  };
}

/** For a question that the rest of what its collectors read cannot answer. */
export function collectingOnly(parts: (keyof Collector)[], source: Source): Source {
  const narrowed = (collector: Collector): Collector =>
    Object.fromEntries(parts.map((part) => [part, collector[part]]));
  return async (request, signal) => {
    const view = await source(request, signal);
    return { ...view, collectors: view.collectors.map(narrowed) };
  };
}

/** For credentials that cover only some namespaces: a question about everything is about those. */
export function confinedTo(namespaces: string[] | undefined, source: Source): Source {
  return async (request, signal) =>
    request.namespaces || !namespaces
      ? source(request, signal)
      : { ...(await source({ ...request, namespaces }, signal)), namespaces };
}

/** For a source with no history: the moment of a listing can be asked about again. Logs and series are read anew. */
export function rememberingViews(source: Source): Source {
  const views = new Map<number | undefined, View>();
  return async (request, signal) => {
    const earlier = views.get(request.at);
    const view = await source(earlier ? { ...request, at: undefined } : request, signal);
    if (request.at === undefined && views.size === 0) views.set(view.at, view);
    return earlier && earlier.at !== view.at ? { ...earlier, collectors: view.collectors } : view;
  };
}
