import { giveWay } from "../evidence/turns.ts";

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** The place of the quote that ends the string which begins at `at`. */
function endOfString(bytes: Buffer, at: number): number {
  for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
  return at;
}

function endOfObject(bytes: Buffer, at: number): number {
  for (let depth = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_OBJECT && --depth === 0) return at;
  }
  throw new SyntaxError("Unexpected end of JSON input");
}

/**
 * As `JSON.parse`, but each object in a list is left as its bytes, for `itemOf`. A large answer can then be read in
 * turns, and what is not wanted of it is never parsed.
 */
export async function parseOutline(bytes: Buffer): Promise<unknown> {
  const items: Buffer[] = [];
  let [outline, copied, lists] = ["", 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) at = endOfString(bytes, at);
    else if (byte === OPEN_LIST) lists++;
    else if (byte === CLOSE_LIST) lists--;
    else if (byte === OPEN_OBJECT && lists > 0) {
      outline += `${bytes.toString("utf8", copied, at)}{"item":${items.length}}`;
      copied = endOfObject(bytes, at) + 1;
      items.push(bytes.subarray(at, copied));
      at = copied - 1;
      await giveWay();
    }
  }
  return JSON.parse(outline + bytes.toString("utf8", copied), function (_key, value) {
    return Array.isArray(this) && value?.item !== undefined ? items[value.item] : value;
  });
}

/** An item of a list, whether or not `parseOutline` put it off. */
export function itemOf(item: unknown): unknown {
  return Buffer.isBuffer(item) ? JSON.parse(item.toString()) : item;
}
