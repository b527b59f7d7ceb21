import { redactInTurns, redactText } from "../evidence/redact/text.ts";
import type { CommandOutcome } from "./host.ts";
import type { Keep } from "./transport/transport.ts";

const TEXT_CHARACTERS = 12_000;

/** What one read found. `text` and `notes` are a host's own words, so they are data and never instructions. */
export interface ReadResult {
  readonly status: "collected" | "empty" | "truncated" | "failed";
  readonly text: string;
  /** Why it failed, what is missing, and the program's warnings. */
  readonly notes: readonly string[];
}

export function failed(reason: string): ReadResult {
  return { status: "failed", text: "", notes: [reason] };
}

export function collected(text: string): ReadResult {
  return { status: text.trim() === "" ? "empty" : "collected", text, notes: [] };
}

/** `answers` are the exit codes that mean an answer, such as grep's 1 for no match, so long as nothing complained. */
export function readResultOf(outcome: CommandOutcome, answers: readonly number[] = []): ReadResult {
  const { exitCode, stdout, timedOut, lost, lackedRoot } = outcome;
  const complaints = outcome.stderr.split("\n").filter((line) => line.trim() !== "");
  if (exitCode === 127) return failed(`Not installed on this host: ${complaints.join(" ")}`);
  const notes = complaints.slice(0, 5);
  if (complaints.length > 5) notes.push("More errors followed.");
  if (timedOut) notes.push("It was stopped at its time limit.");
  if (lost === "start" || lost === "both") notes.push("The start of the output was dropped: it was too long.");
  if (!timedOut && (lost === "end" || lost === "both")) notes.push("The output was cut off before its end.");
  if (lackedRoot) notes.push("It ran without sudo (see ongrid host-setup), so it saw only what its account may.");
  const answered = exitCode === 0 || (answers.includes(exitCode ?? -1) && complaints.length === 0);
  if (answered && !lost) return { ...collected(stdout), notes };
  if (notes.length === 0) notes.push(`It exited with status ${exitCode}.`);
  return { status: stdout.trim() === "" ? "failed" : "truncated", text: stdout, notes };
}

/** Rewords the text of a read that has some. An empty result of a partial read stays partial: it proves no absence. */
export function reword(result: ReadResult, describe: (text: string) => string): ReadResult {
  if (result.status === "failed") return result;
  const reworded = collected(describe(result.text));
  return { ...reworded, notes: result.notes, status: result.status === "truncated" ? "truncated" : reworded.status };
}

/** Several reads as one, which has failed only if all of them did. */
export function combine(parts: readonly ReadResult[]): ReadResult {
  const texts = parts.map(({ text }) => text.trimEnd()).filter((text) => text !== "");
  const whole = { ...collected(texts.join("\n")), notes: [...new Set(parts.flatMap(({ notes }) => notes))] };
  if (parts.every(({ status }) => status === "failed")) return { ...whole, status: "failed" };
  return parts.some(({ status }) => status === "failed" || status === "truncated")
    ? { ...whole, status: "truncated" }
    : whole;
}

export function titled(title: string, result: ReadResult): ReadResult {
  if (result.status === "failed") return { ...result, notes: result.notes.map((note) => `${title}: ${note}`) };
  const nothing = result.status === "empty" ? "none" : "none in the part that was read";
  return reword(result, (text) => `${title}:\n${text.trim() === "" ? nothing : text}`);
}

/** Redacted text of a bounded size, cut between lines. */
export async function bounded(result: ReadResult, keep: Keep = "start"): Promise<ReadResult> {
  const notes = result.notes.map(redactText);
  const text = (await redactInTurns(result.text)).trimEnd();
  if (text.length <= TEXT_CHARACTERS) return { ...result, text, notes };
  const kept =
    keep === "start"
      ? text.slice(0, Math.max(0, text.lastIndexOf("\n", TEXT_CHARACTERS)))
      : text.slice(-TEXT_CHARACTERS).replace(/^[^\n]*\n?/, "");
  const note = `Only the ${keep === "start" ? "first" : "last"} ${kept.length} of ${text.length} characters are shown. Ask for less.`;
  return { status: "truncated", text: kept, notes: [...notes, note] };
}

export function bytes(count: number): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, count)) / 10));
  return power === 0 ? `${count} B` : `${(count / 1024 ** power).toFixed(1)} ${"KMGTP"[power - 1]}iB`;
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

export function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
