import type { Declarations } from "../../kubernetes/declarations.ts";
import { fieldsBefore, isOther, type KubeObject } from "../../kubernetes/objects.ts";
import { teamRulesField } from "../../kubernetes/references.ts";
import { canonicalJson } from "../record.ts";
import { redactArguments } from "./arguments.ts";
import { rememberingClean } from "./clean.ts";
import { keyedHash } from "./fingerprints.ts";
import { parseHidden } from "./hidden.ts";
import { isSecretName, namesCredential } from "./names.ts";
import { guardHiddenValues } from "./repeats.ts";
import { hide, redactConfigValue, redactValue } from "./setting-values.ts";
import { hideUndeclared } from "./spec.ts";
import { redactor, shorten } from "./text.ts";

const longestString = 4000;
/** JSON or several lines, and not a text that begins with a mask. */
const document = /^\s*(?:\{|\[(?!redacted\]|(?:email|card|id|account) \w{8}\]))|\n/;

/** Annotations that a leader or a reporter rewrites every few seconds. */
const heartbeats = [
  "control-plane.alpha.kubernetes.io/leader",
  "cluster-autoscaler.kubernetes.io/last-updated",
  "renewTime",
  "optime",
];

/** Fields that change while nothing happens, or that repeat the object with its values in the clear. */
const dropped = new Set([
  "resourceVersion",
  "selfLink",
  teamRulesField,
  "fieldsV1",
  "fieldsType",
  "lastHeartbeatTime",
  "lastProbeTime",
  "currentMetrics",
  "currentCPUUtilizationPercentage",
  "autoscaling.alpha.kubernetes.io/current-metrics",
  "kubectl.kubernetes.io/last-applied-configuration",
  "kapp.k14s.io/original",
  "banzaicloud.com/last-applied",
  "objectset.rio.cattle.io/applied",
  ...heartbeats,
  "endpoints.kubernetes.io/last-change-trigger-time",
]);

/** Gives the object itself if nothing in it changes, as in most of a cluster. */
function mapValues(object: object, change: (key: string, value: unknown) => unknown): object {
  let result: Record<string, unknown> | undefined;
  for (const key in object) {
    const value: unknown = object[key as keyof object];
    const isDropped = dropped.has(key) || key === "__proto__";
    const changed = isDropped ? undefined : change(key, value);
    if (!result && (isDropped || changed !== value)) result = fieldsBefore(key, object);
    if (result && !isDropped) result[key] = changed;
  }
  return result ?? object;
}

/** A short word, or a time. */
const plainText = /^(?:[\w./-]{0,19}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)$/;
const freeForm = new Set(["annotations", "parameters", "volumeAttributes", "options"]);
const unlessClean = rememberingClean();
const unlessHarmless = rememberingClean();

/** With no command, arguments go to the image's own program, which mostly bears its name. */
function programOf(image: unknown): string | undefined {
  return typeof image === "string" ? image.split("/").at(-1)?.split(/[:@]/)[0] : undefined;
}

function redactString(value: string, hashKey: string): string {
  return unlessClean(value, () => shorten(redactor(hashKey)(value), longestString));
}

/** Most fields are plain, and a closure here would be allocated for each. */
function redactField(key: string, value: unknown, hashKey: string): unknown {
  if (typeof value === "string") return plainText.test(value) ? value : redactString(value, hashKey);
  return typeof value === "object" && value !== null ? redactWithin(key, value, hashKey) : value;
}

function redactWithin(key: string, value: object, hashKey: string): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item) => redactField(key, item, hashKey));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  const { name, command, image } = value as { name?: unknown; command?: unknown; image?: unknown };
  const isFreeForm = freeForm.has(key);
  return mapValues(value, (field, inner) => {
    if (Array.isArray(inner) && (field === "command" || field === "args"))
      return redactArguments(inner, field === "args" ? (command ?? programOf(image)) : undefined, hashKey).map((word) =>
        shorten(word, longestString),
      );
    if (typeof inner !== "string") return redactField(field, inner, hashKey);
    if (field === "value" && (key === "env" || key === "httpHeaders"))
      return unlessHarmless(inner, () => redactValue(String(name), inner, hashKey), String(name));
    if (isFreeForm && (isSecretName(field) || document.test(inner))) return hide(field, inner, hashKey);
    return identifiers.has(field) && !isFreeForm ? inner : redactField(field, inner, hashKey);
  });
}

/** Names that join objects to each other, which the API server has validated and which must stay exact. */
const identifiers = new Set([
  "uid",
  "containerID",
  "image",
  "imageID",
  "namespace",
  "creationTimestamp",
  "lastTransitionTime",
]);

function hideWhole(value: unknown, hashKey: string): string {
  if (typeof value === "string" && parseHidden(value)) return value;
  return `[hidden ${keyedHash(canonicalJson([value]), hashKey)}]`;
}

/** Controllers put what they like into a status: a generated password, or a copy of the spec that they last applied. */
function withoutCredentials(value: unknown, hash: (value: unknown) => string): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withoutCredentials(item, hash));
  return mapValues(value, (key, inner) => {
    const isCopy = /(?:^s|S)pec$|^(?:values|valuesObject|parameters|manifests?|data|config|outputs?|atProvider)$/.test(
      key,
    );
    const isText = typeof inner === "string" && !/^(?:message|(?:stack)?trace|(?:last)?error)$/i.test(key);
    const isSecret = isText && (namesCredential(key) || document.test(inner));
    return isCopy || isSecret ? hash(inner) : withoutCredentials(inner, hash);
  });
}

/** The object with its secrets hidden and its heartbeats dropped. Redacting it again changes nothing. */
export function redactObject<T extends KubeObject>(object: T, hashKey: string, team?: Declarations): T {
  // Each heartbeat also moves its field manager's time.
  const isBeating =
    object.kind === "Lease" || heartbeats.some((name) => object.metadata.annotations?.[name] !== undefined);
  const managedFields = object.metadata.managedFields?.filter(
    ({ subresource }) => !isBeating && subresource !== "status",
  );
  const trimmed = { ...object, metadata: { ...object.metadata, ...(managedFields && { managedFields }) } };
  const redacted = mapValues(trimmed, (key, value) => {
    if (key === "kind" || key === "fingerprints") return value;
    if (isOther(object) && !["apiVersion", "metadata"].includes(key)) {
      const hash = (field: unknown): string => hideWhole(field, hashKey);
      const kept =
        key === "status" ? withoutCredentials(value, hash) : hideUndeclared(object.kind, key, value, hash, team);
      return redactField(key, kept, hashKey);
    }
    // When a Lease was last renewed is all that it says. The watcher leaves that out until it lapses.
    if (object.kind === "Lease" && key === "spec") {
      return { ...Object(redactField(key, value, hashKey)), renewTime: object.spec?.renewTime };
    }
    if (object.kind === "Node" && key === "status") {
      const { images: _images, ...status } = value as { images?: unknown };
      return redactField(key, status, hashKey);
    }
    if (object.kind !== "ConfigMap" || (key !== "data" && key !== "binaryData"))
      return redactField(key, value, hashKey);
    // The cluster autoscaler's report, which has the time in it.
    if (object.metadata.name === "cluster-autoscaler-status") return {};
    const entries = Object.entries(value as Record<string, string>);
    const redact = key === "data" ? redactConfigValue : hide;
    return Object.fromEntries(entries.map(([name, text]) => [name, redact(name, text, hashKey)]));
  }) as T;
  return guardHiddenValues(redacted, object, hashKey);
}
