import pLimit from "p-limit";
import { type Collected, type Coverage, isGap } from "../../evidence/coverage.ts";
import { canonicalJson, type Evidence, hasContent, type Window } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import { extend, type FrozenContext } from "../../rca/context.ts";
import { rulesVersion } from "../../rca/rules-version.ts";
import type { Ledger } from "../ledger.ts";

/** A Frozen Context that grows by what the investigator reads. Its ledger gives the context's own numbers. */
export interface Inquiry {
  /** The first one until something is added, and then one that extends the first. */
  context(): FrozenContext;
  /** Takes a read whole, so that a model cannot choose what the refuters see. */
  take(read: Collected & { window: Window }): Promise<void>;
  ledger: Ledger;
}

function logKey(namespace: string | undefined, log: { pod?: string; container?: string; previous?: boolean }): string {
  return canonicalJson(["log", namespace, log.pod, log.container, log.previous]);
}

/** What a record is a reading of. Two readings of one thing would be counted twice, so the first stands. */
function readingOf({ id, uid, content }: Evidence): string {
  switch (content.type) {
    case "object":
      return content.object.metadata.uid;
    case "log":
      return logKey(content.namespace, content);
    case "series":
      return canonicalJson([uid, content.name, content.labels]);
    case "spans":
      return canonicalJson([content.namespace, content.service, content.operation]);
    case "listing":
      return canonicalJson({ ...content, names: undefined });
    case "unit":
      return canonicalJson([content.node, content.unit]);
    default:
      return id;
  }
}

/** A second read may add a gap. It closes one only if its records take the place of none, as with a log that failed. */
function isNews(read: Coverage, context: FrozenContext, held: Set<string>): boolean {
  const { topic, namespace, what } = read;
  if (topic.type === "log" && topic.pod) return !held.has(logKey(namespace, topic));
  const earlier = context.coverage.filter(
    (one) => one.topic.type === topic.type && one.what === what && one.namespace === namespace,
  );
  return earlier.length === 0 || (isGap(read) && !earlier.some(isGap));
}

export function openInquiry(first: FrozenContext): Inquiry {
  let context = first;
  // A model may call several tools at once.
  const inTurn = pLimit(1);

  async function add(more: Collected): Promise<void> {
    if (more.records.length + more.coverage.length > 0)
      context = await extend(context, more, rulesVersion(), first.hash);
  }

  async function addNews({ records, coverage }: Collected): Promise<void> {
    const held = new Set(await mapInTurns(context.records, readingOf));
    const unheld = await mapInTurns(records, (record) => (held.has(readingOf(record)) ? [] : [record]));
    await add({ records: unheld.flat(), coverage: coverage.filter((read) => isNews(read, context, held)) });
  }

  const numberOf = ({ id, from }: Evidence): string | undefined =>
    context.records.find((one) => one.id === id && one.from === from)?.ref;

  return {
    context: () => context,
    async take({ window, ...read }) {
      // Checks count and date within one window. Of any other, only the text that a tool shows is kept.
      if (window.from === first.window.from && window.to === first.window.to) await inTurn(addNews, read);
    },
    ledger: {
      async add(records) {
        // It was read after the window, and is about it.
        const dated = records.map((record) => ({ ...record, from: Math.min(record.from, first.window.to) }));
        await inTurn(add, { records: dated, coverage: [] });
        return dated.map((record) => ({ ...record, ref: numberOf(record) ?? "" }));
      },
      find: async (refs) => context.records.filter(hasContent("text")).filter(({ ref }) => refs.includes(ref)),
      numberOf,
    },
  };
}
