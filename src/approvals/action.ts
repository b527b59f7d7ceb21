import type { Baseline } from "../incidents/baseline.ts";
import type { Difference } from "../rca/facts/changes/difference.ts";
import { formatSubject } from "../rca/subject.ts";
import type { ObjectAction, OnObject, Pinned, Wording } from "./actions/declaration.ts";
import { deleteJob } from "./actions/delete-job.ts";
import { restart } from "./actions/restart.ts";
import { rollback, rollbackTo } from "./actions/rollback.ts";
import { scale } from "./actions/scale.ts";
import { setLimit } from "./actions/set-limit.ts";
import { cordon, resumeCronJob, suspendCronJob, uncordon } from "./actions/switches.ts";
import { undo } from "./actions/undo.ts";

/** Every action on a Kubernetes object. Stored proposals bear these names. Of two that fit a fix, the first is tried first. */
export const objectActions = {
  restart,
  rollback,
  "rollback-to": rollbackTo,
  scale,
  "set-limit": setLimit,
  "resume-cronjob": resumeCronJob,
  "suspend-cronjob": suspendCronJob,
  "delete-job": deleteJob,
  uncordon,
  cordon,
  undo,
};

type Declared = typeof objectActions;
type Planner<K extends keyof Declared> = Declared[K]["plan"];

export type ObjectRequest = { [K in keyof Declared]: { kind: K } & Parameters<Planner<K>>[0] }[keyof Declared];

export type PlannedObjectAction = {
  [K in keyof Declared]: { kind: K } & Pinned & ReturnType<Planner<K>>["exact"];
}[keyof Declared];

export interface UnitRequest {
  kind: "restart-service";
  host: string;
  unit: string;
}

/** `invocation` is new with each start of a unit. */
export type UnitAction = UnitRequest & { invocation: string };

/** What someone asks for, before the target has been looked at. */
export type ActionRequest = UnitRequest | ObjectRequest;

/** A request made exact, and tied to the target as it was. It runs on no other state of the target. */
export type Action = UnitAction | PlannedObjectAction;

/** An action, and what an approver needs to judge it. All of it is redacted. */
export interface Plan {
  action: Action;
  /** The target when the plan was made, as in "1 of 2 pods ready". */
  found: string;
  diff: Difference[];
  warnings: string[];
  /** The change as a diff of the manifest, where Argo CD, Flux or Helm keeps the target. */
  commit?: string;
  wayBack?: { command: string; request?: ObjectRequest };
  /** Of an object, unless it could not be read. */
  baseline?: Baseline;
  /** Of a unit: it was not active. */
  wasDown?: boolean;
  /** The proposal whose way back this is. */
  reverses?: string;
  /** Set by an executor that changes nothing real. Every message and audit entry then says so. */
  simulated?: boolean;
}

const unitWording: Wording<UnitAction> = {
  title: (action) => `Restart ${targetOf(action)}`,
  command: ({ unit }) => `systemctl restart ${unit}`,
};

export function isOnUnit<R extends { kind: string }>(request: R): request is Extract<R, UnitRequest> {
  return request.kind === "restart-service";
}

export function declarationOf({ kind }: OnObject & { kind: keyof Declared }): ObjectAction {
  // A newer ongrid on the same database may have stored it.
  if (!Object.hasOwn(objectActions, kind)) throw new Error(`This version of ongrid has no action named ${kind}.`);
  return objectActions[kind];
}

function wordingOf(action: Action): Wording<Action> {
  return (isOnUnit(action) ? unitWording : declarationOf(action)) as Wording<Action>;
}

export function targetOf(request: ActionRequest): string {
  return isOnUnit(request)
    ? `${request.unit} on ${request.host}`
    : `${formatSubject(request.subject)} on ${request.cluster}`;
}

export function titleOf({ action, simulated }: Plan): string {
  return wordingOf(action).title(action) + (simulated ? " (simulated)" : "");
}

/** The command that runs on a host. For an object, the kubectl command that has the same effect. */
export function commandOf(action: Action): string {
  return wordingOf(action).command(action);
}
