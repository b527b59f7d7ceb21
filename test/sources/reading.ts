import { fileURLToPath } from "node:url";
import { isGap } from "../../src/evidence/coverage.ts";
import { handle } from "../../src/graph/relations.ts";
import type { Source, ViewRequest } from "../../src/graph/source.ts";
import { kinds } from "../../src/kubernetes/objects.ts";

export const signal = new AbortController().signal;
export const hour = 3_600_000;
export const projectFile = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** All that a source gives of one namespace and of the nodes. */
export async function readAll(source: Source, namespace: string, request: Partial<ViewRequest> = {}) {
  const view = await source({ sinceMs: hour, ...request }, signal);
  const window = { from: view.at - hour, to: view.at };
  const handles = kinds.flatMap((kind) => [handle.kind(kind, namespace), handle.kind(kind)]);
  const found = await view.graph.answeringTo({ cluster: view.cluster, handles, window, limit: 10_000 });
  const states = found.filter(({ content }) => (content.object.metadata.namespace ?? namespace) === namespace);
  const objects = states.filter(({ to }) => to === undefined || to > view.at).map(({ content }) => content.object);
  const pods = objects.filter((one) => one.kind === "Pod");
  const nodes = objects.filter((one) => one.kind === "Node");
  const parts = await Promise.all(
    view.collectors.flatMap((one) => [
      one.traffic?.([namespace], window, signal),
      one.alerts?.([namespace], window, signal),
      one.pods?.(pods, window, signal),
      one.load?.(pods, nodes, window, signal),
      one.nodes?.(nodes, window, signal),
    ]),
  );
  const records = parts.flatMap((part) => part?.records ?? []);
  const coverage = [...view.coverage, ...parts.flatMap((part) => part?.coverage ?? [])];
  const gaps = coverage.filter(isGap).map(({ what, reason }) => `${what}: ${reason}`);
  const logs = records.flatMap(({ content }) =>
    content.type === "log" && content.part !== "activity" ? [content] : [],
  );
  return { view, window, states, objects, pods, records, logs, gaps };
}
