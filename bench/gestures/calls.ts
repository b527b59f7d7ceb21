/** What the input is, and the call. */
export type Call = [what: string, tool: string, input: object];

/** The one call that must fail. */
export const ENDLESS = "a pattern that backtracks";

const namespace = "team-0";
const workload = { namespace, target: "service-15" };

/** The investigator's, during its second look at one workload. */
export const INVESTIGATOR_CALLS: Call[] = [
  ["three records", "read_records", { refs: ["E1", "E2", "E3"] }],
  ["a namespace's pods", "list_objects", { kind: "pods", namespace }],
  ["all pods", "list_objects", { kind: "pods" }],
  ["", "get_object", { kind: "deploy", namespace, name: "service-15" }],
  ["", "describe_object", workload],
  ["one workload", "get_events", workload],
  ["a namespace", "get_changes", { namespace }],
  ["a namespace", "search_logs", { namespace, search: "order 77" }],
  ["", "get_metrics", workload],
  ["", "get_traces", workload],
  ["the whole cluster", "get_events", {}],
];

export const AFTER_WHOLE_REPORT: Call = ["after a report on the whole cluster", "describe_object", workload];

export function specialistCalls(hosts: string[], folder: string): Call[] {
  const paths = ["/var/log/shop"];
  return [
    ["the whole cluster", "get_changes", {}],
    ["the whole cluster", "search_logs", { search: "order 77" }],
    ["", "query_knowledge", { query: "the disk is full, and writes fail" }],
    ["a sum", "query_promql", { query: "sum by (namespace) (container_memory_working_set_bytes)", since: "1h" }],
    [
      "most pods' series",
      "query_promql",
      { query: 'container_memory_working_set_bytes{pod=~"service-[1-7].*"}', since: "1h" },
    ],
    ["200 long lines", "query_logql", { query: '{app="gateway"}', limit: 200 }],
    ["", "rank_edges", { by: "cpu", over: "10m" }],
    ["", "find_outlier_edges", { over: "10m" }],
    ["", "get_host_load", { hosts }],
    ["", "get_host_processes", { hosts }],
    ["", "get_edge_summary", { hosts }],
    ["a count", "host_bash", { hosts, command: "grep -c ERROR /var/log/shop/app.log" }],
    ["a whole log", "host_bash", { hosts, command: "cat /var/log/shop/app.log" }],
    ["a sorted log", "host_bash", { hosts, command: "cat /var/log/shop/app.log | sort -k4 | uniq -c" }],
    [ENDLESS, "host_bash", { hosts: hosts.slice(0, 1), command: "head -1 /var/log/shop/app.log | grep -E '(.*.*)*#'" }],
    ["", "host_du_summary", { hosts, paths }],
    ["", "host_find_large_files", { hosts, paths, min_mib: 0 }],
    ["", "host_stat_file", { hosts, paths }],
    ["", "host_probe_tcp", { hosts, target: "127.0.0.1", port: 8080 }],
    ["", "host_probe_http", { hosts, url: "http://127.0.0.1:8080/" }],
    ["", "host_probe_dns", { hosts, name: "localhost" }],
    ["", "host_netns_inspect", { hosts, netns: "blue" }],
    ["", "host_restart_service", { host: hosts[0], unit: "shop", reason: "It hangs.", evidence: [] }],
    ["lent by an MCP server", "files__read_text_file", { path: `${folder}/notes.txt` }],
    ["", "get_active_incidents", {}],
    ["", "get_incident_detail", { incident: 1 }],
    ["", "correlate_incident", { incident: 1 }],
  ];
}
