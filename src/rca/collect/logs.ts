import pLimit from "p-limit";
import {
  type Collected,
  type Coverage,
  isAbout,
  isGap,
  mergeCollected,
  type Topic,
  truncated,
} from "../../evidence/coverage.ts";
import { groupBy } from "../../evidence/group-by.ts";
import type { LogContent } from "../../evidence/kinds/log.ts";
import type { LogOwner } from "../../evidence/logs.ts";
import { type Evidence, hasContent, type Window } from "../../evidence/record.ts";
import { allInTurns, giveWay } from "../../evidence/turns.ts";
import { latestStates, objectOf } from "../../graph/gather.ts";
import { handle, looksTroubled } from "../../graph/relations.ts";
import { servicesSelecting } from "../../graph/selecting.ts";
import { latestOf, type Slice } from "../../graph/slice.ts";
import type { View } from "../../graph/source.ts";
import { takeCallers, takeServices, takeWorkloads } from "../../graph/take.ts";
import type { Pod } from "../../kubernetes/objects.ts";
import { isWorkload, ownerOf, templateOf } from "../../kubernetes/workloads.ts";
import { fewRepeats } from "../facts/calls.ts";
import { callFailureIn } from "../facts/connection-errors.ts";
import { engineOf } from "../facts/engines.ts";
import { manyRepeats } from "../facts/logs/errors.ts";
import { mentionsIn } from "../facts/logs/mentions.ts";
import { tellsOfShortage } from "../facts/logs/wordings.ts";
import { listKinds } from "./surroundings.ts";

const mostPodsWithLogs = 2000;
/** Where a scope is too large to read whole, so many replicas speak for the rest. */
const replicasInSurvey = 2;
const mostNeighbours = 15;
const archiveReadsAtOnce = 4;

/** The troubled pods first, then one of each controller, then a second of each, and so on. Time may run out. */
export function podsWorthReading(slice: Slice, done: Set<string>, namespaces?: string[]): Pod[] {
  const pods = latestOf(slice.states.values(), "Pod").filter(
    ({ spec, metadata: { uid, namespace = "" } }) =>
      spec.nodeName && !done.has(uid) && (namespaces?.includes(namespace) ?? true),
  );
  const ranked = [...groupBy(pods, (pod) => `${ownerOf(pod)?.uid ?? pod.metadata.uid} ${looksTroubled(pod)}`).values()]
    .flatMap((group) =>
      group
        .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
        .slice(0, slice.podsEach ? replicasInSurvey : undefined)
        .map((pod, index) => ({ pod, turn: index - (looksTroubled(pod) ? 3 : 0) })),
    )
    .sort((a, b) => a.turn - b.turn || a.pod.metadata.name.localeCompare(b.pod.metadata.name));
  if (ranked.length > mostPodsWithLogs) {
    const reason = `read those of ${mostPodsWithLogs} of ${ranked.length} pods`;
    slice.coverage.push(truncated({ source: "logs", topic: { type: "log" }, what: "logs" }, reason));
  }
  for (const pod of pods) done.add(pod.metadata.uid);
  return ranked.slice(0, mostPodsWithLogs).map(({ pod }) => pod);
}

type LogTopic = Omit<Extract<Topic, { type: "log" }>, "type">;

const logKey = (namespace = "", { pod, container, previous }: LogTopic): string =>
  `${namespace} ${pod} ${container} ${previous}`;

/** Where a node gave only part of a log, or none, a log store's copy takes its place if that holds more. */
export async function withArchivedLogs(
  view: Pick<View, "collectors">,
  pods: Pod[],
  read: Collected,
  window: Window,
  signal: AbortSignal,
  { search, withinMs = 4000 }: { search?: string; withinMs?: number } = {},
): Promise<Collected> {
  const archive = view.collectors.find((one) => one.archivedLog)?.archivedLog;
  if (!archive) return read;
  const byName = new Map(pods.map((pod) => [`${pod.metadata.namespace} ${pod.metadata.name}`, pod]));
  const keyOfRecord = ({ content }: Evidence): string =>
    content.type === "log" ? logKey(content.namespace, content) : "";
  const keyOfRead = ({ namespace, topic }: Coverage): string => (topic.type === "log" ? logKey(namespace, topic) : "");
  const sizeOf = (records: Evidence[] = []): number =>
    records.filter(hasContent("log")).find(({ content }) => content.part === "activity")?.content.count ?? 0;
  await giveWay();
  const own = groupBy(read.records, keyOfRecord);
  const gaps = new Map(
    read.coverage
      .filter(isAbout("log"))
      .filter(isGap)
      .map((gap) => [keyOfRead(gap), gap]),
  );
  const copies = new Map<string, Collected>();
  const refusals: Coverage[] = [];
  const late = AbortSignal.timeout(withinMs);
  const limit = pLimit(archiveReadsAtOnce);
  const fetchCopy = async (key: string, namespace: string | undefined, topic: LogTopic): Promise<void> => {
    const pod = byName.get(`${namespace} ${topic.pod}`);
    if (!pod || !topic.container || late.aborted) return;
    const owner: LogOwner = { pod, container: topic.container, previous: topic.previous ?? false };
    const copy = await archive(owner, window, AbortSignal.any([signal, late]), search).catch(() =>
      signal.throwIfAborted(),
    );
    if (sizeOf(copy?.records) > sizeOf(own.get(key)) && copy) copies.set(key, copy);
    else if (!own.has(key)) refusals.push(...(copy?.coverage.filter(isGap) ?? []));
  };
  await allInTurns([...gaps], ([key, { namespace, topic }]) => limit(fetchCopy, key, namespace, topic));
  await giveWay();
  const records = read.records.filter((record) => !copies.has(keyOfRecord(record)));
  const coverage = [...read.coverage.filter((one) => !copies.has(keyOfRead(one))), ...refusals];
  return mergeCollected([{ records, coverage }, ...copies.values()]);
}

/** What a pod lacks of something shared, another client may have taken, or may have stopped making. */
export async function takeOtherClients(slice: Slice, records: Evidence[]): Promise<void> {
  const isShort = ({ content }: Evidence<LogContent>): boolean =>
    content.part === "error" &&
    content.count >= fewRepeats &&
    (content.level === "warn" || tellsOfShortage(content.text));
  const logs = records.filter(hasContent("log"));
  if (logs.some(isShort)) await takeCallers(slice, latestOf(slice.states.values(), "Service"));
  const failing = logs.filter(
    ({ content: { part, count, status = 500, level } }) =>
      part === "error" && count >= manyRepeats && (status >= 500 || level === "error"),
  );
  await takeNeighbours(slice, [...new Set(failing.map(({ content }) => content.namespace))]);
}

/**
 * What a failing workload calls, or shares a store with, need not show in its settings. So a small namespace is taken whole
 * and, of a larger one, the stores and the workloads that no Service leads to.
 */
async function takeNeighbours(slice: Slice, namespaces: string[]): Promise<void> {
  const { states } = await slice.find("answeringTo", namespaces.map(handle.top), "workloads and Services");
  const selecting = servicesSelecting(latestOf(states, "Service"));
  const all = states.filter((state) => isWorkload(objectOf(state)) && objectOf(state).kind !== "DaemonSet");
  const behindTheScenes = all.filter((state) => {
    const object = objectOf(state);
    if (!isWorkload(object)) return false;
    const template = templateOf(object);
    const services = selecting(object.metadata.namespace, template.metadata?.labels);
    return services.length === 0 || engineOf({ template, services }) !== undefined;
  });
  const few = [all, behindTheScenes].find((some) => latestStates(some).length <= mostNeighbours);
  if (few) await takeWorkloads(slice, few);
}

/** Takes the Services that logs complain of, by name or address. Returns the listings of all Services. */
export async function followComplaints(slice: Slice, view: View, records: Evidence[]): Promise<Evidence[]> {
  const complaints = records
    .filter(hasContent("log"))
    .filter(({ content }) => content.part === "error" && callFailureIn(content.text));
  const namespaces = [...new Set(complaints.map(({ content }) => content.namespace))];
  const { states, listings } = await listKinds(slice, view, ["Service"], namespaces);
  const mentions = complaints.flatMap(({ content }) => mentionsIn(content.text, content.namespace));
  const addresses = new Set(mentions.map(({ host }) => host));
  const byAddress = latestOf(states, "Service").filter(({ spec }) => addresses.has(spec.clusterIP ?? ""));
  const named = [...mentions.flatMap(({ service }) => service ?? []), ...byAddress.map(({ metadata }) => metadata)];
  const present = new Set([...slice.states.values()].map(({ uid }) => uid));
  const known = new Map(
    latestOf(states, "Service").map(({ metadata }) => [`${metadata.namespace}/${metadata.name}`, metadata.uid]),
  );
  const wanted = named.filter(({ namespace = "", name }) => {
    const uid = known.get(`${namespace}/${name}`);
    return uid ? !present.has(uid) : !namespaces.includes(namespace);
  });
  await takeServices(
    slice,
    wanted.map(({ namespace, name }) => handle.name("Service", namespace, name)),
  );
  return listings;
}
