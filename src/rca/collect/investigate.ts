import { InputError } from "../../config/input-error.ts";
import { type Coverage, unavailable } from "../../evidence/coverage.ts";
import type { Window } from "../../evidence/record.ts";
import { quotationGuard } from "../../evidence/redact/quotations.ts";
import { type SourceName, sources } from "../../evidence/sources.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { finder, holdsAt, limitHit, objectOf } from "../../graph/gather.ts";
import type { Slice } from "../../graph/slice.ts";
import type { Source, View } from "../../graph/source.ts";
import { isKind } from "../../kubernetes/objects.ts";
import { isWorkload, ownerOf } from "../../kubernetes/workloads.ts";
import { type Blindness, type FrozenContext, freeze, type Scope } from "../context.ts";
import { rulesVersion } from "../rules-version.ts";
import { kindOfSubject, type Subject, targetText } from "../subject.ts";
import { type FiringAlert, recordFiring, withoutOtherAlerts, withoutOtherNamespaces } from "./alerts.ts";
import { assemble, isAllowed } from "./assemble.ts";
import { type Explored, exploreNamespaces } from "./explore.ts";
import type { Progress } from "./reading.ts";
import { readAround } from "./rounds.ts";
import { secretHoldersFor } from "./secret-holders.ts";
import { resolveTarget } from "./target.ts";
import { unreadKinds } from "./unread-kinds.ts";

export interface Question {
  target?: string;
  /** Those that were asked about. */
  namespaces?: string[];
  /** A channel's scope: nothing of any other namespace enters the context. */
  allowed?: string[];
  sinceMs: number;
  at?: number;
  /** The names of the alerts that are asked about, where they name no target. */
  alerts?: string[];
  firing?: FiringAlert[];
  /** Plain text, in any letter case. The lines of each log that hold it become a record. */
  search?: string;
  /** For one who will look at them: the series and the alerts that no verdict needs are kept too. */
  everySeries?: boolean;
  /** In a scope too large to take whole, no workload is then read. */
  everyAlert?: boolean;
}

/** Found; or the target could mean several things; or it means nothing that is there. */
export type Investigation = { context: FrozenContext } | { choices: Subject[] } | { nearest: Subject[] };

function blindness(
  slice: Slice,
  view: View,
  { target, namespaces }: Scope,
  isPast: boolean,
  count: number,
): Blindness | undefined {
  const places = target?.namespace ? [target.namespace] : (namespaces ?? [undefined]);
  const isUnread = (kind: string): boolean => isKind(kind) && places.some((one) => view.extent(kind, one) === "unread");
  if (isUnread("Pod")) return isPast ? "before-history" : "pods-unread";
  const workloads = [...slice.states.values()].map(objectOf).filter(isWorkload);
  const owners = workloads.length > 0 ? workloads.flatMap((one) => ownerOf(one)?.kind ?? []) : ["Deployment"];
  if (workloads.every(({ kind }) => kind === "Pod") && owners.some(isUnread)) return "workloads-unread";
  return workloads.length + count === 0 && !target ? "nothing-there" : undefined;
}

/** The gaps of the usual sources whose topic nothing read. */
function unconfigured(coverage: Coverage[]): Coverage[] {
  const read = new Set(coverage.map(({ topic }) => topic.type));
  return (Object.keys(sources) as SourceName[]).flatMap((source) => {
    const usual = sources[source];
    return "topic" in usual && !read.has(usual.topic)
      ? unavailable({ source, topic: { type: usual.topic }, what: "" }, "not configured")
      : [];
  });
}

export function checkNamespaces(asked: string[] | undefined, allowed: string[] | undefined): void {
  const outside = asked?.find((namespace) => allowed && !allowed.includes(namespace));
  if (outside) throw new InputError(`Namespace ${outside} is outside this channel's scope.`);
}

/** Collects, ranks, slices and freezes: all the I/O of an RCA. */
export async function investigate(source: Source, question: Question, progress: Progress): Promise<Investigation> {
  const { allowed, sinceMs, at } = question;
  const { signal, onProgress } = progress;
  checkNamespaces(question.namespaces, allowed);
  let namespaces = question.namespaces ?? allowed;

  onProgress?.("Reading the cluster");
  const view = await source({ namespaces, at, sinceMs, target: question.target }, signal);
  const window: Window = { from: view.at - sinceMs, to: view.at };
  const coverage: Coverage[] = [];
  const slice: Slice = {
    find: finder(view, window, allowed, coverage),
    coverage,
    at: view.at,
    states: new Map(),
    followed: new Set(),
  };

  const resolved = question.target
    ? await resolveTarget(slice.find, question.target, namespaces, view.at, view.served)
    : undefined;
  const cannotLook =
    view.extent("Pod", namespaces?.[0]) === "unread" || view.extent("Deployment", namespaces?.[0]) === "unread";
  if (resolved && "choices" in resolved) return resolved;
  if (resolved && "nearest" in resolved && (resolved.nearest.length > 0 || !cannotLook)) return resolved;
  const found = resolved && "target" in resolved ? resolved : undefined;
  if (found && kindOfSubject(found.target) === "Namespace") namespaces = [found.target.name];
  const target = found && kindOfSubject(found.target) === "Namespace" ? undefined : found?.target;

  const { count, ...explored }: Explored =
    found && target ? { tops: found.tops, count: 0 } : await exploreNamespaces(slice, view, namespaces);
  if (question.everyAlert && explored.survey)
    explored.survey = async () => void coverage.push(limitHit("workloads", "only alerts were asked about"));
  const asked = { ...question, ...explored, namespaces, target, window };
  const { collected, note, neighbours, needless } = await readAround(slice, view, asked, progress);
  await giveWay();
  signal.throwIfAborted();

  onProgress?.("Checking causes against the evidence");
  const sent = recordFiring(question.firing ?? [], view.cluster, window);
  const others = withoutOtherAlerts([...collected.records, ...sent], slice, question).filter((record) =>
    isAllowed(record, allowed),
  );
  const holders = [...neighbours, ...(await secretHoldersFor(slice, others))];
  const all = [...view.coverage, ...unreadKinds(slice, view, target !== undefined), ...coverage, ...collected.coverage];
  const missing = unconfigured(all).filter((gap) => !needless.includes(gap.source));
  const inScope = [...all, ...missing].filter(({ namespace }) => !namespace || !allowed || allowed.includes(namespace));
  const scope: Scope = {
    namespaces,
    readable: namespaces ? undefined : view.namespaces,
    target,
    alerts: question.alerts,
    isDeleted: target && !found?.tops.some((top) => holdsAt(top, view.at)) ? true : undefined,
    unresolved: found ? undefined : question.target,
  };
  const { inRecord, learn } = quotationGuard(view.hashKey ?? "");
  await mapInTurns([...[...slice.states.values()].map(objectOf), ...holders], learn);
  const context = await freeze({
    rules: rulesVersion(),
    declarations: view.declarations,
    cluster: view.cluster,
    window,
    scope: { ...scope, blindBecause: blindness(slice, view, scope, at !== undefined, count) },
    records: await assemble(
      await mapInTurns(slice.states.values(), inRecord),
      await mapInTurns(others, (record) => inRecord(withoutOtherNamespaces(record, allowed))),
      window,
      allowed,
    ),
    coverage: inScope,
    notes: note ? [note] : [],
  });
  return { context };
}

/** For a caller that cannot ask back: a target that means several things, or nothing, is bad input. */
export async function contextFor(source: Source, question: Question, progress: Progress): Promise<FrozenContext> {
  const found = await investigate(source, question, progress);
  if ("context" in found) return found.context;
  if ("choices" in found) {
    const choices = found.choices.map(targetText).join(", ");
    throw new InputError(`"${question.target}" could mean several things. Name one: ${choices}`);
  }
  const nearest = found.nearest.map(targetText).join(", ");
  throw new InputError(`Nothing is called "${question.target}".${nearest && ` The nearest names are: ${nearest}`}`);
}
