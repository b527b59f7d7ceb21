import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import type { Window } from "../../evidence/record.ts";
import { withFingerprintsOf } from "../../evidence/redact/repeats.ts";
import type { SourceName } from "../../evidence/sources.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { objectOf } from "../../graph/gather.ts";
import { takeBlamed, takeLeaves, takeWholeLives } from "../../graph/neighbours.ts";
import { handle } from "../../graph/relations.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeServices } from "../../graph/take.ts";
import type { KubeObject, Pod } from "../../kubernetes/objects.ts";
import type { Subject } from "../subject.ts";
import { type Explored, exploreCalls, takeTarget } from "./explore.ts";
import { loadReader, logsShowSlowness } from "./load.ts";
import { followComplaints, podsWorthReading, takeOtherClients, withArchivedLogs } from "./logs.ts";
import { type Progress, readingOf } from "./reading.ts";
import { secretHoldersIn } from "./secret-holders.ts";
import { seedsFor } from "./seeds.ts";
import { namespacesIn, recordAbsences, takeSurroundings } from "./surroundings.ts";
import { withEveryNamespace } from "./survey.ts";
import { readTraffic, screenTraffic, surveyTraffic } from "./traffic.ts";

interface Asked extends Omit<Explored, "count"> {
  /** With one, `tops` are its own. */
  target?: Subject;
  namespaces?: string[];
  allowed?: string[];
  window: Window;
  search?: string;
  everySeries?: boolean;
  everyAlert?: boolean;
}

interface Read {
  collected: Collected;
  /** On where the search began. */
  note?: string;
  /** Objects outside the slice, whose secrets its records may quote. */
  neighbours: KubeObject[];
  /** The sources that nothing in the slice called for. */
  needless: SourceName[];
}

/** Reads in rounds, each of which widens the slice for the next: traffic, then logs, then what those complain of. */
export async function readAround(slice: Slice, view: View, asked: Asked, progress: Progress): Promise<Read> {
  const { target, tops, survey, namespaces, allowed, window, search } = asked;
  const { signal, onProgress } = progress;
  const namespace = target?.namespace;
  const reading = readingOf(view, window, allowed, signal);
  const [screening] = await Promise.all([
    survey && screenTraffic(reading, namespaces ?? namespacesIn(tops), tops),
    survey?.(),
  ]);
  const explored = target ? [] : [...slice.states.values()];
  const places = target ? [namespace ?? []].flat() : (namespaces ?? namespacesIn([...explored, ...tops]));
  const { collect } = reading;
  const isEverywhere = asked.everyAlert && !target && !namespaces;
  const alerting = isEverywhere ? await withEveryNamespace(slice, [...explored, ...tops]) : places;
  const [read, ownUids] = [new Set<string>(), new Set<string>()];
  const readLoad = loadReader(reading, slice, ({ metadata }) => asked.everySeries || ownUids.has(metadata.uid));

  const neighbours: KubeObject[] = [];
  const isTakenWhole = !target && !survey;

  async function findNeighbours(among: string[]): Promise<void> {
    for (const holder of await secretHoldersIn(slice, among)) neighbours.push(holder);
  }

  async function withFingerprints(pods: Pod[]): Promise<Pod[]> {
    if (pods.length === 0) return [];
    const taken = [...slice.states.values()].map(objectOf);
    await findNeighbours(pods.flatMap(({ metadata }) => metadata.namespace ?? []));
    return mapInTurns(pods, withFingerprintsOf([...taken, ...neighbours], view.hashKey));
  }

  async function readNewPods(isSlow: boolean, within?: string[]): Promise<Collected> {
    const pods = await withFingerprints(podsWorthReading(slice, read, within));
    const logs = collect((one) => (pods.length > 0 ? one.pods?.(pods, window, signal, search) : undefined)).then(
      (fromNodes) => withArchivedLogs(view, pods, fromNodes, window, signal, { search }),
    );
    return mergeCollected(await Promise.all([logs, readLoad(pods, isSlow)]));
  }

  async function readWithLeaves(isSlow: boolean, within?: string[]): Promise<Collected> {
    await takeLeaves(slice);
    await takeBlamed(slice);
    onProgress?.("Reading logs and metrics");
    return readNewPods(isSlow, within);
  }

  const [traffic, alerts, early, own] = await Promise.all([
    screening
      ? surveyTraffic(reading, places, screening, explored)
      : readTraffic(reading, places, target ? tops : explored),
    collect((one) => one.alerts?.(alerting, window, signal)),
    // Elsewhere the traffic decides which pods are read.
    isTakenWhole ? readWithLeaves(false, places) : mergeCollected([]),
    target ? takeTarget(slice, target, tops) : [],
    findNeighbours(target ? places : []),
  ]);
  for (const { uid } of own) ownUids.add(uid);
  if (target) await exploreCalls(slice, target, own, traffic.records);
  const { seeds, note, isSlow } = await seedsFor(
    traffic.records,
    namespace ? { namespace, name: target.name } : undefined,
  );
  await takeServices(
    slice,
    seeds.map((seed) => handle.name("Service", seed.namespace, seed.name)),
  );
  const first = mergeCollected([early, await readWithLeaves(isSlow)]);

  const serviceListings = await followComplaints(slice, view, first.records);
  if (target) await takeOtherClients(slice, first.records);
  const listings = await takeSurroundings(slice, view, !target && !namespaces);
  const nodes = latestOf(slice.states.values(), "Node");
  const isLoggedSlow = await logsShowSlowness(first.records);
  const [second, ofNodes, absences] = await Promise.all([
    readNewPods(isLoggedSlow),
    collect((one) => one.nodes?.(nodes, window, signal)),
    takeLeaves(slice)
      .then(() => takeWholeLives(slice, window.from))
      .then(() => recordAbsences(slice, view, allowed)),
  ]);
  const lastLoad = await readLoad([], await logsShowSlowness(second.records));
  const listed = { records: [...serviceListings, ...listings, ...absences], coverage: [] };
  return {
    collected: mergeCollected([traffic, alerts, first, second, ofNodes, lastLoad, listed]),
    note,
    neighbours,
    needless: [...(read.size === 0 ? ["logs" as const] : []), ...(nodes.length === 0 ? ["kernel" as const] : [])],
  };
}
