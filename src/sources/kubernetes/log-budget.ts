import pLimit, { type LimitFunction } from "p-limit";

export interface LogLimits {
  /** How long a node may say nothing before its logs are given up. */
  silenceMs: number;
  /** For how long a budget lets whole logs be read. After that, only their ends are. */
  wholeMs: number;
  /** When it lets nothing more be read. */
  totalMs: number;
  mostBytes: number;
}

/** The time and the turns that all the logs of one question share. */
export interface LogBudget {
  limits: LogLimits;
  /** The time in which any read was under way. */
  spentMs(): number;
  /** Runs a read in its turn. One that throws `Silence` on a node that never answered ends all that wait for that node. */
  onNode<T>(node: string | undefined, read: () => Promise<T>): Promise<T>;
}

export class Silence extends Error {
  override readonly name = "Silence";
}

const usual: LogLimits = { silenceMs: 5000, wholeMs: 8000, totalMs: 15_000, mostBytes: 128 * 2 ** 20 };
/** A node gets few turns until it has answered, so that the dead nodes of a whole zone are waited for together. */
const atOnce = { untriedNode: 2, node: 6, cluster: 48 };

export function logBudget(limits: LogLimits = usual): LogBudget {
  const inCluster = pLimit(atOnce.cluster);
  const nodes = new Map<string | undefined, { turn: LimitFunction; hasAnswered: boolean; silence?: Silence }>();
  let [underWay, since, earlierMs] = [0, 0, 0];
  const spentMs = (): number => earlierMs + (underWay > 0 ? performance.now() - since : 0);
  async function timed<T>(read: () => Promise<T>): Promise<T> {
    if (underWay++ === 0) since = performance.now();
    return read().finally(() => {
      if (--underWay === 0) earlierMs += performance.now() - since;
    });
  }
  return {
    limits,
    spentMs,
    onNode(name, read) {
      const node = nodes.get(name) ?? { turn: pLimit(atOnce.untriedNode), hasAnswered: false, silence: undefined };
      nodes.set(name, node);
      return node.turn(inCluster, async () => {
        if (node.silence && !node.hasAnswered) throw node.silence;
        if (spentMs() > limits.totalMs) throw new Error(`the ${limits.totalMs / 1000} s for reading logs were spent`);
        try {
          const result = await timed(read);
          node.hasAnswered = true;
          node.turn.concurrency = atOnce.node;
          return result;
        } catch (error) {
          if (error instanceof Silence) node.silence = error;
          throw error;
        }
      }) as ReturnType<typeof read>;
    },
  };
}
