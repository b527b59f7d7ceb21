import { hash } from "node:crypto";
import type { ApiObject, ApiServer } from "../../test/history/api-server.ts";

export const PODS = { workload: 10, node: 50, namespace: 200 };
const WORKLOADS_A_NAMESPACE = PODS.namespace / PODS.workload;
const longAgo = new Date(Date.now() - 86_400_000).toISOString();

const digest = (text: string): string => hash("sha256", text);
const uidOf = (name: string): string => digest(name).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
export const nameOf = (workload: number): string => `service-${workload}`;
export const namespaceOf = (workload: number): string => `team-${Math.floor(workload / WORKLOADS_A_NAMESPACE)}`;
let failingOneIn = WORKLOADS_A_NAMESPACE;
export const isFailing = (workload: number): boolean => workload % failingOneIn === 5 % failingOneIn;

/** As the API server tracks who set which field, which is about half of what it sends. */
function fieldsOf(value: unknown): object {
  if (typeof value !== "object" || value === null) return {};
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [`f:${key}`, fieldsOf(inner)]));
}

function object(
  kind: ApiObject["kind"],
  name: string,
  namespace: string | undefined,
  rest: object,
  more = {},
): ApiObject {
  const managedFields = [
    { manager: "kube-controller-manager", operation: "Update", time: longAgo, fieldsV1: fieldsOf(rest) },
  ];
  const metadata = {
    name,
    namespace,
    uid: uidOf(`${kind} ${name}`),
    creationTimestamp: longAgo,
    generation: kind === "Deployment" ? 2 : undefined,
    managedFields,
    ...more,
  };
  return { kind, metadata, ...rest };
}

function ownedBy(kind: string, name: string): object {
  return { ownerReferences: [{ apiVersion: "apps/v1", kind, name, uid: uidOf(`${kind} ${name}`), controller: true }] };
}

/** Each workload calls the next of its namespace. */
function template(workload: number, revision = 2): { metadata: { labels: object }; spec: object } {
  const name = nameOf(workload);
  const probe = {
    httpGet: { path: "/healthz", port: 8080, scheme: "HTTP" },
    periodSeconds: 10,
    timeoutSeconds: 1,
    failureThreshold: 3,
  };
  const container = {
    name: "app",
    image: `registry.example/shop/${name}:1.${revision}.0`,
    imagePullPolicy: "IfNotPresent",
    ports: [{ containerPort: 8080, protocol: "TCP" }],
    env: [
      { name: "LOG_LEVEL", value: "info" },
      { name: "API_TOKEN", value: digest(name) },
      ...((workload + 1) % WORKLOADS_A_NAMESPACE
        ? [{ name: "NEXT_URL", value: `http://${nameOf(workload + 1)}:80` }]
        : []),
    ],
    envFrom: [{ configMapRef: { name } }],
    resources: { requests: { cpu: "100m", memory: "64Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: probe,
    livenessProbe: probe,
    terminationMessagePath: "/dev/termination-log",
    volumeMounts: [
      { name: "kube-api-access", mountPath: "/var/run/secrets/kubernetes.io/serviceaccount", readOnly: true },
    ],
  };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
  ];
  const tolerations = ["not-ready", "unreachable"].map((key) => ({
    key: `node.kubernetes.io/${key}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
  const volumes = [{ name: "kube-api-access", projected: { sources } }];
  return {
    metadata: { labels: { app: name, team: namespaceOf(workload), "pod-template-hash": `r${revision}` } },
    spec: { containers: [container], volumes, tolerations, restartPolicy: "Always", dnsPolicy: "ClusterFirst" },
  };
}

export function pod(index: number, generation = 0, changedAt = longAgo, isReady = true): ApiObject {
  const workload = Math.floor(index / PODS.workload);
  const name = `${nameOf(workload)}-r2-${index}x${generation}`;
  const { metadata, spec } = template(workload);
  const containerID = `containerd://${digest(name)}`;
  const terminated = {
    exitCode: 137,
    reason: "OOMKilled",
    startedAt: longAgo,
    finishedAt: new Date().toISOString(),
    containerID,
  };
  const ready = isReady && !isFailing(workload);
  const run = isFailing(workload)
    ? { restartCount: 3, state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: { terminated } }
    : { restartCount: 0, state: { running: { startedAt: longAgo } } };
  const status = {
    phase: "Running",
    podIP: `10.1.${index >> 8}.${index & 255}`,
    startTime: longAgo,
    conditions: ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"].map(
      (type) => ({
        type,
        status: ready || !type.endsWith("Ready") ? "True" : "False",
        lastProbeTime: null,
        lastTransitionTime: changedAt,
      }),
    ),
    containerStatuses: [{ name: "app", ready, containerID, imageID: `sha256:${digest(nameOf(workload))}`, ...run }],
  };
  const placed = {
    ...spec,
    nodeName: `node-${(index % PODS.workload) + PODS.workload * Math.floor(workload / PODS.node)}`,
  };
  return object(
    "Pod",
    name,
    namespaceOf(workload),
    { spec: placed, status },
    { ...metadata, ...ownedBy("ReplicaSet", `${nameOf(workload)}-r2`) },
  );
}

function workloadObjects(workload: number): ApiObject[] {
  const [name, namespace] = [nameOf(workload), namespaceOf(workload)];
  const pods = Array.from({ length: PODS.workload }, (_, index) => pod(workload * PODS.workload + index));
  const replicated = (replicas: number, revision: number): object => ({
    spec: { replicas, selector: { matchLabels: { app: name } }, template: template(workload, revision) },
    status: { replicas, updatedReplicas: replicas, readyReplicas: isFailing(workload) ? 0 : replicas },
  });
  const revised = (revision: number): object => ({
    annotations: { "deployment.kubernetes.io/revision": `${revision}` },
  });
  const endpoints = pods.map(({ metadata: { name, uid } }) => ({
    addresses: ["10.1.0.1"],
    conditions: { ready: !isFailing(workload) },
    targetRef: { kind: "Pod", name, namespace, uid },
  }));
  return [
    ...pods,
    object("Deployment", name, namespace, replicated(PODS.workload, 2), revised(2)),
    ...[1, 2].map((revision) =>
      object("ReplicaSet", `${name}-r${revision}`, namespace, replicated((revision - 1) * PODS.workload, revision), {
        ...revised(revision),
        ...ownedBy("Deployment", name),
      }),
    ),
    object("Service", name, namespace, { spec: { selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] } }),
    object(
      "EndpointSlice",
      name,
      namespace,
      { endpoints, ports: [{ port: 8080 }] },
      { labels: { "kubernetes.io/service-name": name } },
    ),
    object("ConfigMap", name, namespace, { data: { WORKERS: "4", "app.yaml": "feature: enabled\n".repeat(40) } }),
  ];
}

export interface Cluster {
  /** Workloads whose containers are killed at their memory limit: one in each namespace. */
  failing: string[];
  /** Makes ten changes: six pods change readiness, two Events are filed, and one pod is replaced by another. */
  churn(): void;
}

export function objectsOfCluster(pods: number): ApiObject[] {
  const objects: ApiObject[] = [];
  const workloads = Array.from({ length: pods / PODS.workload }, (_, index) => index);
  for (const workload of workloads) for (const one of workloadObjects(workload)) objects.push(one);
  for (const namespace of new Set(workloads.map(namespaceOf))) {
    objects.push(object("Namespace", namespace, undefined, {}));
    objects.push(object("ServiceAccount", "default", namespace, {}, { uid: uidOf(`account ${namespace}`) }));
    objects.push(
      object(
        "ConfigMap",
        "kube-root-ca.crt",
        namespace,
        { data: { "ca.crt": "x" } },
        { uid: uidOf(`ca ${namespace}`) },
      ),
    );
  }
  const conditions = Object.entries({ Ready: "True", MemoryPressure: "False", DiskPressure: "False" }).map(
    ([type, status]) => ({ type, status, lastTransitionTime: longAgo }),
  );
  for (let node = 0; node < pods / PODS.node; node++) {
    objects.push(
      object("Node", `node-${node}`, undefined, { status: { conditions, allocatable: { cpu: "16", memory: "64Gi" } } }),
    );
  }
  return objects;
}

/** Fills the API server with a cluster of this many pods, and all that goes with them. */
export function fillCluster(api: ApiServer, pods: number, oneIn = WORKLOADS_A_NAMESPACE): Cluster {
  failingOneIn = oneIn;
  for (const one of objectsOfCluster(pods)) api.apply(one);
  const loggedAt = new Date().toISOString();
  const log = Array.from({ length: 100 }, (_, line) => `${loggedAt} INFO served order ${line} in 12 ms\n`).join("");
  api.logOf = () => log;

  const generations = new Array<number>(pods).fill(0);
  let turn = 0;
  function next(): { index: number; now: string } {
    turn++;
    return { index: (turn * 7) % pods, now: new Date(Date.parse(loggedAt) + turn).toISOString() };
  }
  function churn(): void {
    for (let count = 0; count < 6; count++) {
      const { index, now } = next();
      const changed = pod(index, generations[index], now, Math.floor(turn / pods) % 2 === 1);
      api.apply(changed);
      if (count >= 2) continue;
      const { name, namespace, uid } = changed.metadata;
      const event = {
        involvedObject: { kind: "Pod", name, namespace, uid },
        type: "Warning",
        reason: "Unhealthy",
        message: "Readiness probe failed",
        lastTimestamp: now,
      };
      api.apply(object("Event", `${name}.${turn}`, namespace, event));
    }
    const { index, now } = next();
    api.remove(pod(index, generations[index]++, now));
    api.apply(pod(index, generations[index], now));
  }
  return {
    failing: Array.from({ length: pods / PODS.workload }, (_, index) => index)
      .filter(isFailing)
      .map(nameOf),
    churn,
  };
}
