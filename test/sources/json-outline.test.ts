import fc from "fast-check";
import { expect, test } from "vitest";
import { itemOf, parseOutline } from "../../src/sources/json-outline.ts";

function whole(value) {
  if (Buffer.isBuffer(value)) return itemOf(value);
  if (Array.isArray(value)) return value.map(whole);
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, whole(inner)]));
}

const read = async (text: string) => whole(await parseOutline(Buffer.from(text)));
const words = fc.string({ unit: fc.constantFrom(...'[]{}"\\,:é😀 ', "item") });
const { value: json } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 5 }, words, fc.integer(), fc.array(tie("value")), fc.dictionary(words, tie("value"))),
}));

test("an outline with its items is what JSON.parse gives, and a text that was cut is refused", async () => {
  const property = fc.asyncProperty(json, fc.nat(), fc.constantFrom(0, 2), async (data, cut, indent) => {
    const text = JSON.stringify({ data }, null, indent);
    expect(await read(text)).toEqual(JSON.parse(text));
    await expect(parseOutline(Buffer.from(text.slice(0, cut % text.length)))).rejects.toThrow(SyntaxError);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("the objects of a list are parsed only when they are asked for", async () => {
  const { result } = await parseOutline(Buffer.from('{"result":[{"a":1},{broken}]}'));
  expect(itemOf(result[0])).toEqual({ a: 1 });
  expect(() => itemOf(result[1])).toThrow(SyntaxError);
});
