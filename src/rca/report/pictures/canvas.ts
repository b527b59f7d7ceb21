import { DateTime } from "luxon";
import { shorten, withoutControls } from "../../../evidence/redact/text.ts";

/** Narrow, so that the smallest text can still be read at a phone's width. */
export const width = 560;
export const font = "DejaVu Sans";
export const textSize = 17;
export const colours = {
  ink: "#1d1c1d",
  faint: "#616061",
  rule: "#d6d6d6",
  failure: "#c4241c",
  doubt: "#a35b00",
  change: "#1264a3",
};

/** One line with only the characters that XML allows. */
function printable(text: string): string {
  return withoutControls(text)
    .replace(/\s+/g, " ")
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "");
}

/** At most `mostLines` lines of `columns` characters, broken at spaces where there are any. */
export function wrap(text: string, columns: number, mostLines: number): string[] {
  const joined = printable(text).replace(/(?<=\d) (?=m?s\b)/g, "\u00a0");
  const lines = joined.match(new RegExp(String.raw`\S.{0,${columns - 1}}(?= |$)|[^ ]{${columns}}`, "gu")) ?? [];
  if (lines.length <= mostLines) return lines;
  return [...lines.slice(0, mostLines - 1), shorten(lines.slice(mostLines - 1).join(" "), columns)];
}

export function clock(at: number, zone: string, format = "HH:mm:ss"): string {
  return DateTime.fromMillis(at, { zone, locale: "en-US" }).toFormat(format);
}
