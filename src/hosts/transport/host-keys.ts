import { createHmac } from "node:crypto";
import { readFileSync } from "node:fs";
import type { ParsedKey } from "ssh2";
import type { SshLogin } from "../../config/hosts.ts";
import { InputError } from "../../config/input-error.ts";
import { ssh2 } from "./ssh-library.ts";

export function readKeyFile(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}

export function parseKey(text: string, origin: string): ParsedKey {
  const key = ssh2().utils.parseKey(text.trim());
  if (key instanceof Error) throw new InputError(`${origin} is not a usable SSH key: ${key.message}`);
  return key;
}

/** The keys that this host may present. Never empty. */
export function trustedKeys(host: SshLogin): ParsedKey[] {
  if (host.hostKey !== undefined) return [parseKey(host.hostKey, `The hostKey of ${host.address}`)];
  const address = host.address.toLowerCase();
  const name = host.port === 22 ? address : `[${address}]:${host.port}`;
  const entries = readKeyFile(host.knownHostsFile ?? "")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const revoked = new Set(entries.filter(([marker]) => marker === "@revoked").map((entry) => entry[3]));
  const keys = entries
    .filter(([names = "", , key]) => names.split(",").some((entry) => namesHost(entry, name)) && !revoked.has(key))
    .map(([, type, key]) => ssh2().utils.parseKey(`${type} ${key}`))
    .filter((key): key is ParsedKey => !(key instanceof Error));
  if (keys.length === 0) throw new InputError(`${host.knownHostsFile} has no usable key for ${name}.`);
  return keys;
}

function namesHost(entry: string, name: string): boolean {
  if (!entry.startsWith("|1|")) return entry.toLowerCase() === name;
  const [salt = "", hash] = entry.slice(3).split("|");
  return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
}
