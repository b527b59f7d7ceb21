import { namespacesOfRecord } from "../../evidence/kinds/kinds.ts";
import { type Evidence, overlaps, type State, seal, type Window } from "../../evidence/record.ts";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { latestStates, objectOf } from "../../graph/gather.ts";
import { handlesOf, looksTroubled, relationsOf } from "../../graph/relations.ts";
import { spanOf } from "../../kubernetes/events.ts";
import { isEssential, kindNamedBy } from "../../kubernetes/kinds.ts";

/** An Event is evidence about the object that it involves, for the time that it tells of. Of an unread kind, it stands alone. */
function eventRecords(events: State[], objects: State[], window: Window): Evidence[] {
  if (events.length === 0) return [];
  const uidByHandle = new Map(objects.flatMap((state) => handlesOf(objectOf(state)).map((one) => [one, state.uid])));
  return latestStates(events).flatMap((state) => {
    const event = objectOf(state);
    if (event.kind !== "Event") return [];
    const span = spanOf(event);
    const about = uidByHandle.get(relationsOf(event).find(({ type }) => type === "about")?.handle ?? "");
    const uid = about ?? (isEssential(kindNamedBy(event.involvedObject)) ? undefined : state.uid);
    return span && uid && overlaps(span, window) ? [{ ...state, ...span, uid }] : [];
  });
}

/** False for a record that tells of a namespace outside a channel's scope. */
export function isAllowed({ content }: Evidence, allowed: string[] | undefined): boolean {
  return !allowed || namespacesOfRecord(content).every((namespace) => allowed.includes(namespace));
}

/** Leaves out what a collector gave about pods and services that are not in the slice. */
function narrow(records: Evidence[], objects: State[], allowed: string[] | undefined): Evidence[] {
  const kindByUid = new Map(objects.map((state) => [state.uid, objectOf(state).kind]));
  const names = new Set(objects.map((state) => objectOf(state).metadata.name));
  return records.flatMap((record): Evidence[] => {
    const { uid, content } = record;
    if (uid !== undefined && !kindByUid.has(uid)) return [];
    // A kernel line that is tied to no pod may tell of any namespace's process.
    if (content.type === "kernel" && allowed && kindByUid.get(uid ?? "") !== "Pod") return [];
    if (content.type !== "calls") return [record];
    const calls = content.calls.filter((pair) => pair.every((name) => names.has(name)));
    const { id: _id, ...fields } = record;
    return calls.length > 0 ? [seal({ ...fields, content: { type: "calls", calls } })] : [];
  });
}

/** Free of hashes and UIDs, so that the same cluster gets the same E-numbers whoever reads it, in whatever order. */
function placeOf({ content, from }: Evidence): string {
  const time = String(from).padStart(14, "0");
  if (content.type !== "object") {
    const beginnings = Object.values(content).map((value) => (Array.isArray(value) ? value.slice(0, 24) : value));
    return `2 ${content.type} ${JSON.stringify(beginnings).slice(0, 400)} ${time}`;
  }
  const { kind, metadata } = content.object;
  return `${kind === "Event" ? 1 : 0} ${metadata.namespace ?? "~"} ${metadata.name} ${kind} ${time}`;
}

/** The records of a context, in the order of their E-numbers: those of troubled objects first. */
export async function assemble(
  states: State[],
  others: Evidence[],
  window: Window,
  allowed: string[] | undefined,
): Promise<Evidence[]> {
  await giveWay();
  const events = states.filter((state) => objectOf(state).kind === "Event");
  // What became of a state after the time asked about is no part of the answer.
  const objects = states
    .filter((state) => objectOf(state).kind !== "Event")
    .map((state) => ((state.to ?? 0) > window.to ? { ...state, to: undefined } : state));
  const troubled = new Set(objects.filter((state) => looksTroubled(objectOf(state))).map(({ uid }) => uid));
  await giveWay();
  const records = [...objects, ...eventRecords(events, objects, window), ...narrow(others, objects, allowed)];
  await giveWay();
  const distinct = new Map(await mapInTurns(records, (record) => [`${record.id} ${record.from}`, record] as const));
  const placed = await mapInTurns(distinct.values(), (record) => ({
    record,
    place: `${Number(!troubled.has(record.uid ?? ""))} ${placeOf(record)}`,
  }));
  await giveWay();
  return placed.sort((a, b) => Number(a.place > b.place) - Number(a.place < b.place)).map(({ record }) => record);
}
