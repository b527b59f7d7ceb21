import { redactInTurns } from "../evidence/redact/text.ts";
import { threadOf } from "../evidence/thread.ts";
import { expand, filesBelow, readFile, screen } from "./files.ts";
import type { Filtering } from "./filters/filter-thread.ts";
import type { Host } from "./host.ts";
import { decide } from "./policy/decide.ts";
import type { Files, Program } from "./policy/program.ts";
import { bounded, combine, failed, linesOf, type ReadResult, readResultOf, reword } from "./read-result.ts";

const MAX_FILES = 40;
const MAX_PATHS = 500;
const FILTER_MS = 3_000;
/** A pattern can backtrack without end, and only a thread can be stopped in one. */
const onThread = threadOf("filter");

type Filtered = (result: ReadResult) => Promise<ReadResult>;

/** host_bash: runs what the policy makes of `command`, or fails with the policy's reason. */
export async function runCommand(host: Host, command: string): Promise<ReadResult> {
  const { logDirectories } = host.config;
  const decision = decide(command, logDirectories);
  if (!decision.allowed) return failed(`Refused: ${decision.reason}`);
  const { source, filters } = decision;
  const own: Filtered = async (result) =>
    source.filters?.length ? filtered(host, result, { command, logDirectories, of: "source" }) : result;
  const output = source.files ? await readFiles(host, source, source.files, own) : await runProgram(host, source, own);
  const piped = filters.length > 0 ? await filtered(host, output, { command, logDirectories, of: "pipes" }) : output;
  const result = await bounded(piped, source.keep);
  return source.caveat ? { ...result, notes: [...result.notes, source.caveat] } : result;
}

async function runProgram(host: Host, source: Program, own: Filtered): Promise<ReadResult> {
  const { argv, paths, keep, seconds, answers } = source;
  if (!paths) return own(readResultOf(await host.run(argv, { keep, seconds }), answers));
  const matched = await expand(host, paths.patterns);
  if (matched.length > MAX_PATHS) return failed(`That matches over ${MAX_PATHS} paths. Name their folder instead.`);
  const { allowed, refusals } = await screen(host, matched, paths.use);
  const skipped = refusals.slice(0, 5).map(failed);
  if (allowed.length === 0) return combine(skipped);
  return combine([
    await runProgram(host, { ...source, argv: argv.toSpliced(paths.at, 0, ...allowed), paths: undefined }, own),
    ...skipped,
  ]);
}

async function readFiles(host: Host, source: Program, files: Files, own: Filtered): Promise<ReadResult> {
  const named = await expand(host, files.patterns);
  const paths = files.below ? await filesBelow(host, named, files.below) : named;
  if (paths.length === 0) return failed("There is no such file there, compressed ones aside.");
  const label = paths.length > 1 || files.below || files.label === "name" ? files.label : "none";
  const read = async (path: string): Promise<ReadResult> => {
    const result = await own(await readFile(host, path, source));
    if (label === "none") return result;
    // A name before a line could part a secret from the name on the line above.
    const lines = linesOf(await redactInTurns(result.text));
    const labelled: Record<typeof label, () => string[]> = {
      header: () => [`==> ${path} <==`, ...lines],
      prefix: () => lines.map((line) => `${path}:${line}`),
      name: () => (lines.length > 0 ? [path] : []),
    };
    return reword(result, () => labelled[label]().join("\n"));
  };
  const parts = await Promise.all(paths.slice(0, MAX_FILES).map(read));
  if (paths.length > MAX_FILES) parts.push(failed(`Only the first ${MAX_FILES} of ${paths.length} files were read.`));
  return combine(parts);
}

/** Redacts first, since a filter such as cut can part a secret from the name that gives it away. */
async function filtered({ signal }: Host, result: ReadResult, filtering: Omit<Filtering, "text">): Promise<ReadResult> {
  if (result.status === "failed") return result;
  const message: Filtering = { ...filtering, text: await redactInTurns(result.text) };
  const text = await onThread({ message: () => message, withinMs: FILTER_MS, signal });
  if (text === undefined) return failed("The filters took too long. Use a simpler pattern, or grep -F.");
  return reword(result, () => text);
}
