import { sum } from "simple-statistics";
import type { Node } from "../../kubernetes/objects.ts";
import { no, shownBy, unknown, yes } from "../facts/answer.ts";
import { derived, type Observed, type Scene } from "../facts/scene.ts";
import type { Slowdown } from "../facts/traffic/anomalies.ts";
import { gaugesOf } from "../facts/traffic/gauges.ts";
import { added, coincide, levelsAround, reaches, type Scale } from "../facts/traffic/rise.ts";
import { calleesOf, isTimed, type MeasuredService, reachedFrom } from "../facts/traffic/services.ts";
import { trafficIn } from "../facts/traffic/traffic.ts";
import { levelsText, quoteReading } from "../facts/traffic/wording.ts";
import { type Candidate, check, defineCause } from "./cause.ts";
import { shellCommand } from "./next-step.ts";
import {
  claiming,
  type GaugeRise,
  nodeCpu,
  onTheWire,
  readingsOf,
  risesWith,
  slownessKinds,
} from "./performance-signs.ts";

/** Services on one node that slowed at the same time. */
interface SlowNode extends Candidate {
  node: Observed<Node>;
  /** The worst first. */
  residents: [Slowdown, ...Slowdown[]];
  explains: Slowdown[];
}

interface LossyNode extends SlowNode {
  retransmits: GaugeRise;
}

const retransmitting: Scale = { times: 3, by: 1 };
const noticeablySlower: Scale = { times: 3, by: 0.05 };
const retransmitSeries = /^node:tcp_retransmits:rate$/;

function nodesOf(scene: Scene, service: MeasuredService): (string | undefined)[] {
  return trafficIn(scene)
    .workloadsOf(service)
    .flatMap(({ pods }) => pods.map(({ spec }) => spec.nodeName));
}

function slowNodes(scene: Scene, counts: (slowdown: Slowdown) => boolean): SlowNode[] {
  return scene.all("Node").flatMap((node): SlowNode[] => {
    const here = trafficIn(scene)
      .origins.filter(({ anomaly }) => counts(anomaly) && nodesOf(scene, anomaly.service).includes(node.metadata.name))
      .sort((a, b) => added(b.anomaly) - added(a.anomaly));
    const worst = here[0]?.anomaly;
    const others = here.slice(1).filter(({ anomaly }) => worst && coincide(anomaly, worst));
    if (!worst || others.length === 0) return [];
    const explains = [...new Set([...here.slice(0, 1), ...others].flatMap((origin) => origin.explains))];
    const residents: SlowNode["residents"] = [worst, ...others.map(({ anomaly }) => anomaly)];
    return [
      { subject: { kind: "Node", name: node.metadata.name }, node, residents, explains, ...claiming(scene, explains) },
    ];
  });
}

/** Two of them that do not wait for each other, so that neither's slowness is the other's effect. */
function unrelatedPair(slowdowns: Slowdown[]): [Slowdown, Slowdown] | undefined {
  const below = new Map(slowdowns.map((one) => [one, reachedFrom(one.service, calleesOf)]));
  const waitsFor = (a: Slowdown, b: Slowdown): boolean => below.get(a)?.has(b.service) ?? false;
  for (const a of slowdowns) {
    const b = slowdowns.find((other) => other !== a && !waitsFor(a, other) && !waitsFor(other, a));
    if (b) return [a, b];
  }
  return undefined;
}

/** Delay causes retransmits too, but only until TCP has learnt the new round trip. Loss keeps causing them. */
function lasts({ points, from, to }: GaugeRise): boolean {
  const halves = levelsAround(
    points.filter(([at]) => at >= from),
    { from: (from + to) / 2, to },
  );
  return halves !== undefined && halves.during >= (halves.before * 2) / 3;
}

function lastingRetransmits(scene: Scene, { node, residents }: SlowNode): GaugeRise[] {
  return risesWith(gaugesOf(scene, node, retransmitSeries), retransmitting, residents[0]).filter(lasts);
}

/** A node's peers retransmit to it as well, each its own part, so the one that retransmits most is the suspect. */
const lossyNodes = derived((scene): LossyNode[] =>
  // Retransmits are a second witness, so a brief slowdown is enough.
  slowNodes(scene, (one) => one.marked || reaches(one, noticeablySlower))
    .flatMap((slow) =>
      lastingRetransmits(scene, slow).map((retransmits) => ({
        ...slow,
        retransmits,
        involves: [...(slow.involves ?? []), ...scene.all("Node")],
      })),
    )
    .sort((a, b) => added(b.retransmits) - added(a.retransmits))
    .slice(0, 1),
);

/** The node must account for more than any one service does, and for nearly all that slowed. */
function isCommonCause(scene: Scene, { node, residents, explains }: SlowNode): boolean {
  const { services, slowdowns, origins } = trafficIn(scene);
  const count = (some: Slowdown[]): number => some.filter((one) => one.marked && coincide(one, residents[0])).length;
  const timed = services.filter((one) => isTimed(one) && nodesOf(scene, one).length > 0);
  const hosted = timed.filter((service) => nodesOf(scene, service).includes(node.metadata.name)).length;
  return (
    unrelatedPair(residents) !== undefined &&
    hosted < timed.length &&
    residents.length >= hosted / 2 &&
    count(explains) >= 0.75 * count(slowdowns) &&
    origins.every((origin) => count(origin.explains) < count(explains))
  );
}

const delayedNodes = derived((scene): SlowNode[] => {
  const delay = ({ residents }: SlowNode): number => sum(residents.map(added));
  if (lossyNodes(scene).length > 0) return [];
  return slowNodes(scene, ({ marked }) => marked)
    .filter((slow) => isCommonCause(scene, slow))
    .sort((a, b) => b.explains.length - a.explains.length || delay(b) - delay(a))
    .slice(0, 1);
});

/** The slowdowns that a node explains better than any of their own services would. */
export function blamedOnNodes(scene: Scene): Slowdown[] {
  return [...lossyNodes(scene), ...delayedNodes(scene)].flatMap(({ explains }) => explains);
}

function onlyThere(scene: Scene, { node, residents }: SlowNode): Slowdown[] {
  return residents.filter(({ service }) => nodesOf(scene, service).every((name) => name === node.metadata.name));
}

function names({ residents }: SlowNode): string {
  const all = residents.map(({ service }) => service.name);
  return all.length > 3
    ? `${all.slice(0, 2).join(", ")} and ${all.length - 2} more`
    : new Intl.ListFormat("en-GB").format(all);
}

const slowedTogether = check<SlowNode>(
  "services that run only there, and do not call each other, slowed together",
  (slow, scene) => {
    const pair = unrelatedPair(onlyThere(scene, slow));
    return pair ? yes(quoteReading(pair[0]), quoteReading(pair[1])) : no;
  },
);

const lostOnTheWire = check<SlowNode>(
  "their typical calls got slower while their own timings did not",
  (slow, scene) => {
    const delayed = onlyThere(scene, slow).filter((one) => onTheWire(one) && one.addedToTypical >= added(one) / 2);
    const [first, ...rest] = unrelatedPair(delayed)?.flatMap((one) => onTheWire(one)?.map(quoteReading) ?? []) ?? [];
    return first ? yes(first, ...rest) : unknown;
  },
);

const hadCpu = check<SlowNode>("the node had CPU to spare", ({ node, residents }, scene) =>
  shownBy(nodeCpu(scene, node, residents[0]).spare.map(quoteReading)),
);

const lackedCpu = check<SlowNode>("the node was out of CPU", ({ node, residents }, scene) => {
  const { busy, spare } = nodeCpu(scene, node, residents[0]);
  return shownBy(busy.map(quoteReading), spare.length > 0 ? no : unknown);
});

export const nodeNetworkDelay = defineCause<SlowNode>({
  id: "node.network-delay",
  meaning: "The services on one node slow down together.",
  candidates: delayedNodes,
  provenBy: [[slowedTogether, hadCpu, lostOnTheWire]],
  refutedBy: [lackedCpu],
  explains: slownessKinds,
  breadth: 1,
  summary: (slow) => `${names(slow)} slowed together on node ${slow.subject.name}, which points to its network`,
  settle: ({ subject }) => `Compare the round trip to ${subject.name} with that to another node.`,
  fix: () => "The fault is in the node's network, which no object of the cluster sets.",
  next: ({ subject }) => ({
    advice: `On ${subject.name}, look for a backlog or a delaying qdisc. Draining the node moves its pods off the link.`,
    command: shellCommand("ssh", subject.name, "tc", "-s", "qdisc", "show"),
  }),
});

const retransmitsRose = check<LossyNode>("its TCP retransmits rose with the slowdown and stayed up", (slow, scene) =>
  shownBy(lastingRetransmits(scene, slow).map(quoteReading), no),
);

const peersRetransmitLess = check<LossyNode>("other nodes retransmitted far less", ({ node, retransmits }, scene) => {
  const gauges = scene.all("Node").flatMap((peer) => (peer === node ? [] : gaugesOf(scene, peer, retransmitSeries)));
  const peers = readingsOf(gauges, retransmits).sort((a, b) => added(b) - added(a));
  // Between two nodes alone, the loss could be at either end.
  if (!peers[0] || new Set(peers.map(({ record }) => record.uid)).size < 2) return unknown;
  return added(peers[0]) <= added(retransmits) / 3 ? yes(quoteReading(peers[0])) : no;
});

const onlySomeRequests = check<LossyNode>(
  "the slowest requests suffered and the typical ones hardly did",
  ({ residents }) =>
    residents.every((one) => one.addedToTypical <= added(one) / 4) ? yes(quoteReading(residents[0])) : no,
);

export const nodePacketLoss = defineCause<LossyNode>({
  id: "node.packet-loss",
  meaning: "One node retransmits, and the services on it slow down together.",
  candidates: lossyNodes,
  provenBy: [[retransmitsRose, slowedTogether, onlySomeRequests, peersRetransmitLess]],
  contestedBy: [lackedCpu],
  explains: slownessKinds,
  summary: (lossy) =>
    `node ${lossy.subject.name} is losing packets: ${levelsText(lossy.retransmits.record.content, lossy.retransmits)} as ${names(lossy)} slowed`,
  settle: ({ subject }) => `Ping ${subject.name} from two other nodes and count what is lost.`,
  fix: () => "The fault is in the node's network, which no object of the cluster sets.",
  next: ({ subject }) => ({
    advice: `On ${subject.name}, look for dropped packets and errors on its interfaces. Draining the node moves its pods off the link.`,
    command: shellCommand("ssh", subject.name, "ip", "-s", "link"),
  }),
});
