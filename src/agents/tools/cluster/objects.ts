import { z } from "zod";
import { groupBy } from "../../../evidence/group-by.ts";
import { objectOf } from "../../../graph/gather.ts";
import { looksTroubled } from "../../../graph/relations.ts";
import { collected } from "../../../hosts/read-result.ts";
import { aside } from "../../../incidents/aside.ts";
import { describeListing, namesKind } from "../../../kubernetes/kind-names.ts";
import { sceneOf } from "../../../rca/facts/scene.ts";
import { describeRecord } from "../../../rca/report/records-text.ts";
import { recordText } from "../../../rca/report/whole-records.ts";
import { formatSubject } from "../../../rca/subject.ts";
import { eventsIn, statusIn } from "../../reads/reads.ts";
import { defineTool, type ToolResult } from "../tool.ts";
import { aroundChanges, focus, place, targetField } from "./reader.ts";
import { gapsAbout, shown, summed } from "./results.ts";

const MOST_LISTED = 100;

const kind = z
  .string()
  .regex(/^[\w.-]{1,253}$/)
  .describe("As kubectl takes it, such as deploy, nodes or certificates.cert-manager.io");

export const listObjects = defineTool({
  name: "list_objects",
  access: "read",
  description: `Lists the Kubernetes objects of any kind, each with its state in a line: at most ${MOST_LISTED}, the troubled first.`,
  input: place.extend({ kind }),
  activity: (input) => `listing ${input.kind}`,
  async run(input, { cluster, signal }) {
    const listed = await cluster().list(input.kind, input, signal);
    const byTrouble = groupBy(listed.states, (state) => looksTroubled(objectOf(state)));
    const lines = [true, false]
      .flatMap((isTroubled) => byTrouble.get(isTroubled) ?? [])
      .slice(0, MOST_LISTED)
      .map(describeRecord)
      .map(({ title, excerpt }) => `${title}: ${excerpt.replace(/\s+/g, " ")}`);
    const notes = [
      ...(listed.states.length > MOST_LISTED ? [`Only ${MOST_LISTED} of ${listed.states.length} are shown.`] : []),
      ...(listed.records.length === 0 ? ["The listing may be incomplete, so it proves no absence."] : []),
      ...gapsAbout(listed.coverage, ["objects"]),
    ];
    const { status, text } = collected(lines.join("\n"));
    const title = describeListing(listed.kind, input.namespace);
    const seenAt = listed.window.to;
    const proof = input.namespace ? listed.records.map((record) => ({ ...shown(record), seenAt })) : [];
    return [
      { status: notes.length > 0 ? "truncated" : status, text, notes, source: "kubernetes", title, seenAt },
      ...proof,
    ];
  },
});

export const getObject = defineTool({
  name: "get_object",
  access: "read",
  description: "Gives one Kubernetes object of any kind, whole, as YAML. Hidden values are hashes.",
  input: place.extend({ kind, name: z.string().regex(/^[^/\s]{1,253}$/) }),
  activity: (input) => `reading ${input.kind}/${input.name}`,
  async run(input, { cluster, signal }) {
    const context = await cluster().objects({ ...input, target: `${input.kind}/${input.name}` }, signal);
    const scene = sceneOf(context);
    const namesakes = scene.objects.filter(
      ({ metadata: { name, namespace } }) =>
        name === input.name && (!namespace || namespace === (scene.scope.target?.namespace ?? namespace)),
    );
    const ofKind = namesakes.filter((one) => namesKind(input.kind, one.kind));
    // Only discovery knows a custom kind's short names, by which the target was found.
    const found = ofKind.length > 0 ? ofKind : namesakes.filter((one) => one.kind.includes("."));
    if (found.length === 0)
      throw new Error(`${input.kind}/${input.name} had gone by then, or was not among those read.`);
    return found.map(({ record }) => ({ ...shown(record, recordText(record)), seenAt: context.window.to }));
  },
});

export const describeObject = defineTool({
  name: "describe_object",
  access: "read",
  description: "Gives the state of a workload or any other Kubernetes object, of its pods, and their Events.",
  input: place.extend({ target: targetField }),
  activity: ({ target }) => `describing ${target}`,
  async run(input, { cluster, signal }) {
    const scene = sceneOf(await cluster().objects(input, signal));
    const [objects, events] = [statusIn(scene), eventsIn(scene)];
    const ordered = [...objects.slice(0, 10), ...events, ...objects.slice(10)].map(({ record }) => shown(record));
    return summed(`State of ${input.target}`, scene.window, ordered, gapsAbout(scene.coverage, ["objects"]));
  },
});

export const getEvents = defineTool({
  name: "get_events",
  access: "read",
  description: "Gives the Kubernetes Events of a target, or of a namespace: warnings first, and then the newest.",
  input: focus,
  activity: ({ target, namespace }) => `reading the Events of ${target ?? namespace ?? "the cluster"}`,
  async run(input, { cluster, signal }) {
    const scene = sceneOf(await cluster().objects(input, signal));
    const events = eventsIn(scene).map(({ record }) => shown(record));
    return summed("Events", scene.window, events, gapsAbout(scene.coverage, ["objects"]));
  },
});

export const getChanges = defineTool({
  name: "get_changes",
  access: "read",
  description: "Gives what was changed in and around a target, or in a namespace, newest first.",
  input: focus,
  activity: ({ target, namespace }) => `reading the changes to ${target ?? namespace ?? "the cluster"}`,
  async run(input, { cluster, signal }) {
    const context = await aroundChanges(cluster(), input, signal);
    const records = new Map(context.records.map((record) => [record.ref, record]));
    const changes = (await aside("report", context, [], signal)).changes.map((change): ToolResult => {
      const by = change.release ?? change.manager;
      const when = change.after ? `Between ${change.after} and ${change.at}` : `At ${change.at}`;
      return {
        ...collected(`${when}: ${change.text}${by ? `, by ${by}` : ""}`),
        source: "history",
        title: `Change to ${formatSubject(change.subject)}`,
        record: records.get(change.evidence.at(-1) ?? ""),
      };
    });
    return summed("Changes", context.window, changes, gapsAbout(context.coverage, ["history"]));
  },
});
