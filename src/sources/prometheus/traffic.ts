import type { PrometheusSettings } from "../../config/telemetry.ts";
import { seriesRead } from "../../evidence/coverage.ts";
import { inBatchesOf } from "../../evidence/group-by.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import type { Collector } from "../../graph/source.ts";
import type { Prometheus } from "./client.ts";
import { mostAtOnce } from "./endpoint.ts";
import { type Preset, presetsOf } from "./instrumentation.ts";
import { type MatrixSeries, recordMatrix } from "./matrix.ts";
import { formsQuery, withFormsIn } from "./present-forms.ts";
import { type TrafficQuery, trafficQueries } from "./presets.ts";
import { collectSeries, filledIn, fitting, mostSeries, type SeriesQuery } from "./queries.ts";

const namespacesAQuery = 10;

function keyOf({ name, labels: { namespace, service, client, server } }: MatrixSeries): string {
  return [name, namespace, service, client, server].join(" ");
}

export function trafficReader(client: Prometheus, settings: PrometheusSettings, origin: Origin): Collector["traffic"] {
  /** The whole preset, if the server does not soon say which of its forms it has. */
  async function presentOf(preset: Preset, namespaces: string[], window: Window, signal: AbortSignal): Promise<Preset> {
    // VictoriaMetrics gives no sample of the last 30 seconds, unless an earlier one can stand in.
    const lately = { from: window.to - 120_000, to: window.to, steps: 2 };
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), settings.timeoutSeconds * 200);
    const forms = formsQuery(settings, preset, window);
    const asking = fitting(namespaces, (some) => filledIn(settings, forms, window, "$namespaces", some)).map(
      ({ query }) => client.range(query, lately, AbortSignal.any([signal, late.signal]), mostSeries),
    );
    const answers = await Promise.all(asking).catch(() => undefined);
    clearTimeout(timer);
    if (!answers?.every(({ warnings }) => warnings.length === 0)) return preset;
    const series = answers.flatMap((answer) => answer.series);
    return withFormsIn(series, preset);
  }

  return async (namespaces, period, signal, { names, steps } = {}) => {
    const window = { ...period, steps };
    // The longest first, so that a name with a dash in it is matched whole.
    const longestFirst = namespaces.toSorted((a, b) => b.length - a.length);
    // A server works on a query with one core.
    const parts = inBatchesOf(Math.max(namespacesAQuery, Math.ceil(namespaces.length / mostAtOnce)), longestFirst);
    const candidates = namespaces.length > 0 ? presetsOf(settings) : [];
    const presets = await Promise.all(candidates.map((one) => presentOf(one, longestFirst, period, signal)));
    const given = new Set<string>();

    /** What an earlier query gave is not taken from a later one. */
    function askedAmong(series: MatrixSeries[], { name, guessesNames }: TrafficQuery, some: string[]): MatrixSeries[] {
      const asked = series
        .filter(({ labels }) => some.includes(labels.namespace ?? ""))
        .filter(({ labels }) => !guessesNames || !names || names.includes(labels.service ?? ""))
        .map((one) => ({ ...one, name }))
        .filter((one) => !given.has(keyOf(one)));
      for (const one of asked) given.add(keyOf(one));
      return asked;
    }

    function queriesOf(one: TrafficQuery): SeriesQuery[] {
      return (one.guessesNames ? [longestFirst] : parts)
        .flatMap((part) => fitting(part, (some) => filledIn(settings, one.query, window, "$namespaces", some)))
        .map(({ query, some }) => ({
          query,
          record: (series) => recordMatrix(origin, askedAmong(series, one, some), window),
        }));
    }

    const queries = trafficQueries(settings, presets).flatMap(queriesOf);
    return collectSeries(client, seriesRead("service and call series"), queries, window, signal);
  };
}
