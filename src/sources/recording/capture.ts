import pLimit from "p-limit";
import { InputError } from "../../config/input-error.ts";
import { type Collected, type Coverage, isAbout, isGap, mergeCollected } from "../../evidence/coverage.ts";
import { parseLogLines } from "../../evidence/log-lines.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { quotationGuard } from "../../evidence/redact/quotations.ts";
import { logRedactor, withFingerprintsOf } from "../../evidence/redact/repeats.ts";
import type { Collector } from "../../graph/source.ts";
import { isKind, type KubeObject, type Pod } from "../../kubernetes/objects.ts";
import { servicesNamedAfter, telemetryNamesOf } from "../../kubernetes/telemetry-names.ts";
import type { ClusterClient } from "../kubernetes/client.ts";
import { liveLogReader } from "../kubernetes/logs.ts";
import { gapOfLog, type LogReader, readLogsOf, textSink, wasRead } from "../kubernetes/pod-logs.ts";
import { liveKinds } from "../kubernetes/resources.ts";
import { takeSnapshot } from "../kubernetes/snapshot.ts";
import type { SampleTraces } from "../traces/collector.ts";
import { otlpText } from "../traces/otlp.ts";
import { maskedSpan, namespaceOf, spanRedactor } from "../traces/span.ts";
import { listText, matrixText } from "./file-texts.ts";
import { logPathOf } from "./layout.ts";
import type { WriteFile } from "./new-folder.ts";
import { writeNodeFiles } from "./node-files.ts";

export interface Capture {
  client: ClusterClient;
  origin: Origin;
  /** Its Prometheus, and whatever reads its nodes' kernels and units. */
  collectors?: Collector[];
  traces?: SampleTraces;
  /** Its Loki, for the logs that a node has lost in part or whole. */
  archive?: (window: Window, signal: AbortSignal) => LogReader;
  namespaces?: string[];
  /** How far back logs and series reach. */
  sinceMs: number;
}

export interface Captured {
  objects: number;
  logs: number;
  gaps: Coverage[];
}

const podsAtOnce = 6;

function redactedLog(origin: Origin, pod: Pod, log: string, window: Window): string {
  const lines = parseLogLines(log).filter(({ at = window.to }) => at <= window.to);
  // As one text, since a credential's name and its value can stand on two lines.
  const texts = logRedactor(origin, pod)(lines.map(({ text }) => text).join("\n")).split("\n");
  return lines
    .map(({ at }, index) => `${at === undefined ? "" : `${new Date(at).toISOString()} `}${texts[index]}\n`)
    .join("");
}

async function collectFrom(
  collectors: Collector[],
  objects: KubeObject[],
  window: Window,
  signal: AbortSignal,
): Promise<Collected> {
  const pods = objects.filter((object) => object.kind === "Pod");
  const nodes = objects.filter((object) => object.kind === "Node");
  const namespaces = [...new Set(pods.flatMap(({ metadata }) => metadata.namespace ?? []))];
  const parts = await Promise.all(
    collectors.flatMap((one) => [
      one.traffic?.(namespaces, window, signal, { names: objects.flatMap(telemetryNamesOf) }),
      one.alerts?.(namespaces, window, signal),
      one.pods?.(pods, window, signal),
      one.load?.(pods, nodes, window, signal),
      one.nodes?.(nodes, window, signal),
    ]),
  );
  return mergeCollected(parts.filter((part) => part !== undefined));
}

/** Writes a live cluster as a recording. Everything is redacted before it is written. */
export async function capture(asked: Capture, write: WriteFile, signal: AbortSignal): Promise<Captured> {
  const { client, origin, collectors = [], sinceMs } = asked;
  const {
    at,
    states,
    namespaces,
    extent,
    coverage,
    served = [],
    refused = new Map(),
  } = await takeSnapshot(client, origin, { ...asked, everyKind: true }, signal);
  if (extent("Pod") === "unread") {
    const causes = coverage.map(({ what, reason }) => `\n  ${what}: ${reason}`);
    throw new Error(`Nothing was recorded, since no pods could be read.${causes.join("")}`);
  }
  const objects = states.map(({ content }) => content.object);
  const known = objects.flatMap(({ kind, metadata }) => (kind === "Namespace" ? metadata.name : []));
  const unknown = extent("Namespace") === "complete" && namespaces?.find((name) => !known.includes(name));
  if (unknown) throw new InputError(`There is no namespace "${unknown}" in ${origin.cluster}.`);
  const guard = quotationGuard(origin.hashKey, objects);
  await write(["resources.json"], listText(objects.map(guard.inObject)));

  const window = { from: at - sinceMs, to: at };
  const gaps = coverage.filter(isGap);
  let logs = 0;
  const writeLogs = async (pod: Pod): Promise<void> => {
    for (const fromNode of await readLogsOf(pod, liveLogReader(client, window, false, signal), textSink)) {
      const { owner } = fromNode;
      const copy = textSink();
      const archived = gapOfLog(owner, fromNode.read) && (await asked.archive?.(window, signal)(owner, copy.write));
      const isFuller = archived && copy.text().length > fromNode.sink.text().length;
      const { read, sink } = isFuller ? { read: archived, sink: copy } : fromNode;
      const gap = gapOfLog(owner, read);
      if (gap) gaps.push(gap);
      if (!wasRead(read)) continue;
      await write(logPathOf(owner), redactedLog(origin, pod, sink.text(), window));
      logs++;
    }
  };
  const limit = pLimit(podsAtOnce);
  const pods = objects.filter((object) => object.kind === "Pod").map(withFingerprintsOf(objects, origin.hashKey));
  await Promise.all(pods.map((pod) => limit(writeLogs, pod)));

  const collected = await collectFrom(collectors, objects, window, signal);
  gaps.push(...collected.coverage.filter(isGap));
  if (collected.coverage.some(isAbout("series"))) await write(["metrics.json"], matrixText(collected.records));
  await writeNodeFiles(collected, write);
  if (asked.traces) {
    const { spans, coverage } = await asked.traces(objects.flatMap(servicesNamedAfter), window, signal);
    const recorded = new Set<string | undefined>(pods.flatMap(({ metadata }) => metadata.namespace ?? []));
    const kept = spans.filter((span) => recorded.has(namespaceOf(span)));
    if (isGap(coverage)) gaps.push(coverage);
    await write(
      ["traces.json"],
      otlpText(kept.map(spanRedactor(origin.hashKey)).map((span) => maskedSpan(span, guard))),
    );
  }
  const listed = [...new Set([...liveKinds, ...served.map(({ kind }) => kind)])].filter(
    (kind) => extent(kind) === "complete",
  );
  const held = new Set(objects.map(({ kind }) => kind));
  const resources = served.filter(({ kind }) => !isKind(kind) && held.has(kind));
  const description = {
    recordedAt: new Date(at).toISOString(),
    cluster: origin.cluster,
    namespaces,
    listed,
    resources,
    refused: Object.fromEntries(refused),
    gaps,
  };
  await write(["recording.json"], `${JSON.stringify(description, undefined, 2)}\n`);
  return { objects: objects.length, logs, gaps };
}
