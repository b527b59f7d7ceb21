import type { Window } from "../../evidence/record.ts";
import type { Span } from "./span.ts";

export interface TraceQuery {
  service: string;
  /** Only where its `k8s.namespace.name` is this. */
  namespace?: string;
  window: Window;
  onlyErrors?: boolean;
}

/** A trace that a search found. Many searches find the same one, which need be read only once. */
export interface FoundTrace {
  id: string;
  spans(): Promise<Span[]>;
}

/** Jaeger or Tempo. Each call throws if it fails. */
export interface TraceStore {
  product: string;
  /** The services that have sent spans. */
  services(window: Window, signal: AbortSignal): Promise<string[]>;
  /** A few whole traces that pass through a service. */
  traces(query: TraceQuery, signal: AbortSignal): Promise<FoundTrace[]>;
}
