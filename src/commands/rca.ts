import { writeFile } from "node:fs/promises";
import { parseDuration } from "../config/duration.ts";
import { InputError } from "../config/input-error.ts";
import { rememberingViews } from "../graph/source.ts";
import { analyse } from "../rca/analyse.ts";
import { catalogue } from "../rca/causes/catalogue.ts";
import { contextFor } from "../rca/collect/investigate.ts";
import { serialiseContext } from "../rca/context-file.ts";
import { openSource, type SourceOptions } from "./open-source.ts";
import { optimiseLater } from "./optimise-later.ts";
import { printReport } from "./print-report.ts";

interface Options extends SourceOptions {
  namespace?: string[];
  since: string;
  json?: boolean;
  model?: boolean;
  save?: string;
}

const deadlineMs = 5 * 60_000;

export async function run(target: string | undefined, options: Options): Promise<void> {
  const question = { target, namespaces: options.namespace, sinceMs: parseDuration(options.since) };
  const source = rememberingViews(await openSource(options));
  optimiseLater();
  const onProgress = options.from === undefined ? (step: string): void => console.error(`${step}…`) : undefined;
  let context = await contextFor(source, question, { signal: AbortSignal.timeout(deadlineMs), onProgress });
  const report = analyse(context, catalogue);
  const reach = { source, scope: { cluster: options.context, namespaces: options.namespace } };
  if (options.model)
    context = await (await import("./second-look.ts")).printWithModel(context, report, reach, options.json);
  else printReport(report, options.json);
  if (options.save === undefined) return;
  await writeFile(options.save, serialiseContext(context), { flag: "wx", mode: 0o600 }).catch((error) => {
    throw new InputError(
      `Cannot write ${options.save}: ${error.code === "EEXIST" ? "it exists already" : error.message}`,
    );
  });
}
