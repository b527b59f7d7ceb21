import { hash } from "node:crypto";
import { zipSync } from "fflate";
import type { FrozenContext } from "../rca/context.ts";
import { serialiseContext } from "../rca/context-file.ts";
import type { Report } from "../rca/report/report.ts";
import { targetText } from "../rca/subject.ts";
import { recordingFiles } from "./recording-files.ts";

/** `cause` is the id of one, or this. */
export const NOTHING_WAS_WRONG = "none";

export interface Correction {
  cause?: string;
  /** The name of what was at fault. */
  subject?: string;
  note?: string;
}

/** No finding has it, so until someone names the real cause every answer to the case counts as wrong. */
const UNKNOWN = "unknown";

/** A case set of one: a recording of what the report was made from, labelled as the person corrected it. */
export function exportCase(
  context: FrozenContext,
  report: Report,
  { cause = UNKNOWN, subject, note }: Correction,
): { name: string; zip: Buffer } {
  const id = `c-${context.hash.slice(0, 8)}`;
  const fault = {
    causes: [cause],
    subject: subject ?? (report.findings[0]?.subject ?? context.scope.target)?.name ?? UNKNOWN,
  };
  const since = `${Math.ceil((context.window.to - context.window.from) / 1000)}s`;
  const target = context.scope.target && targetText(context.scope.target);
  const label = { expect: cause === NOTHING_WAS_WRONG ? [] : [fault], target, since, note, reported: report.headline };
  const labels = `${JSON.stringify({ [id]: label }, undefined, 2)}\n`;
  const name = `case-${hash("sha256", labels).slice(0, 8)}`;
  const files = [...recordingFiles(context), ["context.json", serialiseContext(context)] as const];
  const entries = files.map(([path, text]) => [`${name}/${id}/${path}`, Buffer.from(text)]);
  const zip = Buffer.from(zipSync({ [`${name}/labels.json`]: Buffer.from(labels), ...Object.fromEntries(entries) }));
  return { name, zip };
}
