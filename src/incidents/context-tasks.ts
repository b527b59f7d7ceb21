import { analyse, judgeHypotheses } from "../rca/analyse.ts";
import { catalogue } from "../rca/causes/catalogue.ts";
import type { FrozenContext } from "../rca/context.ts";
import type { Hypothesis, Judgement } from "../rca/gate/gate.ts";
import type { Drawing } from "../rca/report/pictures/pictures.ts";
import type { Report } from "../rca/report/report.ts";
import { reportText } from "../rca/report/text.ts";
import { citedRecordsText } from "../rca/report/whole-records.ts";
import { baselineIn } from "./baseline.ts";
import { type Correction, exportCase } from "./exported-case.ts";

/** What the gate said of a hypothesis, with its reasons for a refusal or the check that ruled it out. */
export interface Ruling extends Pick<Judgement, "status" | "hypothesis"> {
  reasons: string[];
}

function rulingOf(judgement: Judgement): Ruling {
  const { status, hypothesis } = judgement;
  const reasons = status === "refused" ? judgement.reasons : status === "ruled-out" ? [judgement.refuter.check] : [];
  return { status, hypothesis, reasons };
}

/** The work that grows with a context. Each takes and gives JSON, so that another thread can do it: see `aside`. */
export const contextTasks = {
  report: (context: FrozenContext, hypotheses?: Hypothesis[]): Report => analyse(context, catalogue, hypotheses),
  rulings: (context: FrozenContext, hypotheses: Hypothesis[]): Ruling[] =>
    judgeHypotheses(context, catalogue, hypotheses).map(rulingOf),
  baseline: baselineIn,
  evidence: async (context: FrozenContext, report: Report): Promise<string> =>
    `${reportText(report, Number.POSITIVE_INFINITY)}\n\n${await citedRecordsText(report, context)}`,
  drawings: async (context: FrozenContext, report: Report, timeZone: string): Promise<Drawing[]> =>
    (await import("../rca/report/pictures/pictures.ts")).drawingsOf(report, context, timeZone),
  caseZip(context: FrozenContext, report: Report, correction: Correction): { name: string; base64: string } {
    const { name, zip } = exportCase(context, report, correction);
    return { name, base64: zip.toString("base64") };
  },
};

export type TaskName = keyof typeof contextTasks;

export async function runTask(name: TaskName, context: FrozenContext, args: unknown[]): Promise<unknown> {
  return (contextTasks[name] as (context: FrozenContext, ...args: unknown[]) => unknown)(context, ...args);
}
