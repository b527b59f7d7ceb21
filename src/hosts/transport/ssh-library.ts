import { createRequire } from "node:module";

/** Loaded on first use, since many installs list no host. */
export function ssh2(): typeof import("ssh2") {
  return createRequire(import.meta.url)("ssh2");
}
