import type { ClusterSettings } from "../config/clusters.ts";
import type { Config } from "../config/config.ts";
import type { Origin } from "../evidence/record.ts";
import { type Collector, confinedTo, type Source, withCollectors } from "../graph/source.ts";
import { hostCollector } from "../hosts/collector.ts";
import type { Declarations } from "../kubernetes/declarations.ts";
import { type ClusterClient, connectCluster } from "../sources/kubernetes/client.ts";
import { liveSource } from "../sources/kubernetes/source.ts";
import { connectTelemetry } from "../sources/telemetry.ts";

export interface LiveCluster {
  client: ClusterClient;
  origin: Origin;
  /** All that its credentials may read, if that is not the whole cluster. */
  namespaces?: string[];
  collectors: Collector[];
  source: Source;
}

/** A cluster with its Prometheus, Loki and hosts. */
export async function openLive(
  { name, context, kubeconfig, namespaces }: Partial<ClusterSettings>,
  config: Config,
  hashKey: string,
  declarations: Declarations | undefined,
): Promise<LiveCluster> {
  const client = await connectCluster({ kubeconfig, context: context ?? name });
  const origin = { cluster: name ?? client.cluster, hashKey, declarations };
  const collectors = [...connectTelemetry(config, origin).collectors, hostCollector(config, origin)];
  const source = confinedTo(namespaces, withCollectors(liveSource(client, origin), collectors));
  return { client, origin, namespaces, collectors, source };
}
