import { type Address, addressesOfCommand, addressesOfSetting, servicesNamedBy } from "../evidence/addresses.ts";
import { type AnyKind, controlOf, isClusterScoped, kindNamedBy } from "../kubernetes/kinds.ts";
import { isOther, type KubeObject } from "../kubernetes/objects.ts";
import { onceEach } from "../kubernetes/once-each.ts";
import { type Reference, referencesOf } from "../kubernetes/references.ts";
import { type Release, releaseKey, releasesHeldBy, releasesOf } from "../kubernetes/releases.ts";
import { type Labels, selectorOf } from "../kubernetes/selectors.ts";
import { conditionOf, containersOf, isWorkload, ownerOf, replicasOf, templateOf } from "../kubernetes/workloads.ts";

/**
 * A relation points at a handle, not at a node, and a state answers to handles. So both are pure functions of one
 * state, a reference to something absent is an edge like any other, and a name leads to whichever UID bore it then.
 */
export const handle = {
  uid: (uid: string): string => `uid:${uid}`,
  name: (kind: string, namespace: string | undefined, name: string): string =>
    `name:${kind}/${namespace ?? ""}/${name}`,
  /** Where the descriptions of an object point, so that reading them does not fan out to all that uses it. */
  about: (target: string): string => `about:${target}`,
  /** What a person may ask about by this name, in any namespace. */
  called: (name: string): string => `called:${name.toLowerCase()}`,
  /** Every object of a kind in a namespace, or of a cluster-wide kind. */
  kind: (kind: AnyKind, namespace?: string): string => `kind:${kind}/${namespace ?? ""}`,
  /** Top-level workloads and Services: in one namespace, or in all. */
  top: (namespace?: string): string => `top:${namespace ?? ""}`,
  /** Pods and workloads that show trouble, so that a large scope need not be read whole. */
  troubled: (namespace?: string): string => `troubled:${namespace ?? ""}`,
  /** What holds a secret that a log could quote. Few objects do. */
  hiding: (namespace?: string): string => `hiding:${namespace ?? ""}`,
  /** Warning Events: in one namespace, or in all. */
  warnings: (namespace?: string): string => `warnings:${namespace ?? ""}`,
  /** Objects besides workloads and Services that can show trouble by themselves: in one namespace, or anywhere. */
  others: (namespace?: string): string => `others:${namespace ?? ""}`,
  /** Where a binding points that names the group of one namespace's ServiceAccounts, or of all. */
  accounts: (namespace?: string): string => `accounts:${namespace ?? ""}`,
  /** The hooks of a Helm, Argo CD or Flux release, and the object that runs it. */
  release: (release: Release): string => `release:${releaseKey(release)}`,
  /** The configuration that holds the admission webhook of this name. */
  webhook: (name: string): string => `webhook:${name}`,
  /** Pods, and workloads by their pod template. */
  label: (namespace: string | undefined, key: string, value: string): string =>
    `label:${namespace ?? ""}/${key}=${value}`,
};

/** The namespace whose objects a lookup needs: "" for all, and nothing where it follows from what has been read. */
export function placeOfHandle(text: string, direction: "answeringTo" | "pointingAt"): string | undefined {
  const [, sort, rest = ""] = /^(\w+):(.*)/.exec(text) ?? [];
  const [first = "", second = ""] = rest.split("/");
  if (direction === "pointingAt") return sort === "name" && first === "Node" ? "" : undefined;
  if (sort === "called") return "";
  if (sort === "name") return second || undefined;
  if (sort === "kind") return second || (isClusterScoped(first as AnyKind) ? undefined : "");
  return ["top", "troubled", "hiding", "warnings", "others", "label"].includes(sort ?? "") ? first : undefined;
}

export type RelationType = Reference["type"] | "owned-by" | "released-by" | "selects" | "calls" | "about";

export interface Relation {
  type: RelationType;
  handle: string;
  optional?: boolean;
  key?: string;
}

export function labelHandles(namespace: string | undefined, labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value]) => handle.label(namespace, key, value));
}

/** One pair stands for a selector, and the reader checks the rest. Pairs that a whole release shares come last. */
export function selectorHandle(namespace: string | undefined, selector: Labels = {}): string | undefined {
  const breadth = (key: string): number =>
    /(?:^|\/)(?:app|name|k8s-app|pod-name)$/.test(key) ? 0 : /component|service/.test(key) ? 1 : 2;
  const [key] = Object.keys(selector).sort((a, b) => breadth(a) - breadth(b) || (a < b ? -1 : 1));
  return key === undefined ? undefined : handle.label(namespace, key, selector[key] ?? "");
}

export function looksTroubled(object: KubeObject): boolean {
  if (object.kind === "Pod") {
    const { phase, containerStatuses = [], initContainerStatuses = [] } = object.status ?? {};
    const hasDied = [...containerStatuses, ...initContainerStatuses].some(
      ({ restartCount, state }) => restartCount || state?.terminated?.reason === "OOMKilled",
    );
    if (hasDied || (object.metadata.deletionTimestamp && object.metadata.finalizers?.length)) return true;
    return phase !== "Succeeded" && conditionOf(object, "Ready")?.status !== "True";
  }
  if (object.kind === "Job") return conditionOf(object, "Complete")?.status !== "True" && !object.status?.active;
  const replicas = replicasOf(object);
  return replicas !== undefined && replicas.ready < replicas.wanted;
}

/** Settings, permissions and bookkeeping, which report nothing and matter only to what uses them. */
const inertKinds: AnyKind[] = [
  "ConfigMap",
  "ServiceAccount",
  "Role",
  "ClusterRole",
  "RoleBinding",
  "ClusterRoleBinding",
  "Lease",
  "Endpoints",
  "EndpointSlice",
  "ControllerRevision",
  "Namespace",
  "Node",
  "CSINode",
  "CSIDriver",
  "StorageClass",
  "PriorityClass",
  "RuntimeClass",
  "IngressClass",
  "PersistentVolume",
];

export function canShowTrouble(object: KubeObject): boolean {
  if (isWorkload(object) || object.kind === "Service") return false;
  if (object.metadata.deletionTimestamp) return true;
  if (object.kind === "PersistentVolume") return object.status?.phase === "Failed";
  if (object.kind === "APIService") return object.spec?.service !== undefined;
  // The API server's own objects, such as flow schemas, are many and mostly have no status.
  if (isOther(object)) return object.status !== undefined || referencesOf(object).length > 0;
  return !inertKinds.includes(object.kind);
}

export function nameHandle({ kind, metadata }: KubeObject): string {
  return handle.name(kind, metadata.namespace, metadata.name);
}

export function handleOfReference({ kind, namespace, name }: Reference): string {
  return handle.name(kind, namespace, name);
}

export function handlesOf(object: KubeObject): string[] {
  const { uid, name, namespace, annotations } = object.metadata;
  const handles = [handle.uid(uid)];
  if (object.kind === "Event")
    return object.type === "Warning" ? [...handles, handle.warnings(), handle.warnings(namespace)] : handles;
  handles.push(handle.name(object.kind, namespace, name), handle.kind(object.kind, namespace));
  if (object.kind === "Service" || object.kind === "Node") {
    handles.push(handle.about(handle.uid(uid)), handle.about(handle.name(object.kind, namespace, name)));
  }
  handles.push(handle.called(name), ...releasesHeldBy(object).map(handle.release));
  if (object.kind === "Pod" || object.kind === "ReplicaSet") handles.push(handle.kind(object.kind));
  if (canShowTrouble(object)) handles.push(...new Set([handle.others(), handle.others(namespace)]));
  if (object.kind === "ValidatingWebhookConfiguration" || object.kind === "MutatingWebhookConfiguration") {
    handles.push(...(object.webhooks ?? []).map((webhook) => handle.webhook(webhook.name)));
  }
  if (object.kind === "Service") handles.push(handle.top(), handle.top(namespace));
  // Whether a custom controller's object was read is not known here, so what it owns stands at the top.
  const isTop = controlOf(ownerOf(object)?.kind ?? "") === undefined;
  if ("fingerprints" in object && (isTop || !isWorkload(object))) handles.push(handle.hiding(namespace));
  if (!isWorkload(object)) return handles;

  if (isTop) handles.push(handle.top(), handle.top(namespace));
  if (isTop || object.kind === "Pod") handles.push(...labelHandles(namespace, templateOf(object).metadata?.labels));
  if (looksTroubled(object)) handles.push(handle.troubled(), handle.troubled(namespace));
  // The kubelet's Events name a static pod by this hash, not by its mirror's UID.
  const mirrored = annotations?.["kubernetes.io/config.mirror"];
  return mirrored && object.kind === "Pod" ? [...handles, handle.uid(mirrored)] : handles;
}

function callsTo(namespace: string, addresses: Address[], key?: string): Relation[] {
  return addresses
    .flatMap(({ host }) => servicesNamedBy(host, namespace))
    .map((service) => ({ type: "calls", handle: handle.name("Service", service.namespace, service.name), key }));
}

function callsIn(namespace: string, settings: [string, string][]): Relation[] {
  return settings.flatMap(([key, value]) => callsTo(namespace, addressesOfSetting(key, value), key));
}

/** What acts on an object from outside is also about it, so that it is found without all that merely uses the object. */
const reachingBack: RelationType[] = ["routes-to", "scales", "binds"];

function relationsOfReference(reference: Reference): Relation[] {
  const { type, key, optional } = reference;
  const edge = { type, handle: handleOfReference(reference), key, optional };
  return reachingBack.includes(type) ? [edge, { type: "about", handle: handle.about(edge.handle) }] : [edge];
}

/** The relations that are not by name: selectors, addresses in settings, and what describes another object. */
function impliedRelations(object: KubeObject): Relation[] {
  const { namespace = "", name, labels } = object.metadata;
  const about = (kind: string, inNamespace: string, target: string | undefined): Relation[] =>
    target ? [{ type: "about", handle: handle.about(handle.name(kind, inNamespace, target)) }] : [];
  const selects = (selector: Labels | undefined): Relation[] => {
    const pair = selectorHandle(namespace, selector);
    return pair ? [{ type: "selects", handle: pair }] : [];
  };
  if (isWorkload(object)) {
    const containers = containersOf(templateOf(object).spec);
    const env = containers.flatMap(({ env = [] }) =>
      env.map(({ name, value = "" }): [string, string] => [name, value]),
    );
    return [...callsIn(namespace, env), ...callsTo(namespace, containers.flatMap(addressesOfCommand))];
  }
  switch (object.kind) {
    case "Service":
      return selects(selectorOf(object));
    case "PodDisruptionBudget":
      return object.spec?.selector
        ? [
            {
              type: "selects",
              handle: selectorHandle(namespace, object.spec.selector.matchLabels) ?? handle.top(namespace),
            },
          ]
        : [];
    case "EndpointSlice":
      return about("Service", namespace, labels?.["kubernetes.io/service-name"]);
    case "Endpoints":
      return about("Service", namespace, name);
    case "RoleBinding":
    case "ClusterRoleBinding":
      return (object.subjects ?? []).flatMap(({ kind, name }): Relation[] => {
        const [system, what, within, account] = name.split(":");
        if (system !== "system") return [];
        if (kind === "User" && what === "serviceaccount") return about("ServiceAccount", within ?? "", account);
        return kind === "Group" && what === "serviceaccounts"
          ? [{ type: "about", handle: handle.accounts(within) }]
          : [];
      });
    case "Lease":
      return namespace === "kube-node-lease" ? about("Node", "", name) : [];
    case "CSINode":
      return about("Node", "", name);
    case "ConfigMap":
      return callsIn(namespace, Object.entries(object.data ?? {}));
    case "Event": {
      const { name: involved, uid } = object.involvedObject ?? {};
      const isOfNode = kindNamedBy(object.involvedObject) === "Node";
      // The kubelet puts a Node's name where the UID belongs.
      if (isOfNode && (!uid || uid === involved)) return about("Node", "", involved);
      if (isOfNode && uid) return [{ type: "about", handle: handle.about(handle.uid(uid)) }];
      return uid ? [{ type: "about", handle: handle.uid(uid) }] : [];
    }
    default:
      return [];
  }
}

export const relationsOf: (object: KubeObject) => readonly Relation[] = onceEach(findRelations);

function findRelations(object: KubeObject): Relation[] {
  const owner = ownerOf(object);
  return [
    ...(owner ? [{ type: "owned-by" as const, handle: handle.uid(owner.uid) }] : []),
    ...referencesOf(object).flatMap(relationsOfReference),
    ...impliedRelations(object),
    ...(owner || !isWorkload(object) ? [] : releasesOf(object)).map((one) => ({
      type: "released-by" as const,
      handle: handle.release(one),
    })),
  ];
}
