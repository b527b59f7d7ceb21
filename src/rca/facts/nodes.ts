import type { UnitContent } from "../../evidence/kinds/unit.ts";
import { timeOf } from "../../evidence/time.ts";
import type { Node } from "../../kubernetes/objects.ts";
import { conditionOf } from "../../kubernetes/workloads.ts";
import { bornAt, type Cited, derived, type Scene } from "./scene.ts";

const unitsOf = {
  kubelet: ["kubelet"],
  runtime: ["containerd", "crio", "cri-docker", "docker"],
  "kube-proxy": ["kube-proxy"],
  scheduler: ["kube-scheduler"],
};

export type Component = keyof typeof unitsOf;
export const components = Object.keys(unitsOf) as Component[];

export function isActive({ content }: Cited<UnitContent>): boolean {
  return ["active", "reloading"].includes(content.properties.ActiveState ?? "");
}

/** The systemd unit that runs a component on a Node. Of several installed runtimes, the one that the kubelet names. */
export function unitOf(scene: Scene, node: Node, component: Component): Cited<UnitContent> | undefined {
  const inUse = node.status?.nodeInfo?.containerRuntimeVersion?.split(":")[0]?.replace("cri-o", "crio");
  const names = component === "runtime" && inUse ? [inUse] : unitsOf[component];
  const installed = scene
    .recordsOf("unit", node)
    .filter(
      ({ content: { unit, properties } }) =>
        names.includes(unit) && properties.ActiveState && properties.LoadState !== "not-found",
    );
  return installed.find(isActive) ?? installed[0];
}

const joiningMs = 3 * 60_000;
const isGivenUp = /^(?:ToBeDeletedByClusterAutoscaler|karpenter\.sh\/disrupt)/;

const nodesInUse = derived(({ workloads }) => {
  const pods = workloads.flatMap(({ top, pods }) => (top.kind === "DaemonSet" ? [] : pods));
  return new Set(pods.map(({ spec }) => spec.nodeName));
});

/** An autoscaler's nodes are unready as they join and as they leave, which harms nobody while they hold no one's pods. */
export function isComingOrGoing(scene: Scene, node: Node): boolean {
  const isLeaving = node.spec?.taints?.some(({ key }) => isGivenUp.test(key));
  const since = isLeaving ? timeOf(conditionOf(node, "Ready")?.lastTransitionTime) : bornAt(node);
  if (scene.window.to - (since ?? 0) >= joiningMs) return false;
  return !nodesInUse(scene).has(node.metadata.name);
}
