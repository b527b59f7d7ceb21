/** Requests from one service to another since the counters began. Each took 10 to 50 ms, or else 500 to 1,000 ms. */
export interface Tally {
  namespace: string;
  client: string;
  server: string;
  total: number;
  failed: number;
  slowForClient: number;
  slowForServer: number;
}

export function sample(name: string, labels: Record<string, string>, value: number) {
  return `${name}{${Object.entries(labels).map(([key, text]) => `${key}="${text}"`)}} ${value}`;
}

/** OpenMetrics of what was exposed so many seconds in, every `step` seconds. */
export function* sampled(exposed: (seconds: number) => string[], { to, minutes, step }) {
  const start = Math.floor(to / 1000) - 60 * minutes;
  for (let seconds = 0; seconds <= 60 * minutes; seconds += step)
    yield exposed(seconds)
      .map((line) => `${line} ${start + seconds}\n`)
      .join("");
}

/** A host of two cores, so many seconds after it booted. */
export function nodeExporter({ instance, busy, full }, seconds: number) {
  const of = (name: string, value: number, labels = {}) => sample(`node_${name}`, { instance, ...labels }, value);
  const modes = Object.entries({ user: busy, iowait: 0.01, steal: 0, idle: 0.99 - busy });
  return [
    ...["0", "1"].flatMap((cpu) =>
      modes.map(([mode, share]) => of("cpu_seconds_total", share * seconds, { cpu, mode })),
    ),
    of("load1", 2 * busy),
    of("memory_MemTotal_bytes", 8e9),
    of("memory_MemAvailable_bytes", 6e9),
    of("filesystem_size_bytes", 1e11, { fstype: "ext4" }),
    of("filesystem_avail_bytes", 1e11 * (1 - full), { fstype: "ext4" }),
    of("filesystem_size_bytes", 1e6, { fstype: "squashfs" }),
    of("filesystem_avail_bytes", 0, { fstype: "squashfs" }),
    of("filesystem_files", 1e6, { fstype: "ext4" }),
    of("filesystem_files_free", 9e5, { fstype: "ext4" }),
    of("disk_io_time_seconds_total", 0.05 * seconds, { device: "sda" }),
    of("netstat_Tcp_RetransSegs", seconds),
  ];
}

function histogram(name: string, perSecond: number, labels: Record<string, string>, total: number, slow: number) {
  const buckets = [
    [0.01, 0],
    [0.05, total - slow],
    [0.5, total - slow],
    [1, total],
    [Infinity, total],
  ] as const;
  return buckets.map(([bound, count]) =>
    sample(`${name}_bucket`, { ...labels, le: String(bound * perSecond).replace("Infinity", "+Inf") }, count),
  );
}

/** Counts by status, and a histogram, of what one service answered. */
function answers(
  counter: string,
  durations: string,
  status: string,
  labelsOf: (tally: Tally) => Record<string, string>,
) {
  return (tally: Tally) => {
    const { total, failed, slowForServer } = tally;
    const labels = labelsOf(tally);
    return [
      sample(counter, { ...labels, [status]: "200" }, total - failed),
      ...(failed > 0 ? [sample(counter, { ...labels, [status]: "503" }, failed)] : []),
      ...histogram(durations, 1, labels, total, slowForServer),
    ];
  };
}

const sdk = (name: string, labelsOf: (tally: Tally) => Record<string, string>) =>
  answers(`${name}_count`, name, "http_response_status_code", labelsOf);
const nginx = (labelsOf: (tally: Tally) => Record<string, string>) =>
  answers("nginx_ingress_controller_requests", "nginx_ingress_controller_request_duration_seconds", "status", labelsOf);
const traefik = (labelsOf: (tally: Tally) => Record<string, string>) =>
  answers("traefik_service_requests_total", "traefik_service_request_duration_seconds", "code", labelsOf);

/** The lines that each kind of instrumentation exposes, with the names and labels of its documentation. */
export const exposition: Record<string, (tally: Tally) => string[]> = {
  istio: ({ namespace, client, server, total, failed, slowForClient, slowForServer }) =>
    Object.entries({ source: slowForClient, destination: slowForServer }).flatMap(([reporter, slow]) => {
      const labels = {
        reporter,
        source_workload_namespace: namespace,
        source_canonical_service: client,
        destination_workload_namespace: namespace,
        destination_canonical_service: server,
      };
      const answered = (response_code: string, grpc_response_status: string, count: number) =>
        count > 0 ? [sample("istio_requests_total", { ...labels, response_code, grpc_response_status }, count)] : [];
      return [
        ...answered("200", "0", total - failed),
        ...answered("503", "", failed / 2),
        ...answered("200", "14", failed / 2),
        ...histogram("istio_request_duration_milliseconds", 1000, labels, total, slow),
      ];
    }),
  "service-graph"({ namespace, client, server, total, failed, slowForClient, slowForServer }) {
    const labels = { client, server, client_k8s_namespace_name: namespace, server_k8s_namespace_name: namespace };
    return [
      sample("traces_service_graph_request_total", labels, total),
      ...(failed > 0 ? [sample("traces_service_graph_request_failed_total", labels, failed)] : []),
      ...histogram("traces_service_graph_request_client_seconds", 1, labels, total, slowForClient),
      ...histogram("traces_service_graph_request_server_seconds", 1, labels, total, slowForServer),
    ];
  },
  "span-metrics": ({ namespace, client, server, total, failed, slowForClient, slowForServer }) =>
    (
      [
        ["CLIENT", client, slowForClient],
        ["SERVER", server, slowForServer],
      ] as const
    ).flatMap(([kind, service_name, slow]) => {
      const labels = {
        k8s_namespace_name: namespace,
        service_name,
        span_kind: `SPAN_KIND_${kind}`,
        span_name: `${client} to ${server}`,
      };
      return [
        sample("traces_span_metrics_calls_total", { ...labels, status_code: "STATUS_CODE_UNSET" }, total - failed),
        ...(failed > 0
          ? [sample("traces_span_metrics_calls_total", { ...labels, status_code: "STATUS_CODE_ERROR" }, failed)]
          : []),
        ...histogram("traces_span_metrics_duration_milliseconds", 1000, labels, total, slow),
      ];
    }),
  "istio-ambient": (tally) =>
    exposition
      .istio(tally)
      .filter((line) => line.includes('reporter="destination"'))
      .map((line) => line.replace('"destination"', '"waypoint"')),
  "tempo-graph": (tally) =>
    exposition["service-graph"](tally).map((line) => line.replace(/client_k8s_namespace_name="[^"]*",server_/, "")),
  "tempo-spans": ({ namespace, server, total, failed, slowForServer }) => {
    const labels = { k8s_namespace_name: namespace, service: server, span_kind: "SPAN_KIND_SERVER" };
    return [
      sample("traces_spanmetrics_calls_total", { ...labels, status_code: "STATUS_CODE_UNSET" }, total - failed),
      sample("traces_spanmetrics_calls_total", { ...labels, status_code: "STATUS_CODE_ERROR" }, failed),
      ...histogram("traces_spanmetrics_latency", 1, labels, total, slowForServer),
    ];
  },
  "sdk-pushed": sdk("http_server_request_duration_seconds", ({ namespace, server }) => ({
    k8s_namespace_name: namespace,
    job: `team/${server}`,
  })),
  "sdk-scraped": sdk("http_server_request_duration", ({ namespace, server }) => ({ namespace, service: server })),
  nginx: nginx(({ namespace, server }) => ({ namespace, service: server })),
  "nginx-monitored": nginx(({ namespace, server }) => ({
    namespace: "nginx",
    service: "controller",
    exported_namespace: namespace,
    exported_service: server,
  })),
  traefik: traefik(({ namespace, server }) => ({ service: `${namespace}-${server}-80@kubernetes` })),
  "traefik-monitored": traefik(({ namespace, server }) => ({
    service: "traefik",
    exported_service: `${namespace}-${server}-web@kubernetes`,
  })),
};
