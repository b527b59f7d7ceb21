import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { constants, createGunzip, createGzip } from "node:zlib";
import type { FrozenContext } from "./context.ts";
import { contextChunks, parseLines } from "./context-file.ts";

const ZLIB = { level: constants.Z_BEST_SPEED, chunkSize: 2 ** 17 };
const packed = new WeakMap<FrozenContext, Buffer>();

/** Its text, gzipped, as it is stored and passed between threads. A large one is never in one piece on the way. */
export async function pack(context: FrozenContext): Promise<Buffer> {
  const bytes = packed.get(context) ?? (await buffer(Readable.from(contextChunks(context)).pipe(createGzip(ZLIB))));
  packed.set(context, bytes);
  return bytes;
}

export async function unpack(bytes: Buffer): Promise<FrozenContext> {
  const lines: string[] = [""];
  for await (const chunk of createGunzip(ZLIB).end(bytes).setEncoding("utf8")) {
    const [rest, ...more] = chunk.split("\n");
    lines.push(lines.pop() + rest, ...more);
  }
  const context = await parseLines(lines);
  packed.set(context, bytes);
  return context;
}
