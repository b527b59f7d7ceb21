import { setTimeout as sleep } from "node:timers/promises";

/** Tries until it does not throw. Unlike Vitest's own, it works in a benchmark too. */
export async function waitFor<Value>(attempt: () => Value | Promise<Value>, withinMs = 60_000): Promise<Value> {
  for (const deadline = Date.now() + withinMs; ; await sleep(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
