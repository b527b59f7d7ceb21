import { mapInTurns } from "../../evidence/turns.ts";
import { aside } from "../../incidents/aside.ts";
import type { FrozenContext } from "../../rca/context.ts";
import { contextChunks } from "../../rca/context-file.ts";
import type { Report } from "../../rca/report/report.ts";
import type { Attachment } from "../blocks.ts";

export async function recordFiles(report: Report, context: FrozenContext): Promise<Attachment[]> {
  return [
    {
      name: "evidence.txt",
      title: "The whole report, and every record that it cites",
      content: await aside("evidence", context, [report]),
    },
    {
      name: `context-${context.hash.slice(0, 12)}.json`,
      title: "The Frozen Context, for ongrid replay",
      content: await mapInTurns(contextChunks(context), (chunk) => Buffer.from(chunk)),
    },
  ];
}

export async function pictureFiles(report: Report, context: FrozenContext, timeZone: string): Promise<Attachment[]> {
  const { toPng } = await import("../../rca/report/pictures/png.ts");
  const drawings = await aside("drawings", context, [report, timeZone]);
  return Promise.all(
    drawings.map(async ({ filename, svg, ...words }) => ({ ...words, name: filename, content: await toPng(svg) })),
  );
}
