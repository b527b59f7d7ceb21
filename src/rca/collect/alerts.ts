import { namedBy } from "../../evidence/alert-labels.ts";
import type { AlertContent } from "../../evidence/kinds/alert.ts";
import { type Evidence, seal, type Window } from "../../evidence/record.ts";
import { objectOf } from "../../graph/gather.ts";
import type { Slice } from "../../graph/slice.ts";
import { candidatesOf } from "../symptoms/alerts.ts";

/** An alert that was sent to ongrid, and has not been resolved. */
export type FiringAlert = Omit<AlertContent, "type"> & { since: number };

/** A recording's clock is its own, so an alert that came later counts from the window's end. */
export function recordFiring(firing: FiringAlert[], cluster: string, { to }: Window): Evidence[] {
  return firing.map(({ since, ...alert }) =>
    seal({ source: "alerts", cluster, from: Math.min(since, to), to, content: { type: "alert", ...alert } }),
  );
}

/** An alert about an allowed namespace can still name another: a caller's, or that of the exporter that measured it. */
export function withoutOtherNamespaces(record: Evidence, allowed: string[] | undefined): Evidence {
  const { id: _id, content, ...fields } = record;
  if (!allowed || content.type !== "alert") return record;
  const own = namedBy(content.labels).namespace;
  const others = Object.entries(content.labels).filter(
    ([key, value]) => key.includes("namespace") && value !== own && !allowed.includes(value),
  );
  if (!own || others.length === 0) return record;
  const isOfOthers = (key: string): boolean =>
    others.some(([other]) =>
      other === "namespace" ? ["namespace", "pod", "service"].includes(key) : key.split("_")[0] === other.split("_")[0],
    );
  const labels = Object.fromEntries(Object.entries(content.labels).filter(([key]) => !isOfOthers(key)));
  return seal({ ...fields, content: { type: "alert", name: content.name, labels: { ...labels, namespace: own } } });
}

/** Leaves out the alerts that name nothing in the slice and were not asked about. */
export function withoutOtherAlerts(
  records: Evidence[],
  slice: Slice,
  { alerts: asked = [], everyAlert }: { alerts?: string[]; everyAlert?: boolean },
): Evidence[] {
  const objects = [...slice.states.values()].map(objectOf);
  const names = new Set(objects.flatMap(({ metadata: { namespace, name } }) => [`/${name}`, `${namespace}/${name}`]));
  const clusterWide = new Set(
    objects.flatMap((one) => [
      ...(one.metadata.namespace ? [] : [one.metadata.name]),
      ...(one.kind === "Node" ? (one.status?.addresses ?? []).map(({ address }) => address) : []),
    ]),
  );
  return records.filter(({ source, content }) => {
    if (content.type !== "alert" || asked.includes(content.name)) return true;
    const named = namedBy(content.labels);
    // One that was sent to ongrid was routed to the channel. Any other needs a namespace to be held to its scope.
    if (everyAlert && (source === "alerts" || named.namespace)) return true;
    const candidates = candidatesOf(named).map(({ name }) => name);
    if (candidates.some((name) => clusterWide.has(name) || names.has(`${named.namespace ?? ""}/${name}`))) return true;
    return !named.namespace && clusterWide.has(named.node ?? named.host ?? "");
  });
}
