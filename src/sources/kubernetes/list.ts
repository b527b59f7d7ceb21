import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { giveWay, mapInTurns } from "../../evidence/turns.ts";
import { type Kind, type Resource, resourceOf } from "../../kubernetes/kinds.ts";
import { type KubeObject, parseObject } from "../../kubernetes/objects.ts";
import type { ClusterClient } from "./client.ts";
import { pathOf } from "./resources.ts";

export type Listing = ({ kind: Kind } | Resource) & {
  /** Every namespace, if absent. */
  namespace?: string;
  fieldSelector?: string;
};

export function resourceIn(listing: Listing): Resource {
  return "plural" in listing ? listing : resourceOf(listing.kind);
}

export interface Page {
  /** Checked, and not yet redacted. */
  objects: KubeObject[];
  /** One for each item that could not be read. With any, the listing proves no absence. */
  problems: string[];
  /** The same on every page of a listing. */
  resourceVersion: string;
}

const pageSize = 500;

const list = z.object({
  metadata: z.object({ resourceVersion: z.string().default(""), continue: z.string().optional() }),
  items: z.array(z.unknown()).nullable(),
});

type RawPage = z.infer<typeof list>;

function parseList(text: string): RawPage {
  try {
    return list.parse(JSON.parse(text));
  } catch {
    throw new Error("the answer is not a Kubernetes list");
  }
}

/** Each page as it was sent. The next is on its way while one is worked on. */
async function* rawPages(client: ClusterClient, listing: Listing, signal: AbortSignal): AsyncGenerator<RawPage> {
  const { namespace, fieldSelector } = listing;
  const path = pathOf(resourceIn(listing), namespace);
  const ask = (token?: string): Promise<string> =>
    client.text({ path, query: { limit: pageSize, fieldSelector, continue: token }, mayBeLarge: true }, signal);
  // Every kind begins at once, each with a connection to open.
  await giveWay();
  for (let next: Promise<string> | undefined = ask(); next; ) {
    const text: string = await next;
    await giveWay();
    const page = parseList(text);
    next = page.metadata.continue ? ask(page.metadata.continue) : undefined;
    // Its failure is thrown in its turn, unless the caller has had enough by then.
    next?.catch(() => {});
    // The request leaves before the work on this page holds the thread.
    if (next) await setImmediate();
    yield page;
  }
}

/** A listing is complete only if this ends without throwing. An expired page token throws a 410. */
export async function* listPages(client: ClusterClient, listing: Listing, signal: AbortSignal): AsyncGenerator<Page> {
  const { kind, apiVersion } = resourceIn(listing);
  for await (const { metadata, items } of rawPages(client, listing, signal)) {
    // The first object of a kind may compile its schema.
    await giveWay();
    const parsed = await mapInTurns(items ?? [], (item) =>
      parseObject({ apiVersion, kind, ...Object(item) }, items?.length),
    );
    yield {
      objects: parsed.flatMap((one) => ("object" in one ? [one.object] : [])),
      problems: parsed.flatMap((one) => ("problem" in one ? [one.problem] : [])),
      resourceVersion: metadata.resourceVersion,
    };
  }
}
