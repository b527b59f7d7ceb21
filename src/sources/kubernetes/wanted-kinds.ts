import type { Declarations } from "../../kubernetes/declarations.ts";
import { namesKind } from "../../kubernetes/kind-names.ts";
import { type AnyKind, isKind, kindNamedBy, type Resource } from "../../kubernetes/kinds.ts";
import type { KubeObject } from "../../kubernetes/objects.ts";
import { rulesFrom } from "../../kubernetes/reference-rules.ts";
import { referencesOf } from "../../kubernetes/references.ts";
import { releasingKinds } from "../../kubernetes/releases.ts";
import { isWorkload, ownerOf } from "../../kubernetes/workloads.ts";

function wordsOf(target: string): string[] {
  return target.trim().toLowerCase().split("/");
}

/** The kinds that can matter to any target, and the one that this target names. */
export function kindsAround(target: string, served: Resource[], team?: Declarations): Resource[] {
  const words = wordsOf(target).slice(0, -1);
  const refers = (kind: AnyKind): boolean =>
    rulesFrom(kind, team).length > 0 || releasingKinds.some((one) => one === kind);
  return served.filter(
    (one) => isKind(one.kind) || refers(one.kind) || words.some((word) => namesKind(word, one.kind, [one])),
  );
}

/** The kinds that can matter to some namespaces: all that are in one, and those that can matter to any target. */
export function kindsWithin(served: Resource[], team?: Declarations): Resource[] {
  const around = new Set(kindsAround("", served, team));
  return served.filter((one) => !one.isClusterScoped || around.has(one));
}

/** The kinds that these objects are owned by or refer to. A cluster-wide custom owner may own more, of any kind. */
export function kindsNamedBy(objects: KubeObject[], served: Resource[]): Resource[] {
  const owners = new Set(objects.map((object) => ownerOf(object)?.kind));
  if (served.some(({ kind, isClusterScoped }) => isClusterScoped && !isKind(kind) && owners.has(kind))) return served;
  const named = new Set<AnyKind | undefined>(owners);
  for (const object of objects) {
    // A pod that has an owner repeats its template.
    if (object.kind !== "Pod" || !ownerOf(object)) for (const { kind } of referencesOf(object)) named.add(kind);
  }
  return served.filter(({ kind }) => named.has(kind));
}

/** The kinds that these objects, if they are Events, warn of. */
export function kindsWarnedOf(objects: KubeObject[], served: Resource[]): Resource[] {
  const warnings = objects.filter((one) => one.kind === "Event").filter(({ type }) => type === "Warning");
  const named = new Set(warnings.map(({ involvedObject }) => kindNamedBy(involvedObject)));
  return served.filter(({ kind }) => named.has(kind));
}

/** If not, the target may be a namespace, or an object of any kind. */
export function bearsName(target: string, objects: KubeObject[]): boolean {
  const words = wordsOf(target);
  const name = words.at(-1) ?? "";
  const isSaid = (object: KubeObject): boolean =>
    words.slice(0, -1).some((word) => namesKind(word, object.kind) || object.kind.includes("."));
  return objects.some((object) => {
    const own = object.metadata.name.toLowerCase();
    if (object.kind === "Service" && name.startsWith(`${own}.${object.metadata.namespace}`)) return true;
    if (own !== name || object.kind === "Namespace") return false;
    return isWorkload(object) || object.kind === "Service" || object.kind === "Node" || isSaid(object);
  });
}
