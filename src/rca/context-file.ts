import { hash } from "node:crypto";
import { z } from "zod";
import { InputError } from "../config/input-error.ts";
import { canonicalJson } from "../evidence/record.ts";
import { mapInTurns } from "../evidence/turns.ts";
import { type FrozenContext, format, hashOf, recordTextsOf, withRecordTexts } from "./context.ts";
import { type FormatOne, upgradeContext } from "./upgrade.ts";

const RECORDS_BEGIN = ',"records":[';
const RECORDS_A_CHUNK = 100;

/** JSON, with a record to a line. */
export function* contextChunks(context: FrozenContext): Generator<string> {
  if (context.original) return yield context.original;
  yield `${JSON.stringify({ ...context, records: undefined }).slice(0, -1)}${RECORDS_BEGIN}\n`;
  const texts = recordTextsOf(context);
  for (let start = 0; start < texts.length; start += RECORDS_A_CHUNK)
    yield (start > 0 ? ",\n" : "") + texts.slice(start, start + RECORDS_A_CHUNK).join(",\n");
  yield "\n]}\n";
}

export function serialiseContext(context: FrozenContext): string {
  return [...contextChunks(context)].join("");
}

/** As `parseContext`, but a line at a time where the text is as it was written. */
export async function parseLines(all: string[]): Promise<FrozenContext> {
  const [head = "", ...lines] = all;
  if (!head.endsWith(RECORDS_BEGIN)) return parseContext(all.join("\n"));
  const { hash: claimed, ...fields } = JSON.parse(`${head}]}`);
  const texts = lines.slice(0, -2).flatMap((line) => (line.endsWith(",") ? line.slice(0, -1) : line || []));
  if (fields.format !== format || (await hashOf(fields, texts)) !== claimed) return parseContext(all.join("\n"));
  return withRecordTexts(
    { hash: claimed, ...fields, records: await mapInTurns(texts, (text) => JSON.parse(text)) },
    texts,
  );
}

const envelope = z.looseObject({
  format: z.number(),
  hash: z.string(),
  cluster: z.string(),
  window: z.object({ from: z.number(), to: z.number() }),
  scope: z.looseObject({}),
  records: z.array(z.looseObject({ ref: z.string(), content: z.looseObject({ type: z.string() }) })),
  coverage: z.array(z.looseObject({})),
  notes: z.array(z.string()),
});

/** The hash shows that a context is as it was frozen. It is no signature: compare it with the one in the thread. */
export function parseContext(json: string): FrozenContext {
  let raw: unknown;
  try {
    raw = JSON.parse(json);
  } catch {
    throw new InputError("it is not JSON, or it is cut off");
  }
  const parsed = envelope.safeParse(raw);
  if (!parsed.success) throw new InputError("it is not a Frozen Context");
  if (parsed.data.format > format) throw new InputError(`its format, ${parsed.data.format}, needs a newer ongrid`);
  const { hash: claimed, ...fields } = raw as FrozenContext;
  const canonical = canonicalJson(fields);
  if (hash("sha256", canonical) !== claimed) {
    throw new InputError("it was altered after it was frozen: its hash does not match");
  }
  const context: FrozenContext | FormatOne = { hash: claimed, ...JSON.parse(canonical) };
  return context.format === format ? context : upgradeContext(context);
}
