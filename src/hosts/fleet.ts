import pLimit from "p-limit";
import type { HostConfig } from "../config/hosts.ts";
import { type Host, openHost } from "./host.ts";
import { bounded, failed, type ReadResult } from "./read-result.ts";
import { localTransport } from "./transport/local.ts";
import { sshTransport } from "./transport/ssh.ts";
import type { Transport } from "./transport/transport.ts";

const MAX_READS = 50;
const HOSTS_AT_ONCE = 10;

export interface Fleet {
  readonly hosts: readonly HostConfig[];
  /** By its name or its Node's name. Aborting `signal` stops the programs started through the result. */
  find(name: string, signal?: AbortSignal): Host | undefined;
  close(): void;
}

export interface HostReadResult extends ReadResult {
  readonly host: string;
  readonly path?: string;
}

export function openTransport(config: HostConfig): Transport {
  return config.local ? localTransport : sshTransport(config);
}

/** Throws InputError for a key that cannot be used. Connects to nothing until the first read. */
export function openFleet(hosts: readonly HostConfig[]): Fleet {
  const members = hosts.map((config) => {
    const transport = openTransport(config);
    return { config, transport, view: openHost(config, transport) };
  });
  return {
    hosts,
    find(name, signal) {
      const named = members.find(({ config }) => config.name === name);
      return (named ?? members.find(({ config }) => config.node === name))?.view(signal);
    },
    close() {
      for (const { transport } of members) transport.close();
    },
  };
}

/** One bounded result for each host, in order. Never rejects: a host's trouble is that host's result. */
export function onHosts(
  fleet: Fleet,
  names: readonly string[],
  read: (host: Host) => Promise<ReadResult>,
  signal?: AbortSignal,
): Promise<HostReadResult[]> {
  return readEach(
    fleet,
    [...new Set(names)].map((host) => ({ host })),
    read,
    signal,
  );
}

/** As `onHosts`, with a result for each path on each host. */
export function onPaths(
  fleet: Fleet,
  names: readonly string[],
  paths: readonly string[],
  read: (host: Host, path: string) => Promise<ReadResult>,
  signal?: AbortSignal,
): Promise<HostReadResult[]> {
  const targets = [...new Set(names)].flatMap((host) => [...new Set(paths)].map((path) => ({ host, path })));
  return readEach(fleet, targets, (host, { path }) => read(host, path), signal);
}

function readEach<Target extends { host: string }>(
  fleet: Fleet,
  targets: readonly Target[],
  read: (host: Host, target: Target) => Promise<ReadResult>,
  signal?: AbortSignal,
): Promise<HostReadResult[]> {
  const attempt = async (target: Target, index: number): Promise<ReadResult> => {
    if (index >= MAX_READS) return failed(`Not read: one call takes at most ${MAX_READS} hosts or paths.`);
    const host = fleet.find(target.host, signal);
    if (host) return read(host, target);
    const listed = fleet.hosts.slice(0, MAX_READS).map(({ name }) => name);
    return failed(`No such host in ongrid.yaml. Listed: ${listed.join(", ") || "none"}.`);
  };
  const limit = pLimit(HOSTS_AT_ONCE);
  return Promise.all(
    targets.map(async (target, index) => {
      const result = await limit(attempt, target, index).catch((error: Error) => failed(error.message));
      return { ...target, ...(await bounded(result)) };
    }),
  );
}
