import { type Collected, mergeCollected } from "../../evidence/coverage.ts";
import type { Evidence, State, Window } from "../../evidence/record.ts";
import { withFingerprintsOf } from "../../evidence/redact/repeats.ts";
import type { SourceName } from "../../evidence/sources.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { objectOf } from "../../graph/gather.ts";
import { takeBlamed, takeLeaves, takeWholeLives } from "../../graph/neighbours.ts";
import { handle } from "../../graph/relations.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeServices } from "../../graph/take.ts";
import type { Subject } from "../subject.ts";
import { exploreTarget } from "./explore.ts";
import { loadReader } from "./load.ts";
import { followComplaints, podsWorthReading, takeOtherClients, withArchivedLogs } from "./logs.ts";
import { type Progress, readingOf } from "./reading.ts";
import { seedsFor } from "./seeds.ts";
import { namespacesIn, recordAbsences, takeSurroundings } from "./surroundings.ts";
import { readTraffic, surveyTraffic } from "./traffic.ts";

interface Asked {
  /** Without it, the slice holds the scope's workloads already. */
  aim?: { target: Subject; tops: State[] };
  namespaces?: string[];
  allowed?: string[];
  window: Window;
  search?: string;
  everySeries?: boolean;
}

interface Read {
  collected: Collected;
  /** On where the search began. */
  note?: string;
  /** The sources that nothing in the slice called for. */
  needless: SourceName[];
}

/** Reads in rounds, each of which widens the slice for the next: traffic, then logs, then what those complain of. */
export async function readAround(slice: Slice, view: View, asked: Asked, progress: Progress): Promise<Read> {
  const { aim, namespaces, allowed, window, search } = asked;
  const { signal, onProgress } = progress;
  const reading = readingOf(view, window, allowed, signal);
  const { collect } = reading;
  const [read, own] = [new Set<string>(), new Set<string>()];
  const readLoad = loadReader(reading, slice, ({ metadata }) => asked.everySeries || own.has(metadata.uid));

  async function readNewPods(known: Evidence[]): Promise<Collected> {
    const objects = [...slice.states.values()].map(objectOf);
    const pods = await mapInTurns(podsWorthReading(slice, read), withFingerprintsOf(objects));
    const logs = collect((one) => (pods.length > 0 ? one.pods?.(pods, window, signal, search) : undefined)).then(
      (fromNodes) => withArchivedLogs(view, pods, fromNodes, window, signal, { search }),
    );
    return mergeCollected(await Promise.all([logs, readLoad(pods, known)]));
  }

  async function readWithLeaves(known: Evidence[]): Promise<Collected> {
    await takeLeaves(slice);
    await takeBlamed(slice);
    onProgress?.("Reading logs and metrics");
    return readNewPods(known);
  }

  const namespace = aim?.target.namespace;
  const places = aim ? [namespace ?? []].flat() : (namespaces ?? namespacesIn(slice));
  const [traffic, alerts, early] = await Promise.all([
    (slice.podsEach ? surveyTraffic : readTraffic)(reading, places, aim?.tops ?? [...slice.states.values()]),
    collect((one) => one.alerts?.(places, window, signal)),
    // A target's logs wait for its traffic. That names its callers, whose secrets they may quote.
    aim ? mergeCollected([]) : readWithLeaves([]),
  ]);
  for (const { uid } of aim ? await exploreTarget(slice, aim.target, aim.tops, traffic.records) : []) own.add(uid);
  const { seeds, note } = await seedsFor(traffic.records, namespace ? { namespace, name: aim.target.name } : undefined);
  await takeServices(
    slice,
    seeds.map((seed) => handle.name("Service", seed.namespace, seed.name)),
  );
  const first = mergeCollected([early, await readWithLeaves(traffic.records)]);

  const serviceListings = await followComplaints(slice, view, first.records);
  if (aim) await takeOtherClients(slice, first.records);
  const listings = await takeSurroundings(slice, view, !aim && !namespaces);
  const nodes = latestOf(slice.states.values(), "Node");
  const [second, ofNodes, absences] = await Promise.all([
    readNewPods(first.records),
    collect((one) => one.nodes?.(nodes, window, signal)),
    takeLeaves(slice)
      .then(() => takeWholeLives(slice, window.from))
      .then(() => recordAbsences(slice, view, allowed)),
  ]);
  const lastLoad = await readLoad([], second.records);
  const listed = { records: [...serviceListings, ...listings, ...absences], coverage: [] };
  return {
    collected: mergeCollected([traffic, alerts, first, second, ofNodes, lastLoad, listed]),
    note,
    needless: [...(read.size === 0 ? ["logs" as const] : []), ...(nodes.length === 0 ? ["kernel" as const] : [])],
  };
}
