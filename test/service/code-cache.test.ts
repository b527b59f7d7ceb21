import { readdirSync, readFileSync } from "node:fs";
import { Script } from "node:vm";
import { expect, test } from "vitest";

const dist = new URL("../../dist/", import.meta.url);

test("the Node that built the bytecode takes it", () => {
  const scripts = readdirSync(dist).filter((name) => name.endsWith(".script"));
  const refusals = scripts.map((name) => {
    const cachedData = readFileSync(new URL(`${name}.cache`, dist));
    return new Script(readFileSync(new URL(name, dist), "utf8"), { cachedData }).cachedDataRejected;
  });
  expect(refusals).toEqual([false, false]);
});
