import { isOther, type KubeObject, type Pod } from "../../kubernetes/objects.ts";
import { configReferences, isWorkload } from "../../kubernetes/workloads.ts";
import { addressesIn } from "../addresses.ts";
import type { Origin } from "../record.ts";
import { fingerprintFinder, fingerprintsOf, longestValue, shortestValue } from "./fingerprints.ts";
import { parseHidden } from "./hidden.ts";
import { isSecretName, looksRandom, namesCredential } from "./names.ts";
import { mask } from "./span.ts";
import { findSensitive, redactor } from "./text.ts";

/** An object's record carries a fingerprint of each value that it hides, so that a log or an Event cannot give it away. */
export type Fingerprinted = KubeObject & { fingerprints?: string[] };

const mostValues = 500;
/** Passwords that are everyday words in errors, which masking would both spoil and point at. */
const everydayWord =
  /^(?:password|passwd|secret|postgres(?:ql)?|mariadb|mongodb|rabbitmq|elastic|default|example|database|service|admin\w{0,8})$/i;

function attempt(change: (value: string) => string, value: string): string {
  try {
    return change(value);
  } catch {
    return value;
  }
}

/** The credentials in a text. Of a URL's login that is the password, since errors name the user. */
function credentialsIn(text: string): string[] {
  return findSensitive(text).flatMap(({ from, to, personal }) => {
    if (personal) return [];
    const part = text.slice(from, to).replace(/^(?:Bearer|Basic|Token) |^[|>][+-]?\s+/, "");
    const value = text.endsWith("://", from) ? part.slice(part.indexOf(":") + 1) : part;
    return [value, attempt(decodeURIComponent, value), ...randomWordsIn(value)];
  });
}

function randomWordsIn(text: string): string[] {
  return (text.match(/[\w+-]{8,}/g) ?? []).filter(looksRandom);
}

function valuesHiddenIn(name: string, raw: string, shown: string): string[] {
  if (!parseHidden(shown)) {
    const isMaskedToEnd = shown.endsWith(mask) && raw.startsWith(shown.slice(0, -mask.length));
    const inside = credentialsIn(raw);
    return inside.length === 0 && isMaskedToEnd ? [raw.slice(shown.length - mask.length)] : inside;
  }
  const hosts = addressesIn(raw).map(({ host }) => host);
  const value = raw.trim();
  // A failed call's error must keep the address that it went to.
  const isHost = /^[a-z][a-z\d-]*(?:\.[a-z\d-]+)+$|^[\d.]+$/.test(value) && !looksRandom(value);
  const isWhole =
    !value.includes("\n") && (isSecretName(name) ? !value.includes("://") : hosts.length === 0 && !isHost);
  const words = randomWordsIn(raw).filter((word) => !hosts.some((host) => host.includes(word)));
  return [...(isWhole ? [value] : []), ...credentialsIn(raw), ...words];
}

/** Walks an object beside its redacted form, and gives what the one has and the other hides. */
function valuesHiddenBy(shown: unknown, raw: unknown, name: string, into: string[][]): string[][] {
  if (shown === raw) return into;
  if (typeof shown === "string") {
    if (typeof raw === "string") into.push(valuesHiddenIn(name, raw, shown));
  } else if (typeof shown === "object" && shown !== null && typeof raw === "object" && raw !== null) {
    const fields = raw as Record<string, unknown>;
    for (const [key, inner] of Object.entries(shown)) {
      if (key !== "binaryData") valuesHiddenBy(inner, fields[key], key === "value" ? String(fields.name) : key, into);
    }
  }
  return into;
}

/** Each string at any depth, under the name of its setting. */
function stringsIn(value: unknown, name = "", into: [string, string][] = []): [string, string][] {
  if (typeof value === "string") into.push([name, value]);
  if (typeof value !== "object" || value === null) return into;
  for (const [key, inner] of Object.entries(value)) {
    const isListed = Array.isArray(value);
    stringsIn(inner, isListed ? name : key === "value" && "name" in value ? String(value.name) : key, into);
  }
  return into;
}

/** A custom spec is hidden whole, names too. Only its credentials count, or its controller's messages would say nothing. */
function credentialsOfSpec(spec: unknown): string[][] {
  return stringsIn(spec).map(([name, value]) => {
    if (parseHidden(value)) return [];
    const namesSecret = /(?:secrets?|key)$/i.test(name) && /^[a-z][a-z\d./-]*$/.test(value) && !looksRandom(value);
    return [...(namesCredential(name) && !namesSecret ? [value] : []), ...credentialsIn(value)];
  });
}

/** The names that an object shows anyway, its own and those that it refers to, one a line. Errors need them. */
export function namesIn({ metadata: { name, namespace }, ...fields }: KubeObject): string {
  const named = stringsIn("spec" in fields ? fields.spec : undefined).filter(([key]) =>
    /^(?:name|key|image|mountPath|subPath|[a-z][A-Za-z]*Name)$/.test(key),
  );
  return [name, namespace, ...named.map(([, value]) => value)].join("\n");
}

/** Free text in which an object can repeat what it hides elsewhere: its commands, and its containers' last words. */
function withoutRepeats(value: unknown, redact: (text: string) => string, isFreeText = false): unknown {
  if (typeof value === "string") return isFreeText ? redact(value) : value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withoutRepeats(item, redact, isFreeText));
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      key,
      withoutRepeats(inner, redact, /^(?:command|args)$|(?:message|error)s?$/i.test(key)),
    ]),
  );
}

/** Completes an object's redaction with what only the values that it hid can tell. */
export function guardHiddenValues<T extends KubeObject>(shown: T, raw: T, hashKey: string): T {
  if (raw.kind === "Event") return shown;
  const hidden = isOther(raw) ? credentialsOfSpec(raw.spec) : valuesHiddenBy(shown, raw, "", []);
  if (hidden.length === 0) return shown;
  const names = namesIn(shown);
  const { labels = {} } = raw.metadata;
  const isPublic = (value: string): boolean =>
    everydayWord.test(value) || names.includes(value) || Object.values(labels).includes(value);
  // Each value's first finds are its surest, so one large file cannot crowd out the others' passwords.
  const ranked = hidden.flatMap((finds) => finds.slice(0, mostValues).map((value, rank) => ({ value, rank })));
  const values = [
    ...new Set(
      ranked.sort((a, b) => a.rank - b.rank).flatMap(({ value }) => [value, JSON.stringify(value).slice(1, -1)]),
    ),
  ]
    .filter((value) => value.length >= shortestValue && value.length <= longestValue)
    .filter((value) => !/^\$[({]|\[redacted/.test(value) && !isPublic(value))
    .slice(0, mostValues);
  if (values.length === 0) return shown;
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  const redact = (text: string): string => longestFirst.reduce((rest, value) => rest.replaceAll(value, mask), text);
  const guarded = withoutRepeats(shown, redact) as T;
  if (raw.kind !== "ConfigMap" && !isWorkload(raw) && !isOther(raw)) return guarded;
  const known = (raw as Fingerprinted).fingerprints ?? [];
  return { ...guarded, fingerprints: [...new Set([...known, ...fingerprintsOf(values, hashKey)])].sort() };
}

/** The names of the ConfigMaps whose values a pod's log can repeat. */
export function configMapsOf(pod: Pod): string[] {
  return configReferences(pod.spec).flatMap(({ kind, name }) => (kind === "ConfigMap" ? name : []));
}

const mostOfOthers = 2000;

/**
 * Gives pods the fingerprints of their ConfigMaps among `objects`, and of the rest of their namespace: a proxy or a store
 * logs what its clients send. With `hashKey`, not of another's value that is the name of a Service there, which errors need.
 * Do this to each pod whose log is read.
 */
export function withFingerprintsOf(objects: KubeObject[], hashKey = ""): (pod: Pod) => Pod {
  const byName = new Map<string, string[]>();
  const byNamespace = new Map<string | undefined, Set<string>>();
  for (const { kind, metadata, fingerprints = [] } of objects as Fingerprinted[]) {
    const key = `${metadata.namespace}/${metadata.name}`;
    if (kind === "ConfigMap") byName.set(key, [...(byName.get(key) ?? []), ...fingerprints]);
    const all = byNamespace.get(metadata.namespace) ?? new Set();
    for (const one of fingerprints) if (all.size < mostOfOthers) all.add(one);
    byNamespace.set(metadata.namespace, all);
  }
  for (const { kind, metadata } of objects) {
    const others = kind === "Service" ? byNamespace.get(metadata.namespace) : undefined;
    if (others?.size) others.delete(fingerprintsOf([metadata.name], hashKey).join());
  }
  return (pod) => {
    const { metadata, fingerprints = [] } = pod as Fingerprinted;
    const inherited = configMapsOf(pod).flatMap((name) => byName.get(`${metadata.namespace}/${name}`) ?? []);
    return { ...pod, fingerprints: [...fingerprints, ...inherited, ...(byNamespace.get(metadata.namespace) ?? [])] };
  };
}

/** Redacts a pod's log, and also masks each value that the pod's record hides. */
export function logRedactor({ hashKey }: Origin, pod: Pod): (text: string) => string {
  const { fingerprints = [] } = pod as Fingerprinted;
  return redactor(hashKey, fingerprints.length > 0 ? fingerprintFinder(fingerprints, hashKey) : undefined);
}
