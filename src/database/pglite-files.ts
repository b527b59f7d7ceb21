import fs from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { createGunzip } from "node:zlib";
import { PGlite } from "@electric-sql/pglite";
import pLimit from "p-limit";
import { extract } from "tar-stream";

const START_PARAMETERS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
  // A prepared statement keeps its plan, and one that was made for a table still small would scan it whole.
  ...["wal_sync_method=fsync", "shared_buffers=12MB", "enable_seqscan=off"].flatMap((set) => ["-c", set]),
];
/** Made by the build, since `initdb` takes 700 MB. */
const EMPTY = fileURLToPath(new URL("../../dist/empty-database.tar.gz", import.meta.url));

/** PGlite on a folder, which is made if there is none, with commits that reach the disk. */
export async function openPglite(data: string): Promise<PGlite> {
  if (!fs.existsSync(data)) await initialise(data);
  const pglite = await PGlite.create(data, { startParams: START_PARAMETERS });
  passSyncsToDisk(pglite);
  exitOnFailedWrite(pglite);
  return pglite;
}

/** Built aside and then renamed, so that a first start that is killed leaves no half of a database. */
async function initialise(data: string): Promise<void> {
  const draft = `${data}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  await unpack(draft);
  const fewAtOnce = pLimit(16);
  const entries = await readdir(draft, { recursive: true });
  await Promise.all(entries.map((entry) => fewAtOnce(sync, join(draft, entry))));
  await rename(draft, data);
  await sync(dirname(data));
}

async function unpack(folder: string): Promise<void> {
  const entries = extract();
  const reading = pipeline(fs.createReadStream(EMPTY), createGunzip(), entries);
  for await (const entry of entries) {
    const path = join(folder, entry.header.name);
    const isFolder = entry.header.type === "directory";
    await mkdir(isFolder ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (isFolder) entry.resume();
    else await writeFile(path, entry as AsyncIterable<Buffer>, { mode: 0o600 });
  }
  await reading;
}

async function sync(path: string): Promise<void> {
  const handle = await open(path, "r");
  await handle.sync().finally(() => handle.close());
}

interface NodeFileSystem {
  stream_ops: { fsync?: (stream: { nfd?: number }) => number; write(...args: unknown[]): number };
}

/** PGlite's file system answers `fsync` without doing it, even with the setting on. */
function passSyncsToDisk(pglite: PGlite): void {
  const { NODEFS } = pglite.Module as unknown as { NODEFS: NodeFileSystem };
  NODEFS.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) fs.fsyncSync(nfd);
    return 0;
  };
}

/**
 * Something else can fill the disk in the middle of a transaction. A server would abort and be started again, where
 * PGlite spins for good. What was committed is on disk.
 */
function exitOnFailedWrite(pglite: PGlite): void {
  const { stream_ops: files } = (pglite.Module as unknown as { NODEFS: NodeFileSystem }).NODEFS;
  const { write } = files;
  files.write = (...args) => {
    try {
      return write(...args);
    } catch {
      return process.exit(1);
    }
  };
}
