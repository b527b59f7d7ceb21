import { InputError } from "../../config/input-error.ts";
import { type Evidence, hasContent } from "../../evidence/record.ts";
import { asManifest, type KubeObject } from "../../kubernetes/objects.ts";
import { teamRulesField } from "../../kubernetes/references.ts";
import { largestFile } from "./text.ts";

/** One object a line, so that the file can be searched before it is shared. */
export function listText(objects: KubeObject[]): string {
  const lines = objects.map((object) =>
    JSON.stringify({ ...asManifest(object), fingerprints: undefined, [teamRulesField]: undefined }),
  );
  if (lines.reduce((size, line) => size + Buffer.byteLength(line) + 2, 100) > largestFile) {
    throw new InputError("The cluster's objects are too large for one recording. Choose some with --namespace.");
  }
  return `{"apiVersion":"v1","kind":"List","items":[\n${lines.join(",\n")}\n]}\n`;
}

export function matrixText(records: Evidence[]): string {
  const result = records.filter(hasContent("series")).map(({ content: { name, labels, points } }) => ({
    metric: { __name__: name, ...labels },
    values: points.map(([at, value]) => [at / 1000, String(value)]),
  }));
  return JSON.stringify({ status: "success", data: { resultType: "matrix", result } });
}
