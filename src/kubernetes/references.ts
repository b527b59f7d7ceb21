import { z } from "zod";
import type { ReferenceRule } from "./declarations.ts";
import { type AnyKind, groupOf, isClusterScoped, isKind, kindIn, splitKind } from "./kinds.ts";
import type { KubeObject } from "./objects.ts";
import { onceEach } from "./once-each.ts";
import { count, flag, numberOrText, type PodSpec, text } from "./pod-schema.ts";
import { podSpecRules, rulesFrom } from "./reference-rules.ts";
import { configReferences, isWorkload, templateOf } from "./workloads.ts";

/** One object's mention of another, which may not exist. */
export interface Reference {
  type: NonNullable<ReferenceRule["type"]>;
  kind: AnyKind;
  namespace?: string;
  name: string;
  /** The field that names it. */
  path: string;
  optional: boolean;
  /** Of a ConfigMap or Secret. */
  key?: string;
  /** Of a Service, by number or name. */
  port?: number | string;
}

const mention = z.object({
  name: z.string().min(1),
  kind: text,
  group: text,
  apiGroup: text,
  apiVersion: text,
  namespace: text,
  optional: flag,
  weight: count,
  port: z
    .union([numberOrText, z.object({ number: count, name: text }).transform((to) => to.number ?? to.name)])
    .optional(),
});

/** The fields of a mention, which stay readable where the rest of a spec is hidden. */
export const mentionFields = Object.keys(mention.shape);

/** Every value at a dotted path, through any lists on the way. */
export function valuesAt(holder: unknown, path: string): unknown[] {
  const dot = path.indexOf(".");
  const value = Object(holder)[dot < 0 ? path : path.slice(0, dot)];
  if (value === undefined || value === null) return [];
  if (dot < 0) return Array.isArray(value) ? [...value] : [value];
  const rest = path.slice(dot + 1);
  return Array.isArray(value) ? value.flatMap((item) => valuesAt(item, rest)) : valuesAt(value, rest);
}

function kindMeant({ kind, group, apiGroup, apiVersion }: z.infer<typeof mention>, usual: AnyKind): AnyKind {
  const stated = group ?? apiGroup ?? (apiVersion === undefined ? undefined : groupOf(apiVersion));
  const name = kind || splitKind(usual).kind;
  return kindIn(stated ?? (isKind(name) && isKind(usual) ? undefined : splitKind(usual).group), name);
}

function mentionIn(text: string): z.infer<typeof mention> {
  const [, namespace, name = text] = /^([a-z0-9-]+)\/([^/]+)$/.exec(text) ?? [];
  return { namespace, name };
}

function followRule(holder: unknown, own: string | undefined, rule: ReferenceRule): Reference[] {
  const { path, type = "references" } = rule;
  return valuesAt(holder, path).flatMap((value): Reference[] => {
    const named = typeof value === "string" ? mentionIn(value) : mention.safeParse(value).data;
    // A binding's users and groups are not objects.
    if (!named?.name || named.kind === "User" || named.kind === "Group") return [];
    // It was hashed or masked before a rule asked for it.
    if (named.name.includes("[")) return [];
    const kind = kindMeant(named, rule.to);
    const isClusterWide = isKind(kind) ? isClusterScoped(kind) : kind.startsWith("Cluster");
    const namespace = isClusterWide ? undefined : named.namespace || own;
    const optional = named.optional ?? rule.optional ?? named.weight === 0;
    return [{ type, kind, namespace, name: named.name, path, optional, port: named.port }];
  });
}

function referencesOfPodSpec(spec: PodSpec, namespace: string | undefined): Reference[] {
  const account = spec.serviceAccountName ?? "default";
  const type = "references";
  return [
    ...configReferences(spec).map(({ kind, name, key, optional, through }): Reference => {
      const path = through === "env" ? "env" : "volumes";
      return { type, namespace, optional, name, key, kind: kindIn("", kind), path };
    }),
    // Kubernetes makes the default account again as soon as it is deleted.
    {
      type,
      namespace,
      optional: account === "default",
      kind: "ServiceAccount",
      name: account,
      path: "serviceAccountName",
    },
    ...podSpecRules.flatMap((rule) => followRule(spec, namespace, rule)),
  ];
}

/** The field in which a state carries the team's rules for its kind, so that its relations follow from it alone. */
export const teamRulesField = "ongridReferences";

/** Every object that this one names, but for its owners. */
export const referencesOf: (object: KubeObject) => readonly Reference[] = onceEach(findReferences);

function findReferences(object: KubeObject): Reference[] {
  const rules: ReferenceRule[] = [...rulesFrom(object.kind), ...(Object(object)[teamRulesField] ?? [])];
  const { namespace } = object.metadata;
  return [
    ...(isWorkload(object) ? referencesOfPodSpec(templateOf(object).spec, namespace) : []),
    ...rules.flatMap((rule) => followRule(object, namespace, rule)),
  ];
}
