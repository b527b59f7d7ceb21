import { runInNewContext } from "node:vm";
import { redactInTurns } from "../evidence/redact/text.ts";
import { expand, filesBelow, readFile, screen } from "./files.ts";
import type { Host } from "./host.ts";
import { decide } from "./policy/decide.ts";
import type { Files, Filter, Program } from "./policy/program.ts";
import { bounded, combine, failed, linesOf, type ReadResult, readResultOf, reword } from "./read-result.ts";

const MAX_FILES = 40;
const MAX_PATHS = 500;
const FILTER_MS = 2_000;

/** host_bash: runs what the policy makes of `command`, or fails with the policy's reason. */
export async function runCommand(host: Host, command: string): Promise<ReadResult> {
  const decision = decide(command, host.config.logDirectories);
  if (!decision.allowed) return failed(`Refused: ${decision.reason}`);
  const { source, filters } = decision;
  const output = source.files ? await readFiles(host, source, source.files) : await runProgram(host, source);
  const result = await bounded(await filtered(output, filters), source.keep);
  return source.caveat ? { ...result, notes: [...result.notes, source.caveat] } : result;
}

async function runProgram(host: Host, source: Program): Promise<ReadResult> {
  const { argv, paths, keep, seconds, answers, filters = [] } = source;
  if (!paths) return filtered(readResultOf(await host.run(argv, { keep, seconds }), answers), filters);
  const matched = await expand(host, paths.patterns);
  if (matched.length > MAX_PATHS) return failed(`That matches over ${MAX_PATHS} paths. Name their folder instead.`);
  const { allowed, refusals } = await screen(host, matched, paths.use);
  const skipped = refusals.slice(0, 5).map(failed);
  if (allowed.length === 0) return combine(skipped);
  return combine([
    await runProgram(host, { ...source, argv: argv.toSpliced(paths.at, 0, ...allowed), paths: undefined }),
    ...skipped,
  ]);
}

async function readFiles(host: Host, source: Program, files: Files): Promise<ReadResult> {
  const named = await expand(host, files.patterns);
  const paths = files.below ? await filesBelow(host, named, files.below) : named;
  if (paths.length === 0) return failed("There is no such file there, compressed ones aside.");
  const label = paths.length > 1 || files.below || files.label === "name" ? files.label : "none";
  const read = async (path: string): Promise<ReadResult> => {
    const labels: Record<Files["label"], Filter[]> = {
      none: [],
      header: [(lines) => [`==> ${path} <==`, ...lines]],
      prefix: [(lines) => lines.map((line) => `${path}:${line}`)],
      name: [(lines) => (lines.length > 0 ? [path] : [])],
    };
    return filtered(await readFile(host, path, source), [...(source.filters ?? []), ...labels[label]]);
  };
  const parts = await Promise.all(paths.slice(0, MAX_FILES).map(read));
  if (paths.length > MAX_FILES) parts.push(failed(`Only the first ${MAX_FILES} of ${paths.length} files were read.`));
  return combine(parts);
}

/** Redacts first, since a filter such as cut can part a secret from the name that gives it away. */
async function filtered(result: ReadResult, filters: readonly Filter[]): Promise<ReadResult> {
  if (filters.length === 0) return result;
  const lines: readonly string[] = linesOf(await redactInTurns(result.text));
  const run = (): ReadResult => reword(result, () => filters.reduce((kept, filter) => filter(kept), lines).join("\n"));
  try {
    // Only this can interrupt a pattern that backtracks without end.
    return runInNewContext("run()", { run }, { timeout: FILTER_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return failed("The filters took too long. Use a simpler pattern, or grep -F.");
  }
}
