import type { Endpoint } from "../../config/telemetry.ts";
import type { Window } from "../../evidence/record.ts";
import { connectEndpoint } from "./endpoint.ts";
import { type Matrix, parseMatrix } from "./matrix.ts";

/** A window, and the most steps in which to cross it. */
export type Sampling = Window & { steps?: number };

export interface Prometheus {
  /** Throws if the query fails. A partial or shortened answer has `warnings`. A window of no length gives one sample. */
  range(query: string, window: Sampling, signal: AbortSignal, mostSeries?: number): Promise<Matrix>;
}

const usualSteps = 120;
const shortestStepSeconds = 5;

/** The last sample falls on the window's end, since the present matters most. */
export function stepsOf({ from, to, steps = usualSteps }: Sampling): { start: number; end: number; step: number } {
  const length = (to - from) / 1000;
  const step = Math.max(shortestStepSeconds, Math.ceil(length / Math.min(steps, usualSteps)));
  return { start: (to - Math.floor(length / step) * step * 1000) / 1000, end: to / 1000, step };
}

/** Sends nothing until it is asked. */
export function connectPrometheus(endpoint: Endpoint): Prometheus {
  const ask = connectEndpoint("Prometheus", "POST", endpoint);
  return {
    async range(query, window, signal, mostSeries = 500) {
      // Servers before 3.2 ignore `limit`. Without `nocache`, VictoriaMetrics moves the steps to suit its cache.
      const form = { query, ...stepsOf(window), timeout: endpoint.timeoutSeconds, limit: mostSeries + 1, nocache: 1 };
      // It would also repeat the sample before the last, which after a long step is old.
      const latest: Record<string, string> = window.steps ? { latency_offset: "1s" } : {};
      return parseMatrix(await ask("/api/v1/query_range", { ...form, ...latest }, signal), mostSeries);
    },
  };
}
