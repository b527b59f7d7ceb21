import { isGap } from "../evidence/coverage.ts";
import { groupBy } from "../evidence/group-by.ts";
import type { LogContent, Timeline } from "../evidence/kinds/log.ts";
import { readLine } from "../evidence/log/line.ts";
import { type Evidence, hasContent, type Window } from "../evidence/record.ts";
import { holdsAt } from "../graph/gather.ts";
import type { Kind } from "../kubernetes/objects.ts";
import type { FrozenContext } from "../rca/context.ts";
import { listText, matrixText } from "../sources/recording/file-texts.ts";

const MOST_SNAPSHOTS = 20;
const MOST_REPEATS = 200;
/** A slice takes every one of these that belongs to its workloads. */
const TAKEN_WHOLE: Kind[] = ["Pod", "ReplicaSet", "ControllerRevision", "EndpointSlice", "Event"];

type File = readonly [path: string, text: string];

const stamp = (at: number): string => new Date(at).toISOString();

/** A Frozen Context as the files of a recording. It holds the slice, and of each log the lines that were kept. */
export function recordingFiles({ records, window, cluster, scope, coverage }: FrozenContext): File[] {
  const states = records.filter(hasContent("object"));
  const isEvent = ({ content }: (typeof states)[number]): boolean => content.object.kind === "Event";
  const objectsAt = (at: number): string =>
    listText(states.flatMap((one) => ((isEvent(one) ? at === window.to : holdsAt(one, at)) ? one.content.object : [])));
  const changedAt = states.flatMap((one) => (isEvent(one) ? [] : [one.from, one.to ?? []].flat()));
  const instants = [...new Set(changedAt.map((at) => Math.max(at, window.from)))]
    .filter((at) => at < window.to)
    .sort((a, b) => a - b)
    .filter((_, index, all) => index === 0 || index > all.length - MOST_SNAPSHOTS);
  const earlier = instants.map((at, index) => ({ file: `resources.${index + 1}.json`, recordedAt: stamp(at) }));

  const gaps = coverage.filter((one) => isGap(one) && ["kubernetes", "logs", "prometheus"].includes(one.source));
  const isWhole = !gaps.some(({ source }) => source === "kubernetes");
  const listed = [
    ...records.filter(hasContent("listing")).map(({ content }) => content.kind),
    ...(isWhole ? TAKEN_WHOLE : []),
  ];
  const description = {
    recordedAt: stamp(window.to),
    cluster,
    namespaces: [
      ...new Set(states.flatMap((one) => (isEvent(one) ? [] : (one.content.object.metadata.namespace ?? [])))),
    ],
    listed: [...new Set(listed)],
    earlier,
    calls: records.filter(hasContent("calls")).flatMap(({ content }) => content.calls),
    gaps: gaps.map((gap) => ({ reason: "", ...gap })),
    target: scope.target,
  };
  return [
    ["recording.json", `${JSON.stringify(description, undefined, 2)}\n`],
    ["resources.json", objectsAt(window.to)],
    ...earlier.map(({ file, recordedAt }): File => [file, objectsAt(Date.parse(recordedAt))]),
    ...(records.some(hasContent("series")) ? [["metrics.json", matrixText(records)] as const] : []),
    ...logFiles(records),
    ...nodeFiles(records),
  ];
}

/** Names come from a cluster, and must not lead out of the folder that the case is unpacked in. */
function pathOf(...names: string[]): string {
  return names.map((name) => name.replace(/[^\w.@-]|^\./g, "_")).join("/");
}

interface Line {
  at: number;
  text: string;
}

function logFiles(records: Evidence[]): File[] {
  const byFile = groupBy(records.filter(hasContent("log")), ({ content: { namespace, pod, container, previous } }) =>
    pathOf("logs", namespace, pod, `${container}${previous ? ".previous" : ""}.log`),
  );
  return [...byFile].map(([path, parts]) => {
    const lines = parts.flatMap(linesOf).sort((a, b) => a.at - b.at);
    const isTimed = parts.every(({ content }) => content.timed);
    const stamped = lines.map(({ at, text }) => `${isTimed ? text.replace(/^/gm, `${stamp(at)} `) : text}\n`);
    return [path, stamped.join("")];
  });
}

/** A repeated line keeps its count in each step of time, so its repeats are spread evenly over that step. */
function repeatsOf(text: string, { from, stepMs, counts }: Timeline, span: Window): Line[] {
  return counts.flatMap((count, step) => {
    const start = Math.min(span.to, Math.max(span.from, from + step * stepMs));
    const end = Math.max(start, Math.min(span.to, from + (step + 1) * stepMs - 1));
    const length = Math.min(count, MOST_REPEATS);
    return Array.from({ length }, (_, index) => ({ at: start + ((end - start) * index) / (length - 1 || 1), text }));
  });
}

function linesOf({ content, from, to = from }: Evidence<LogContent>): Line[] {
  const { part, text, count, timeline, templates = [], frame } = content;
  const span = { from, to };
  if (part === "activity") return templates.flatMap((one) => repeatsOf(one.text, one.timeline, span));
  // Python's frames stand before its exception.
  const event = frame?.startsWith("File ") ? text.replace(/\n(.*)\n(.*)$/, "\n$2\n$1") : text;
  if (part === "error") return repeatsOf(event, timeline ?? { from, stepMs: to - from + 1, counts: [count] }, span);
  if (part === "matches") return [];
  if (part === "listening") return [{ at: from, text }];
  // An error that ends a log has a record of its own.
  const last = text.split("\n").at(-1) ?? "";
  return readLine(last).isFailure ? [] : [{ at: to, text: last }];
}

function nodeFiles(records: Evidence[]): File[] {
  const kernels = groupBy(records.filter(hasContent("kernel")), ({ content }) => content.node);
  return [
    ...[...kernels].map(([node, kills]): File => {
      const lines = kills.flatMap(({ from, content }) =>
        content.text.split("\n").map((line) => `${stamp(from)} ${line}\n`),
      );
      return [pathOf("nodes", node, "kernel.log"), lines.join("")];
    }),
    ...records.filter(hasContent("unit")).map(({ content: { node, unit, properties } }): File => {
      const lines = Object.entries(properties).map(([key, value]) => `${key}=${value}\n`);
      return [pathOf("nodes", node, "units", `${unit}.txt`), lines.join("")];
    }),
  ];
}
