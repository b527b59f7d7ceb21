import { z } from "zod";
import { InputError } from "./input-error.ts";

export const presetNames = [
  "istio",
  "service-graph",
  "span-metrics",
  "opentelemetry",
  "ingress-nginx",
  "traefik",
] as const;

export const serviceSeriesNames = [
  "service:requests:rate",
  "service:errors:ratio",
  "service:latency:seconds",
  "service:cpu:cores",
  "service:cpu_throttled:rate",
  "service:memory:bytes",
  "call:requests:rate",
  "call:errors:ratio",
  "call:latency:seconds",
] as const;

export const nodeSeriesNames = ["node:cpu:ratio", "node:memory:ratio", "node:tcp_retransmits:rate"] as const;
export type NodeSeriesName = (typeof nodeSeriesNames)[number];

const labelName = z.string().regex(/^[A-Za-z_]\w*$/, "is not a label's name");

const server = {
  /** Absent means the first cluster. */
  cluster: z.string().min(1).optional(),
  /** Absent means the environment's URL, with the environment's token. */
  url: z.url({ protocol: /^https?$/, error: "must be a URL that starts with http:// or https://" }).optional(),
  tokenFile: z.string().min(1).optional(),
  username: z.coerce.string().min(1).optional(),
  passwordFile: z.string().min(1).optional(),
  tenant: z.coerce
    .string()
    .regex(/^[\w!.*'()|-]+$/, "is not a tenant's id")
    .optional(),
  /** What tells this cluster's data from another's on a shared server. */
  labels: z.record(labelName, z.string()).default({}),
  timeoutSeconds: z.number().positive().max(120).default(10),
};

const prometheus = z.strictObject({
  ...server,
  scrapeSeconds: z.int().min(1).max(300).default(30),
  presets: z.array(z.enum(presetNames)).default([...presetNames]),
  namespaceLabel: labelName.default("k8s_namespace_name"),
  queries: z.partialRecord(z.enum([...serviceSeriesNames, ...nodeSeriesNames]), z.string().trim().min(1)).default({}),
});

const loki = z.strictObject({
  ...server,
  // A pod can print a kernel's line, and its labels can become its stream's.
  kernelLabels: z
    .record(labelName, z.string())
    .refine((labels) => Object.values(labels).some(Boolean), "needs a label that only the kernel's stream has")
    .default({ transport: "kernel", pod: "" }),
  nodeLabel: labelName.default("node"),
  podLabels: z
    .strictObject({
      namespace: labelName.default("namespace"),
      pod: labelName.default("pod"),
      container: labelName.default("container"),
    })
    .prefault({}),
});

const traces = z.strictObject({
  ...server,
  labels: z.record(z.string().regex(/^[A-Za-z_][\w.]*$/, "is not an attribute's name"), z.string()).default({}),
  /** Of the spans that have no `k8s.namespace.name`. */
  namespace: z.string().min(1).optional(),
});

type Server = z.output<z.ZodObject<typeof server>>;

/** One server, or a list with one for each cluster. */
function section<Entry extends Server>(entry: z.ZodType<Entry>): z.ZodType<Entry[]> {
  const checked = entry
    .refine(({ username, passwordFile }) => !username === !passwordFile, "needs both username and passwordFile")
    .refine(({ username, tokenFile }) => !(username && tokenFile), "takes a token or a password, not both");
  return z
    .preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(checked))
    .refine((all) => new Set(all.map(({ cluster }) => cluster)).size === all.length, "has two servers for one cluster")
    .default([]);
}

export const prometheusSection = section(prometheus);
export const lokiSection = section(loki);
export const tracesSection = section(traces);

export type Endpoint = Server & { url: string; token?: string };
export type PrometheusSettings = z.output<typeof prometheus> & Endpoint;
export type TraceSettings = z.output<typeof traces> & Endpoint;
export type LokiSettings = z.output<typeof loki> & Endpoint;

type Prefix = "PROMETHEUS" | "LOKI" | "JAEGER" | "TEMPO";

export interface TelemetryConfig {
  clusters: { name: string; context?: string }[];
  prometheus: z.output<typeof prometheusSection>;
  loki: z.output<typeof lokiSection>;
  jaeger: z.output<typeof tracesSection>;
  tempo: z.output<typeof tracesSection>;
  env: Partial<Record<`${Prefix}_${"URL" | "TOKEN"}`, string>>;
}

/** The servers that hold one cluster's metrics, logs and traces. No other cluster's are ever lent to it. */
export function telemetrySettings(
  config: TelemetryConfig,
  cluster: string,
): { prometheus?: PrometheusSettings; loki?: LokiSettings; jaeger?: TraceSettings; tempo?: TraceSettings } {
  const { clusters, env } = config;
  const name = clusters.find((one) => one.name === cluster || one.context === cluster)?.name ?? cluster;
  const isFirst = clusters.length === 0 || clusters[0]?.name === name;

  function choose<Entry extends Server>(
    prefix: Prefix,
    entries: Entry[],
    defaults: Entry,
  ): (Entry & Endpoint) | undefined {
    const stray = entries.find((one) => one.cluster && !clusters.some(({ name }) => name === one.cluster));
    if (stray) throw new InputError(`${prefix.toLowerCase()}: "${stray.cluster}" is not listed under clusters`);
    const url = env[`${prefix}_URL`];
    const unnamed = entries.find((one) => !one.cluster) ?? (url ? defaults : undefined);
    const entry = entries.find((one) => one.cluster === name) ?? (isFirst ? unnamed : undefined);
    if (!entry) return undefined;
    if (entry.url) return { ...entry, url: entry.url };
    if (!url) throw new InputError(`${prefix.toLowerCase()}: needs a url, or ${prefix}_URL in the environment`);
    return { ...entry, url, token: env[`${prefix}_TOKEN`] };
  }

  const jaeger = choose("JAEGER", config.jaeger, traces.parse({}));
  const tempo = choose("TEMPO", config.tempo, traces.parse({}));
  if (jaeger && tempo) throw new InputError(`${name} has both Jaeger and Tempo. Choose one for its traces.`);
  return {
    jaeger,
    tempo,
    prometheus: choose("PROMETHEUS", config.prometheus, prometheus.parse({})),
    loki: choose("LOKI", config.loki, loki.parse({})),
  };
}
