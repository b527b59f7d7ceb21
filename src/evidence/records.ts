import { teamsFor } from "../kubernetes/declarations.ts";
import type { KubeObject, Node } from "../kubernetes/objects.ts";
import { teamRulesField } from "../kubernetes/references.ts";
import type { KernelContent } from "./kinds/kernel.ts";
import type { SeriesContent } from "./kinds/series.ts";
import type { TextContent } from "./kinds/text.ts";
import type { UnitContent } from "./kinds/unit.ts";
import { type Evidence, type Origin, overlaps, type State, seal, sealLazily, type Window } from "./record.ts";
import { redactObject } from "./redact/object.ts";
import { redactText, shorten } from "./redact/text.ts";
import type { SourceName } from "./sources.ts";

function contentOf({ hashKey, declarations }: Origin, object: KubeObject): State["content"] {
  const redacted = redactObject(object, hashKey, declarations);
  const rules = teamsFor(object.kind, declarations).flatMap(({ references = [] }) => references);
  const kept = rules.length > 0 ? { ...redacted, [teamRulesField]: rules } : redacted;
  return { type: "object", object: kept };
}

function stateOf(cluster: string, from: number, content: State["content"]): State {
  const { uid } = content.object.metadata;
  return { ...seal({ source: "kubernetes", cluster, uid, from, content }), uid };
}

/** An object's state, as first seen at `seenAt`. */
export function recordObject(origin: Origin, object: KubeObject, seenAt: number): State {
  return stateOf(origin.cluster, seenAt, contentOf(origin, object));
}

/** The same, for a large listing, most of which never enters a context. */
export function recordObjectLazily(origin: Origin, object: KubeObject, seenAt: number): State {
  const [{ cluster }, { uid }] = [origin, object.metadata];
  return sealLazily({ source: "kubernetes", cluster, uid, from: seenAt, content: contentOf(origin, object) }) as State;
}

/** The pod UID inside a cgroup path. The systemd driver writes its dashes as underscores. */
export function podUidIn(cgroup: string): string | undefined {
  return /pod([0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9a-f]{32})/.exec(cgroup)?.[1]?.replaceAll("_", "-");
}

export interface KernelLine {
  at: number;
  text: string;
}

/** Reads what `dmesg --time-format iso` prints. Lines with no such time are left out. */
export function parseDmesg(log: string): KernelLine[] {
  return log.split(/\r\n?|\n/).flatMap((line) => {
    const [, stamp = "", text = ""] = /^(\d{4}-\d\d-\d\dT\S+) (.*)/.exec(line) ?? [];
    const at = Date.parse(stamp.replace(",", "."));
    return Number.isNaN(at) ? [] : [{ at, text }];
  });
}

/** One record for each out-of-memory kill. Pass only lines of the kernel's own stream: any application can print one. */
export function recordKernel(
  { cluster }: Origin,
  node: Node,
  lines: KernelLine[],
  window: Window,
): Evidence<KernelContent>[] {
  return lines.flatMap(({ at, text }, index) => {
    if (!text.trimStart().startsWith("oom-kill:") || !overlaps({ from: at, to: at }, window)) return [];
    const pid = /,pid=(\d+)/.exec(text)?.[1];
    const victim = lines.slice(index + 1, index + 4).find((line) => line.text.includes(`Killed process ${pid} `));
    const uid = podUidIn(/task_memcg=([^,]*)/.exec(text)?.[1] ?? "") ?? node.metadata.uid;
    const joined = shorten(redactText([text.trim(), victim?.text.trim()].filter(Boolean).join("\n")), 2000);
    const content = { type: "kernel" as const, node: node.metadata.name, text: joined };
    return [seal({ source: "kernel", cluster, uid, from: at, to: at, content })];
  });
}

/** Other properties, such as Environment and ExecStart, can hold secrets. */
const unitProperties =
  /^(LoadState|ActiveState|SubState|Result|NRestarts|ExecMainStatus|(?:StateChange|ActiveEnter|InactiveEnter)Timestamp)=(.*)/gm;

/** From what `systemctl show` prints. */
export function recordUnit(
  { cluster }: Origin,
  node: Node,
  unit: string,
  shown: string,
  at: number,
): Evidence<UnitContent> {
  const entries = [...shown.matchAll(unitProperties)].map(([, key, value = ""]) => [
    key,
    shorten(redactText(value.trim()), 100),
  ]);
  const content = {
    type: "unit" as const,
    node: node.metadata.name,
    unit: unit.replace(/\.service$/, ""),
    properties: Object.fromEntries(entries),
  };
  return seal({ source: "systemd", cluster, uid: node.metadata.uid, from: at, to: at, content });
}

/** Undefined when no finite sample falls in the window. `uid` is the pod or Node that the series measures, if any. */
export function recordSeries(
  { cluster }: Origin,
  series: Omit<SeriesContent, "type">,
  window: Window,
  uid?: string,
): Evidence<SeriesContent> | undefined {
  const points = series.points.filter((one) => Number.isFinite(one[1]) && one[0] >= window.from && one[0] <= window.to);
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) return undefined;
  const labels = Object.fromEntries(
    Object.entries(series.labels).map(([key, value]) => [key, shorten(redactText(value), 300)]),
  );
  const content = { type: "series" as const, name: series.name, labels, points };
  return sealLazily({ source: "prometheus", cluster, uid, from: first[0], to: last[0], content });
}

export function recordText(
  cluster: string,
  source: SourceName,
  { title, text }: Omit<TextContent, "type">,
  at: number,
  limit: number,
): Evidence<TextContent> {
  const content = {
    type: "text" as const,
    title: shorten(redactText(title), 200),
    text: shorten(redactText(text), limit),
  };
  return seal({ source, cluster, from: at, to: at, content });
}
