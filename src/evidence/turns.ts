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

/** As `Promise.all` over `start`, for so many items that merely starting them would hold the thread. */
export async function allInTurns<Item, Result>(
  items: Item[],
  start: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const started = await mapInTurns(items, (item) => {
    const result = start(item);
    // An early failure is thrown once all have started.
    result.catch(() => undefined);
    return result;
  });
  return Promise.all(started);
}
