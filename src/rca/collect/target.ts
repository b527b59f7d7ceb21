import { distance } from "fastest-levenshtein";
import type { State } from "../../evidence/record.ts";
import { type Find, holdsAt, latestStates, objectOf } from "../../graph/gather.ts";
import { canShowTrouble, handle } from "../../graph/relations.ts";
import { topsOfWorkloads } from "../../graph/slice.ts";
import { namesKind } from "../../kubernetes/kind-names.ts";
import { isKind, type Resource } from "../../kubernetes/kinds.ts";
import type { KubeObject } from "../../kubernetes/objects.ts";
import { isWorkload } from "../../kubernetes/workloads.ts";
import { kindOfSubject, ownSubject, type Subject, subjectOf, targetText, workloadOfPod } from "../subject.ts";

interface Interpretation {
  /** As it was typed: `deploy`, `kafkas`, `service.serving.knative.dev`. */
  kind?: string;
  namespace?: string;
  name: string;
}

/** The ways to read a target, likeliest first: `shop/checkout` may name a kind or a namespace. */
export function interpretationsOf(text: string): Interpretation[] {
  const parts = text.trim().toLowerCase().split("/").filter(Boolean);
  const [name = "", before, first] = parts.reverse();
  if (first !== undefined) {
    return [
      { namespace: first, kind: before, name },
      { kind: first, namespace: before, name },
    ];
  }
  if (before !== undefined)
    return [
      { kind: before, name },
      { namespace: before, name },
    ];
  const [, service, namespace] = /^([^.]+)\.([^.]+)(?:\.svc(?:\..*)?)?$/.exec(name) ?? [];
  return [{ name }, ...(service ? [{ kind: "service", namespace, name: service }] : [])];
}

/** What a name with no kind means before anything else. */
function isUsualTarget(object: KubeObject): boolean {
  return isWorkload(object) || ["Service", "Node", "Namespace"].includes(object.kind);
}

/** As with kubectl, `service/web` is the core one where both it and a custom kind of that name exist. */
function builtInFirst(states: State[]): State[] {
  const builtIn = states.filter((state) => isKind(objectOf(state).kind));
  return builtIn.length > 0 ? builtIn : states;
}

export type Resolution = { target: Subject; tops: State[] } | { choices: Subject[] } | { nearest: Subject[] };

function distinct(subjects: Subject[]): Subject[] {
  return [...new Map(subjects.map((subject) => [targetText(subject), subject]))]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([, subject]) => subject);
}

/** A workload stands for the Service and the Namespace of its name, and what is there for what has gone. */
function choose(tops: State[], at: number): Resolution {
  const latest = latestStates(tops);
  const present = latest.filter((top) => holdsAt(top, at));
  const subjects = distinct((present.length > 0 ? present : latest).map((top) => subjectOf(objectOf(top))));
  const choices = subjects.filter((subject) => {
    const { namespace, name } = subject;
    const kind = kindOfSubject(subject);
    if (kind === "Service")
      return !subjects.some((other) => kindOfSubject(other) !== kind && other.namespace === namespace);
    return kind !== "Namespace" || !subjects.some((other) => other.namespace === name);
  });
  const [target] = choices;
  if (!target || choices.length > 1) return { choices };
  return { target, tops: tops.filter((top) => targetText(subjectOf(objectOf(top))) === targetText(target)) };
}

export async function resolveTarget(
  find: Find,
  text: string,
  namespaces: string[] | undefined,
  at: number,
  served: readonly Resource[] = [],
): Promise<Resolution> {
  const fits = ({ kind, namespace }: Interpretation, subject: Subject): boolean =>
    (!kind || namesKind(kind, kindOfSubject(subject), served)) && (!namespace || namespace === subject.namespace);
  const interpretations = interpretationsOf(text);
  const inScope = (state: State): boolean => {
    const { namespace } = objectOf(state).metadata;
    return !namespaces || !namespace || namespaces.includes(namespace);
  };
  const called = await find(
    "answeringTo",
    interpretations.map(({ name }) => handle.called(name)),
    "targets",
  );
  const bearersOf = (interpretation: Interpretation): State[] =>
    called.states.filter(
      (state) =>
        inScope(state) &&
        objectOf(state).metadata.name.toLowerCase() === interpretation.name &&
        fits(interpretation, ownSubject(objectOf(state))),
    );
  for (const interpretation of interpretations) {
    const bearers = bearersOf(interpretation);
    const named = interpretation.kind
      ? builtInFirst(bearers)
      : bearers.filter((state) => isUsualTarget(objectOf(state)));
    if (named.length > 0) return choose(await topsOfWorkloads(find, named), at);
  }

  const everything = (namespaces ?? [undefined]).flatMap((one) => [handle.top(one), handle.troubled(one)]);
  const { states } = await find("answeringTo", everything, "workloads", 5000);
  const known = await topsOfWorkloads(find, states);
  const name = interpretations[0]?.name.slice(0, 253) ?? "";
  // A pod that has been replaced, or a workload of which only the pods were read, is still known by its name.
  const stem = workloadOfPod(name);
  const heirs = known.filter((top) => {
    const subject = subjectOf(objectOf(top));
    const asked = interpretations.map((interpretation) =>
      namesKind(interpretation.kind ?? "", "Pod") ? { ...interpretation, kind: undefined } : interpretation,
    );
    return [name, stem].includes(subject.name) && asked.some((interpretation) => fits(interpretation, subject));
  });
  if (heirs.length > 0) return choose(heirs, at);
  // Namespace objects are often not read, where their workloads are.
  const namespace = { kind: "Namespace", name };
  const isNamespace = known.some((top) => objectOf(top).metadata.namespace === name);
  if (isNamespace && interpretations.some((interpretation) => fits(interpretation, namespace)))
    return { target: namespace, tops: [] };

  const others = interpretations.map(bearersOf).find(({ length }) => length > 0) ?? [];
  const reporting = others.filter((state) => canShowTrouble(objectOf(state)));
  if (others.length > 0) return choose(reporting.length > 0 ? reporting : others, at);

  const remoteness = (subject: Subject): number =>
    subject.name.includes(name) || name.includes(subject.name) ? 1 : distance(name, subject.name);
  const isWhereAsked = (subject: Subject): boolean => interpretations.some((one) => fits(one, subject));
  const subjects = distinct(known.map((top) => subjectOf(objectOf(top))));
  const workloads = new Set(subjects.flatMap((one) => (one.kind === "Service" ? [] : `${one.namespace}/${one.name}`)));
  const nearest = subjects
    .filter((one) => one.kind !== "Service" || !workloads.has(`${one.namespace}/${one.name}`))
    .sort((a, b) => remoteness(a) - remoteness(b) || Number(isWhereAsked(b)) - Number(isWhereAsked(a)));
  return { nearest: nearest.slice(0, 5) };
}
