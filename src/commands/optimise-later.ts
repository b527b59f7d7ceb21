import { setFlagsFromString } from "node:v8";

/**
 * Node 20 has no middle tier, and sends much code that will not run again to its slowest compiler, on the cores that
 * the answer needs. Call this once modules are loaded: a changed flag voids Node's cache of its own code.
 */
export function optimiseLater(): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=1000000");
}
