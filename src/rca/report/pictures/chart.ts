import { DateTime } from "luxon";
import { parse, View } from "vega";
import { compile, type TopLevelSpec } from "vega-lite";
import type { Unit } from "../../../evidence/kinds/series.ts";
import { giveWay } from "../../../evidence/turns.ts";
import type { Points } from "../../facts/traffic/rise.ts";
import { clock, colours, font, textSize, width, wrap } from "./canvas.ts";

export interface Panel {
  title: string;
  unit: Unit;
  points: Points;
}

const tickLabels: Record<Unit, string> = {
  seconds:
    "datum.value === 0 ? '0' : datum.value < 1 ? format(datum.value * 1000, '~g') + ' ms' : format(datum.value, '~g') + ' s'",
  share: "format(datum.value, '~%')",
  cores: "format(datum.value, '~g')",
  bytes: "format(datum.value / 1048576, '.0f') + ' MiB'",
  time: "format(datum.value, '~g') + ' s/s'",
  rate: "format(datum.value, '~g') + '/s'",
};

/** Among so few, one may stand alone, which no line would show. */
const fewPoints = 30;

/** A line is broken where samples are missing, so that it shows nothing that was not measured. */
function withBreaks(points: Points): { at: number; value: number | null }[] {
  const gaps = points.map(([at], index) => at - (points[index - 1]?.[0] ?? Number.NEGATIVE_INFINITY));
  const step = Math.min(...gaps);
  return points.flatMap(([at, value], index) => [
    ...(index > 0 && (gaps[index] ?? 0) > 2 * step ? [{ at: at - step, value: null }] : []),
    { at, value },
  ]);
}

/** The panels share one time axis, with the onset marked on each, and the change that came before it. */
export async function chartSvg(
  panels: Panel[],
  onset: number | undefined,
  zone: string,
  changedAt?: number,
): Promise<string> {
  const times = [onset ?? [], changedAt ?? [], ...panels.flatMap(({ points }) => points.map(([at]) => at))].flat();
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const marked = onset ?? start;
  // Vega knows only UTC and the machine's zone.
  const shift = DateTime.fromMillis(marked, { zone }).offset * 60_000;
  const format = end - start > 86_400_000 ? "%d %b %Hh" : end - start > 180_000 ? "%H:%M" : "%H:%M:%S";
  const isLate = marked > (start + end) / 2;
  const mark = { values: onset === undefined ? [] : [{ at: onset + shift }] };
  const change = { values: changedAt === undefined ? [] : [{ at: changedAt + shift }] };
  const spec: TopLevelSpec = {
    padding: 16,
    spacing: 18,
    config: {
      font,
      view: { stroke: null },
      title: { fontSize: textSize, anchor: "start", frame: "bounds", color: colours.ink },
      axis: {
        labelFontSize: 16,
        titleFontSize: 16,
        titleFontWeight: "normal",
        labelColor: colours.faint,
        titleColor: colours.faint,
      },
    },
    vconcat: panels.map(({ title, unit, points }, index) => ({
      title: { text: wrap(unit === "cores" ? `${title}, in cores` : title, 44, 2) },
      width: width - 120,
      height: 120,
      encoding: {
        x: {
          field: "at",
          type: "temporal",
          scale: { type: "utc", domain: [start + shift, end + shift] },
          axis: {
            format,
            tickCount: 4,
            grid: false,
            ...(index === panels.length - 1 ? { title: zone } : { title: null, labels: false }),
          },
        },
      },
      layer: [
        {
          data: { values: withBreaks(points).map(({ at, value }) => ({ at: at + shift, value })) },
          mark: {
            type: "line",
            color: colours.change,
            strokeWidth: 3,
            point: points.length < fewPoints && { color: colours.change },
            strokeJoin: "round",
            invalid: "break-paths-show-domains",
          },
          encoding: {
            y: {
              field: "value",
              type: "quantitative",
              axis: { title: null, tickCount: 3, labelExpr: tickLabels[unit], minExtent: 70 },
            },
          },
        },
        { data: change, mark: { type: "rule", color: colours.ink, strokeWidth: 2 } },
        {
          data: index === 0 ? change : { values: [] },
          mark: {
            type: "text",
            text: `change ${clock(changedAt ?? marked, zone)}`,
            y: -14 - textSize,
            align: isLate ? "right" : "left",
            fontSize: textSize,
            color: colours.ink,
          },
        },
        { data: mark, mark: { type: "rule", color: colours.failure, strokeWidth: 2, strokeDash: [6, 4] } },
        {
          data: index === 0 ? mark : { values: [] },
          mark: {
            type: "text",
            text: `onset ${clock(marked, zone)}`,
            y: -12,
            align: isLate ? "right" : "left",
            fontSize: textSize,
            color: colours.failure,
          },
        },
      ],
    })),
  };
  await giveWay();
  const compiled = compile(spec).spec;
  await giveWay();
  const view = new View(parse(compiled), { renderer: "none" });
  await giveWay();
  try {
    return await view.toSVG();
  } finally {
    view.finalize();
  }
}
