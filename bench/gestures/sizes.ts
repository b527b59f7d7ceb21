import { fillCluster } from "../history/cluster.ts";
import { openStage, required, type Stage } from "../history/stage.ts";

interface Size {
  pods: number;
  /** One in so many workloads is broken. */
  brokenOneIn: number;
  /** The real API server, as `big-cluster` leaves it. */
  isLab?: boolean;
}

const CLUSTERS: Record<string, Size> = {
  small: { pods: 200, brokenOneIn: 20 },
  large: { pods: 10_000, brokenOneIn: 20 },
  broken: { pods: 10_000, brokenOneIn: 1 },
  lab: { pods: 10_000, brokenOneIn: 20, isLab: true },
};

export interface Setting extends Stage {
  size: Size;
  kubeconfig: string;
}

/** A table with a column for each cluster that the words name, or for all but the lab. */
export async function* bySize(
  words: string[],
  rows: string[],
  measure: (setting: Setting) => Promise<string[]>,
): AsyncGenerator<string[]> {
  const named = Object.entries(CLUSTERS).filter(([name]) => words.includes(name));
  const clusters = named.length > 0 ? named : Object.entries(CLUSTERS).filter(([, { isLab }]) => !isLab);
  const columns: string[][] = [];
  for (const [, size] of clusters) {
    const lab = size.isLab ? required("KUBE_LAB_KUBECONFIG") : undefined;
    const stage = await openStage(lab);
    try {
      if (!size.isLab) fillCluster(stage.api, size.pods, size.brokenOneIn);
      columns.push(await measure({ ...stage, size, kubeconfig: lab ?? stage.api.kubeconfig }));
    } finally {
      await stage.close();
    }
  }
  yield ["", ...clusters.map(([name]) => name)];
  for (const [row, name] of rows.entries()) yield [name, ...columns.map((cells) => cells[row] ?? "")];
}
