import { z } from "zod";
import { type AnyKind, isKind, type Kind, kindNamedBy, type OtherKind, secretKind, splitKind } from "./kinds.ts";
import * as platform from "./platform-schema.ts";
import {
  conditions,
  count,
  flag,
  labelSelector,
  labels,
  listOf,
  nodeSelector,
  numberOrText,
  part,
  podSpec,
  podStatus,
  quantities,
  text,
  texts,
  time,
} from "./pod-schema.ts";

const metadata = z.object({
  name: z.string().min(1),
  uid: z.string().min(1),
  namespace: text,
  resourceVersion: text,
  generation: count,
  creationTimestamp: time,
  deletionTimestamp: time,
  deletionGracePeriodSeconds: count,
  finalizers: texts,
  labels,
  annotations: labels,
  ownerReferences: listOf({ apiVersion: text, kind: z.string(), name: z.string(), uid: z.string(), controller: flag }),
  managedFields: listOf({ manager: text, operation: text, subresource: text, time }),
});

function kind<const Name extends Kind, Shape extends z.ZodRawShape>(
  name: Name,
  shape: Shape,
): z.ZodObject<{ kind: z.ZodLiteral<Name>; apiVersion: typeof text; metadata: typeof metadata } & Shape> {
  return z.object({ kind: z.literal(name), apiVersion: text, metadata, ...shape });
}

const template = z.object({ metadata: part({ labels, annotations: labels }), spec: podSpec });
const target = part({ apiVersion: text, kind: text, name: text, namespace: text, uid: text, fieldPath: text });
const claimSpec = part({
  accessModes: texts,
  storageClassName: text,
  volumeName: text,
  volumeMode: text,
  selector: labelSelector.optional(),
  resources: part({ requests: quantities }),
});
const replicated = {
  spec: z.object({
    replicas: count,
    paused: flag,
    podManagementPolicy: text,
    updateStrategy: part({ type: text }),
    selector: labelSelector.optional(),
    template,
    volumeClaimTemplates: listOf({ metadata: part({ name: text }), spec: claimSpec }),
  }),
  status: part({
    observedGeneration: count,
    replicas: count,
    readyReplicas: count,
    updatedReplicas: count,
    desiredNumberScheduled: count,
    currentNumberScheduled: count,
    numberReady: count,
    currentRevision: text,
    updateRevision: text,
    conditions,
  }),
};
const resourceMetric = part({ name: text, container: text, target: part({ type: text, averageUtilization: count }) });
const namedMetric = part({ metric: part({ name: text }) });
const endpointPorts = listOf({ name: text, port: count, protocol: text });
const endpointAddresses = listOf({ ip: text, targetRef: target });
const ingressBackend = part({ service: part({ name: z.string(), port: part({ number: count, name: text }) }) });
const policyPorts = listOf({ port: numberOrText.optional(), endPort: count, protocol: text });
const policyPeers = listOf({
  podSelector: labelSelector.optional(),
  namespaceSelector: labelSelector.optional(),
  ipBlock: part({ cidr: z.string() }),
});

const typedObject = z.discriminatedUnion("kind", [
  kind("Pod", { spec: podSpec, status: podStatus }),
  kind("Deployment", replicated),
  kind("ReplicaSet", replicated),
  kind("StatefulSet", replicated),
  kind("DaemonSet", replicated),
  kind("ControllerRevision", { revision: count, data: part({ spec: part({ template: template.optional() }) }) }),
  kind("Job", {
    spec: z.object({ template, suspend: flag, activeDeadlineSeconds: count, backoffLimit: count }),
    status: part({ active: count, failed: count, succeeded: count, startTime: time, completionTime: time, conditions }),
  }),
  kind("CronJob", {
    spec: z.object({
      schedule: text,
      timeZone: text,
      concurrencyPolicy: text,
      startingDeadlineSeconds: count,
      suspend: flag,
      jobTemplate: z.object({ spec: z.object({ template, activeDeadlineSeconds: count }) }),
    }),
    status: part({ active: listOf({ name: text, uid: text }), lastScheduleTime: time, lastSuccessfulTime: time }),
  }),
  kind("HorizontalPodAutoscaler", {
    spec: part({
      scaleTargetRef: target,
      minReplicas: count,
      maxReplicas: count,
      metrics: listOf({
        type: text,
        resource: resourceMetric,
        containerResource: resourceMetric,
        pods: namedMetric,
        object: namedMetric,
        external: namedMetric,
      }),
    }),
    status: part({ currentReplicas: count, desiredReplicas: count, lastScaleTime: time, conditions }),
  }),
  kind("PodDisruptionBudget", {
    spec: part({
      selector: labelSelector.optional(),
      minAvailable: numberOrText.optional(),
      maxUnavailable: numberOrText.optional(),
      unhealthyPodEvictionPolicy: text,
    }),
    status: part({
      disruptionsAllowed: count,
      currentHealthy: count,
      desiredHealthy: count,
      expectedPods: count,
      conditions,
    }),
  }),
  kind("Service", {
    spec: z.object({
      type: text,
      clusterIP: text,
      externalName: text,
      selector: labels,
      ports: listOf({
        name: text,
        port: z.number(),
        targetPort: numberOrText.optional(),
        protocol: text,
        appProtocol: text,
      }),
    }),
  }),
  kind("EndpointSlice", {
    endpoints: listOf({ addresses: texts, conditions: part({ ready: flag }), targetRef: target }),
    ports: endpointPorts,
  }),
  kind("Endpoints", {
    subsets: listOf({ addresses: endpointAddresses, notReadyAddresses: endpointAddresses, ports: endpointPorts }),
  }),
  kind("Ingress", {
    spec: part({
      ingressClassName: text,
      defaultBackend: ingressBackend,
      rules: listOf({ host: text, http: part({ paths: listOf({ path: text, backend: ingressBackend }) }) }),
    }),
  }),
  kind("NetworkPolicy", {
    spec: part({
      podSelector: labelSelector.optional(),
      policyTypes: texts,
      ingress: listOf({ from: policyPeers, ports: policyPorts }),
      egress: listOf({ to: policyPeers, ports: policyPorts }),
    }),
  }),
  kind("ConfigMap", { data: labels, binaryData: labels }),
  kind("ServiceAccount", { imagePullSecrets: listOf({ name: text }) }),
  kind("ResourceQuota", {
    spec: part({ hard: quantities, scopes: texts, scopeSelector: part({}) }),
    status: part({ hard: quantities, used: quantities }),
  }),
  kind("LimitRange", {}),
  kind("PersistentVolumeClaim", { spec: claimSpec, status: part({ phase: text, capacity: quantities, conditions }) }),
  kind("PersistentVolume", {
    spec: part({
      accessModes: texts,
      capacity: quantities,
      storageClassName: text,
      volumeMode: text,
      claimRef: target,
      nodeAffinity: part({ required: nodeSelector.optional() }),
    }),
    status: part({ phase: text }),
  }),
  kind("StorageClass", { provisioner: text, volumeBindingMode: text }),
  kind("Namespace", { spec: part({ finalizers: texts }), status: part({ phase: text, conditions }) }),
  kind("Node", {
    spec: part({
      unschedulable: flag,
      taints: listOf({ key: z.string(), value: text, effect: z.string(), timeAdded: time }),
    }),
    status: part({
      nodeInfo: part({ containerRuntimeVersion: text }),
      allocatable: quantities,
      addresses: listOf({ type: text, address: z.string() }),
      conditions,
    }),
  }),
  kind("Event", {
    involvedObject: target,
    type: text,
    reason: text,
    message: text,
    count,
    firstTimestamp: time,
    lastTimestamp: time,
    eventTime: time,
    series: part({ count, lastObservedTime: time }),
    source: part({ component: text, host: text }),
    reportingComponent: text,
  }),
  kind("ValidatingWebhookConfiguration", platform.webhookConfiguration),
  kind("MutatingWebhookConfiguration", platform.webhookConfiguration),
  kind("APIService", platform.apiService),
  kind("Role", platform.role),
  kind("ClusterRole", platform.role),
  kind("RoleBinding", platform.binding),
  kind("ClusterRoleBinding", platform.binding),
  kind("Lease", platform.lease),
  kind("IngressClass", { spec: part({ controller: text }) }),
  kind("RuntimeClass", platform.runtimeClass),
  kind("PriorityClass", { value: count, globalDefault: flag, preemptionPolicy: text }),
  kind("CSIDriver", { spec: part({ attachRequired: flag }) }),
  kind("CSINode", platform.csiNode),
  kind("VolumeAttachment", platform.volumeAttachment),
  kind("GatewayClass", { spec: part({ controllerName: text }), status: part({ conditions }) }),
  kind("Gateway", platform.gateway),
  kind("HTTPRoute", platform.route),
  kind("GRPCRoute", platform.route),
  kind("ReferenceGrant", platform.referenceGrant),
]);

const otherObject = z.object({ apiVersion: text, metadata });

/** An object of a kind without a typed view. Once redacted, its spec is hashes: see `hideUndeclared`. */
export type OtherObject = z.infer<typeof otherObject> & { kind: OtherKind; spec?: unknown; status?: unknown };
type TypedObject = z.infer<typeof typedObject>;

/** The type names the fields that code reads. At run time an object keeps all its other fields too. */
export type KubeObject = TypedObject | OtherObject;
export type Of<K extends AnyKind> = K extends Kind ? Extract<TypedObject, { kind: K }> : OtherObject;
export type Pod = Of<"Pod">;
export type Node = Of<"Node">;
export type Service = Of<"Service">;
export type PodTemplate = z.infer<typeof template>;

export { type AnyKind, isClusterScoped, isKind, type Kind, kinds } from "./kinds.ts";

export function isOther(object: KubeObject): object is OtherObject {
  return !isKind(object.kind);
}

const deepestNesting = 64;

/** The start of a copy, for a walk that copies an object only once something in it changes. */
export function fieldsBefore(end: string, object: object): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  for (const key in object) {
    if (key === end) break;
    fields[key] = object[key as keyof object];
  }
  return fields;
}

/** Apart, since a function that holds a closure allocates on every call, and most calls are for a plain value. */
function itemsWithoutNulls(all: unknown[], depth: number): unknown[] {
  const items = (all.includes(null) ? all.filter((item) => item !== null) : all).map((item) =>
    withoutNulls(item, depth),
  );
  return items.length === all.length && items.every((item, index) => item === all[index]) ? all : items;
}

/** The API writes null for "not set". Gives the value itself where it holds none. */
function withoutNulls(value: unknown, depth: number): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (depth > deepestNesting) return undefined;
  if (Array.isArray(value)) return itemsWithoutNulls(value, depth + 1);
  const fields = value as Record<string, unknown>;
  let kept: Record<string, unknown> | undefined;
  for (const key in fields) {
    const field = fields[key];
    const isDropped = field === null || key === "__proto__";
    // Redaction drops `fieldsV1`, which is half of a live object's bulk.
    const clean = isDropped || key === "fieldsV1" ? field : withoutNulls(field, depth + 1);
    if (!kept && (isDropped || clean !== field)) kept = fieldsBefore(key, fields);
    if (kept && !isDropped) kept[key] = clean;
  }
  return kept ?? value;
}

/** Compiling a schema takes as long as checking about so many objects without. */
const worthCompiling = 500;
const schemas = new Map<Kind, { schema: z.ZodType; uses: number; isCompiled?: true }>();

function schemaOf(kind: AnyKind, alike: number): z.ZodType {
  if (!isKind(kind)) return otherObject;
  const known = schemas.get(kind) ?? { schema: z.getDiscriminatedOption(typedObject, kind), uses: 0 };
  schemas.set(kind, known);
  if (!known.isCompiled && Math.max(++known.uses, alike) >= worthCompiling)
    Object.assign(known, { schema: z.compile(known.schema), isCompiled: true });
  return known.schema;
}

/** Checks one object from outside, of so many `alike`, and puts its group into its `kind`. A Secret is refused. */
export function parseObject(raw: unknown, alike = 1): { object: KubeObject } | { problem: string } {
  const object = { ...Object(withoutNulls(raw, 0)) };
  const isNamed = typeof object.kind === "string" && typeof (object.apiVersion ?? "") === "string";
  if (!isNamed) return { problem: "it has no kind and apiVersion" };
  object.kind = kindNamedBy(object);
  if (object.kind === secretKind) return { problem: "it is a Secret" };
  const schema = schemaOf(object.kind, alike);
  const issue = schema.validate(object, { jitless: true }) ? undefined : schema.safeParse(object).error?.issues[0];
  return issue ? { problem: `${issue.path.join(".")}: ${issue.message}` } : { object };
}

/** The object as the API spells it, with its group in `apiVersion` alone. */
export function asManifest(object: KubeObject): Omit<KubeObject, "kind"> & { kind: string } {
  return { ...object, kind: splitKind(object.kind).kind };
}
