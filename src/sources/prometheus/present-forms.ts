import type { PrometheusSettings } from "../../config/telemetry.ts";
import type { Window } from "../../evidence/record.ts";
import type { Preset, Requests } from "./instrumentation.ts";
import type { MatrixSeries } from "./matrix.ts";
import { firstOf } from "./presets.ts";
import { selector } from "./selectors.ts";

const FORM = "our_form";

const formsOf = ({ service, call = [] }: Preset): Requests[] => [...service, ...call];

/** Their labels of which any may be the one that is set. */
function choicesIn({ labels }: Requests): string[] {
  return Object.values(labels).flatMap((theirs) => (typeof theirs === "string" || !theirs.from[1] ? [] : theirs.from));
}

/** Asks which forms of a preset have any series in the window, and under which labels. With `$namespaces` to fill in. */
export function formsQuery({ labels }: PrometheusSettings, preset: Preset, { from, to }: Window): string {
  const range = `${Math.ceil((to - from) / 1000) + 1}s`;
  const queries = formsOf(preset).map((form, index) => {
    const counted = (metric: string, ...matchers: string[]): string =>
      `count by (${choicesIn(form)}) (count_over_time(${metric}${selector(labels, ...form.only, ...matchers)}[${range}]))`;
    const timings = form.durations.map(([histogram]) => counted(`${histogram}_bucket`, 'le="+Inf"'));
    return `label_replace(${firstOf([counted(form.total), ...timings])}, "${FORM}", "${index}", "", "")`;
  });
  return firstOf(queries);
}

/** The preset without the forms and labels that the answer to `formsQuery` lacks. Each would cost the server a pass over every step. */
export function withFormsIn(answer: MatrixSeries[], preset: Preset): Preset {
  const narrowed = (form: Requests): Requests[] => {
    const own = answer.filter(({ labels }) => labels[FORM] === String(formsOf(preset).indexOf(form)));
    const labels = Object.entries(form.labels).map(([ours, theirs]) => {
      if (typeof theirs === "string") return [ours, theirs];
      const from = theirs.from.filter((label) => own.some(({ labels }) => labels[label]));
      return [ours, from.length > 0 ? { ...theirs, from } : theirs];
    });
    return own.length > 0 ? [{ ...form, labels: Object.fromEntries(labels) }] : [];
  };
  return { ...preset, service: preset.service.flatMap(narrowed), call: preset.call?.flatMap(narrowed) };
}
