import type { PrometheusSettings } from "../../config/telemetry.ts";
import { type Evidence, type Origin, seal, type Window } from "../../evidence/record.ts";
import { redactText } from "../../evidence/redact/text.ts";
import type { MatrixSeries } from "./matrix.ts";
import { selector } from "./selectors.ts";

/** Prometheus forgets a series five minutes after its last sample. A coarser step leaves as long a gap. */
const staleAfterMs = 5 * 60_000;

/** With `$namespaces` to fill in. */
export function alertsQuery({ labels }: PrometheusSettings): string {
  return `ALERTS${selector({ ...labels, alertstate: "firing" }, 'namespace=~"$namespaces"')}`;
}

/** The alerts that Prometheus's own ALERTS series show as firing at the end of the window. */
export function recordAlerts({ cluster }: Origin, series: MatrixSeries[], window: Window): Evidence[] {
  return series.flatMap(({ name, labels: { alertstate, ...given }, points }) => {
    if (name !== "ALERTS" || alertstate !== "firing") return [];
    const times = points.flatMap(([at]) => (at <= window.to ? at : []));
    const [from, last = 0, before] = [times[0], times.at(-1), times.at(-2)];
    const stepMs = before === undefined ? staleAfterMs : last - before;
    if (from === undefined || window.to - last > 1.5 * stepMs) return [];
    const labels = Object.fromEntries(
      Object.entries(given).map(([key, value]) => [key, redactText(`${key}=${value}`).slice(key.length + 1)]),
    );
    const content = { type: "alert" as const, name: labels.alertname ?? "Alert", labels };
    return seal({ source: "prometheus", cluster, from, to: window.to, content });
  });
}
