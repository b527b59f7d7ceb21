import { randomBytes } from "node:crypto";
import { giveWay } from "../turns.ts";
import { throughEncodings } from "./encodings.ts";
import { keyedHash } from "./fingerprints.ts";
import { findPersonal } from "./personal.ts";
import { findByPosition } from "./positions.ts";
import { findSettings } from "./settings.ts";
import { findShapes, privateKey } from "./shapes.ts";
import { type Finder, mask, type TextRange } from "./span.ts";

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it removes
const terminalControls = /\x1b\[[0-9;?]{0,40}[ -/]?[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
/** Colours as JSON, a shell and rsyslog write them out. One between a name and its value would hide the pair. */
const writtenColours = /(?:\\{1,4}(?:u001[bB]|x1[bB]|033)|#033)\[[0-9;]{0,40}m/g;

/** A key spans lines, so this runs on a whole log before it is split. */
export function redactPrivateKeys(text: string): string {
  return text.replace(privateKey, mask);
}

export function withoutControls(text: string): string {
  return text.replace(terminalControls, "").replace(writtenColours, "");
}

const findPlain: Finder = (text) => [
  ...findSettings(text),
  ...findShapes(text),
  ...findByPosition(text),
  ...findPersonal(text),
];

/** Where a text holds credentials or personal data. The spans may overlap. */
export const findSensitive = throughEncodings(findPlain);

/** In order, with no overlap. Personal data gives way to a credential: `password@db.example.com` is no address. */
function disjoint(spans: TextRange[]): TextRange[] {
  const merged: TextRange[] = [];
  for (const span of spans.filter(({ from, to }) => to > from).sort((a, b) => a.from - b.from || b.to - a.to)) {
    const last = merged.at(-1);
    if (!last || span.from >= last.to) merged.push({ ...span });
    else if (last.personal && !span.personal) merged[merged.length - 1] = { from: last.from, to: span.to };
    else if (!span.personal) last.to = Math.max(last.to, span.to);
  }
  return merged;
}

/** Keeps the number of lines. Equal personal values get equal tags under one key. */
export function masked(text: string, spans: TextRange[], hashKey: string): string {
  if (spans.length === 0) return text;
  let result = "";
  let done = 0;
  for (const { from, to, personal } of disjoint(spans)) {
    const tag = personal ? `[${personal.kind} ${keyedHash(personal.value, hashKey).slice(0, 8)}]` : mask;
    result += text.slice(done, from) + tag + text.slice(from, to).replace(/[^\n]+/g, "");
    done = to;
  }
  return result + text.slice(done);
}

/** As `redactText`, under a cluster's key, and also masking what `findKnown` finds. */
export function redactor(hashKey: string, findKnown?: Finder): (text: string) => string {
  const find = findKnown ? throughEncodings((text) => [...findPlain(text), ...findKnown(text)]) : findSensitive;
  return (text) => {
    const plain = withoutControls(text);
    return masked(plain, find(plain), hashKey);
  };
}

const processKey = randomBytes(32).toString("hex");
const pieceLength = 2 ** 17;
/** So much of the text before a piece is searched with it, since a secret can span lines: twice the longest private key. */
const overlap = 2 ** 15;

/** Masks credentials and personal data, and drops control characters. Call it before cutting text: a cut can hide a secret's name. */
export const redactText = redactor(processKey);

/** As `redactText`, for megabytes. A piece ends before a line that is not indented, so that no block is parted. */
export async function redactInTurns(text: string): Promise<string> {
  await giveWay();
  const plain = withoutControls(text);
  await giveWay();
  const spans: TextRange[][] = [];
  const outdent = /\n(?=\S)/g;
  for (let [start, done] = [0, 0]; done < plain.length; await giveWay()) {
    outdent.lastIndex = done + pieceLength;
    done = outdent.test(plain) ? outdent.lastIndex : plain.length;
    const found = findSensitive(plain.slice(start, done)).map((one) => ({
      ...one,
      from: start + one.from,
      to: start + one.to,
    }));
    spans.push(found);
    // A secret that is still going on is searched again from its beginning.
    const lastLine = plain.lastIndexOf("\n", done - 2);
    const isOpen = found.some(({ from, to }) => to > lastLine && from < done - overlap / 2);
    if (!isOpen) start = plain.lastIndexOf("\n", done - overlap) + 1;
  }
  return masked(plain, spans.flat(), processKey);
}

/** Cuts to `limit` UTF-16 units without splitting a character. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
