import { type Collected, completed, failed, isAbout, tracesRead, unavailable } from "../../evidence/coverage.ts";
import { groupBy } from "../../evidence/group-by.ts";
import type { Origin, Window } from "../../evidence/record.ts";
import { isWorkload } from "../../kubernetes/workloads.ts";
import { parseOtlp } from "../traces/otlp.ts";
import { placed, recordSpans } from "../traces/records.ts";
import { boundedSample, namespaceOf, type Span } from "../traces/span.ts";
import { parseJson } from "./documents.ts";
import { absent, type Recording } from "./recording.ts";

/** One document, or one a line, as the Collector's file exporter writes them. */
function spansIn(text: string): Span[] {
  return text.split(/(?<=\})\r?\n(?=\{"resourceSpans")/).flatMap((document) => parseOtlp(parseJson(document)));
}

/** The namespace of the recording's workload or Service of this name, if only one has it. */
function namespaceFinder({ latest }: Recording): (name: string) => string | undefined {
  const objects = latest.objects.filter((object) => isWorkload(object) || object.kind === "Service");
  const byName = groupBy(objects, ({ metadata }) => metadata.name);
  return (name) => {
    const [only, ...others] = new Set(byName.get(name)?.map(({ metadata }) => metadata.namespace));
    return others.length === 0 ? only : undefined;
  };
}

export async function collectTraces(
  recording: Recording,
  origin: Origin,
  namespaces: string[],
  window: Window,
): Promise<Collected> {
  const read = tracesRead();
  const noted = recording.gaps.some(isAbout("traces"));
  try {
    const text = await recording.folder?.read("traces.json");
    if (text === undefined) return { records: [], coverage: noted ? [] : [unavailable(read, absent)] };
    const spans = placed(boundedSample(spansIn(text)), namespaceFinder(recording));
    if (spans.length > 0 && !spans.some(namespaceOf)) throw new Error("no span names a namespace or a known workload");
    const records = await recordSpans(origin, spans, namespaces, window);
    return { records, coverage: [completed(read, records)] };
  } catch (cause) {
    return { records: [], coverage: [failed({ ...read, what: "traces.json" }, cause)] };
  }
}
