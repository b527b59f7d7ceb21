import type { SeriesContent } from "../../../evidence/kinds/series.ts";
import { hasFinished } from "../pods.ts";
import type { Scene, Workload } from "../scene.ts";
import { added, riseIn, type Scale, stepAtEdge } from "./rise.ts";
import type { Series } from "./services.ts";

/** A log's few samples swing more than a histogram does, so only a large rise counts. */
const farSlower: Scale = { times: 5, by: 0.5 };
const longWaitSeconds = 1;

export function isLoggedLatency({ content }: { content: SeriesContent }): boolean {
  return content.name === "log:latency:seconds";
}

/** By how much the times rose: zero for a route's that were always long. Undefined if they are not slow. */
export function loggedSlownessIn({ points, labels }: SeriesContent): number | undefined {
  const rise = riseIn(points, farSlower) ?? stepAtEdge(points, farSlower);
  if (rise) return added(rise);
  return labels.route && points.every(([, seconds]) => seconds >= longWaitSeconds) ? 0 : undefined;
}

/** Of the times that a workload's pods log for their work, the slowest. */
export function loggedLatencyOf(scene: Scene, workload: Workload, cut: (series: Series) => Series): Series | undefined {
  const [worst] = workload.pods
    .flatMap((pod) => (hasFinished(pod) ? [] : scene.recordsOf("series", pod)))
    .filter(isLoggedLatency)
    .map(cut)
    .flatMap((series) => {
      const by = loggedSlownessIn(series.content);
      return by === undefined ? [] : { series, by };
    })
    .sort((a, b) => b.by - a.by);
  return worst?.series;
}
