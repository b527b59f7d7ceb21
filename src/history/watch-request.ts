import { z } from "zod";
import { type KubeObject, parseObject } from "../kubernetes/objects.ts";
import type { ClusterClient } from "../sources/kubernetes/client.ts";
import { type Listing, resourceIn } from "../sources/kubernetes/list.ts";
import { pathOf } from "../sources/kubernetes/resources.ts";

/**
 * A quiet watch and a dead connection look alike, and bookmarks may never come. So the server is asked to end each
 * watch after `watchMs`, and one whose end is more than `graceMs` late is silent, or read too slowly.
 */
export interface Pace {
  watchMs: number;
  graceMs: number;
}

export const PACE: Pace = { watchMs: 20_000, graceMs: 10_000 };

/** With neither an object nor a problem, it is a bookmark. */
export interface WatchEvent {
  resourceVersion: string;
  isDeleted: boolean;
  object?: KubeObject;
  problem?: string;
}

/** The watch cannot go on from its version, and only a new listing will do. */
export class VersionLost extends Error {}
export class WatchStalled extends Error {}

const LONGEST_LINE = 16 * 1024 * 1024;

const line = z.union([
  z.object({
    type: z.enum(["ADDED", "MODIFIED", "DELETED", "BOOKMARK"]),
    object: z.looseObject({ metadata: z.looseObject({ resourceVersion: z.string().min(1) }) }),
  }),
  z.object({ type: z.literal("ERROR"), object: z.object({ code: z.number(), message: z.string().default("") }) }),
]);

function parseLine(text: string): z.infer<typeof line> {
  try {
    return line.parse(JSON.parse(text));
  } catch {
    throw new VersionLost("the watch sent something that is not an event");
  }
}

function eventIn(text: string): WatchEvent {
  const { type, object } = parseLine(text);
  if (type === "ERROR") {
    // "Too large" is the answer of a cluster that was restored to an earlier version.
    const isLost = object.code === 410 || /too large resource version/i.test(object.message);
    throw new (isLost ? VersionLost : Error)(`${object.code}: ${object.message}`);
  }
  const { resourceVersion } = object.metadata;
  return { resourceVersion, isDeleted: type === "DELETED", ...(type !== "BOOKMARK" && parseObject(object)) };
}

/** One watch request. It returns only if the server kept it open and ended it in time, which proves that all was heard. */
export async function watchOnce(
  client: ClusterClient,
  listing: Listing & { resourceVersion: string },
  { watchMs, graceMs }: Pace,
  signal: AbortSignal,
  onEvent: (event: WatchEvent) => void,
): Promise<void> {
  signal.throwIfAborted();
  const request = new AbortController();
  const stop = (): void => request.abort(signal.reason);
  signal.addEventListener("abort", stop);
  const deadline = setTimeout(
    () => request.abort(new WatchStalled("the watch fell silent or behind")),
    watchMs + graceMs,
  );
  const startedAt = performance.now();
  try {
    const { namespace, resourceVersion } = listing;
    const query = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: watchMs / 1000 };
    const response = await client.stream({ path: pathOf(resourceIn(listing), namespace), query }, request.signal);
    let rest = "";
    for await (const chunk of response) {
      const lines: string[] = chunk.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      if (rest.length > LONGEST_LINE) throw new VersionLost("the watch sent an event of over 16 MiB");
      for (const text of lines) if (text.trim()) onEvent(eventIn(text));
    }
    request.signal.throwIfAborted();
    if (rest || performance.now() - startedAt < watchMs * 0.9) throw new Error("the API server closed the watch early");
  } catch (error) {
    throw request.signal.aborted ? request.signal.reason : error;
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", stop);
  }
}
