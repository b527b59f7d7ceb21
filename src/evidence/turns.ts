import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";

const TURN_MS = 15;
let turnBegan = 0;
const inLine = pLimit(1);

const isTurnUp = (): boolean => performance.now() - turnBegan >= TURN_MS;

/** Long work calls this between its steps, so that Slack is acknowledged meanwhile. It waits only once a turn is up. */
export async function giveWay(): Promise<void> {
  if (!isTurnUp()) return;
  // The event loop goes round before each that waits, so many of them hold the thread no longer than one.
  await inLine(() => setImmediate());
  turnBegan = performance.now();
}

export async function mapInTurns<Item, Result>(items: Iterable<Item>, map: (item: Item) => Result): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) if (results.push(map(item)) % 4 === 0 && isTurnUp()) await giveWay();
  return results;
}
