import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import { z } from "zod";
import { redactText, shorten } from "../../evidence/redact/text.ts";
import type { Source } from "../../graph/source.ts";
import { aside } from "../../incidents/aside.ts";
import type { Ruling } from "../../incidents/context-tasks.ts";
import type { FrozenContext } from "../../rca/context.ts";
import type { Hypothesis } from "../../rca/gate/gate.ts";
import type { Report } from "../../rca/report/report.ts";
import { formatSubject, type Subject, sameSubject } from "../../rca/subject.ts";
import type { Callable } from "../calls.ts";
import { checkCitations } from "../citations.ts";
import { type Budget, runLoop } from "../loop.ts";
import { INVESTIGATOR, personaNamed, systemPrompt } from "../persona.ts";
import { readRecords } from "../read-records.ts";
import { type AccessScope, describeScope } from "../scope.ts";
import type { Team } from "../team.ts";
import { openToolSession } from "../tool-session.ts";
import { openReader } from "../tools/cluster/reader.ts";
import { caseFile, gateCriteria, wholeRecord } from "./briefing.ts";
import { type Inquiry, openInquiry } from "./inquiry.ts";

const LONGEST_SENTENCE = 300;
const CANNOT_COLLECT = "This time you can collect nothing more.";

const refs = z.array(z.string().regex(/^E\d{1,6}$/)).max(20);
const name = z.string().regex(/^[A-Za-z0-9.-]{1,253}$/);
const claim = z.object({
  cause: z.string().regex(/^[a-z][a-z0-9.-]{0,59}$/),
  subject: z.object({ kind: name, namespace: name.nullable(), name }),
  summary: z.string().describe("The mechanism, in one sentence"),
  supporting: refs,
  contradicting: refs,
  missing: z.string().describe("What would settle it, or nothing"),
});
const output = z.object({ hypotheses: z.array(claim).max(5).describe("The likeliest first") });

type ModelClaim = z.infer<typeof claim>;

/** A hypothesis of the model's. `summary` and `missing` are its words; `status` and `reason` are code's. */
export interface Opinion {
  cause: string;
  subject: Subject;
  status: "confirmed" | "suspected" | "ruled out" | "refused" | "set aside";
  reason?: string;
  summary?: string;
  supporting: string[];
  contradicting: string[];
  missing?: string;
}

export interface SecondLook {
  opinions: Opinion[];
  /** Why the model gave none. Follows "because". */
  failure?: string;
  /** How many records it added to the context, if any. */
  collected?: number;
}

/** Where the investigator may collect more. */
export interface Reach {
  source: Source;
  scope: AccessScope;
}

function toolsWithin({ source, scope }: Reach, team: Team, inquiry: Inquiry, budget: Budget): Promise<Callable[]> {
  const { window } = inquiry.context();
  const reader = openReader({ source, allowed: scope.namespaces, window, onRead: inquiry.take });
  const { meter, deadline, signal } = budget;
  const session = openToolSession(team, { meter, deadline, signal, scope, ledger: inquiry.ledger, reader });
  return session.toolsOf(personaNamed(team.personas, INVESTIGATOR));
}

/** Has the model read a Frozen Context and add to it, and puts what it proposes through the gate. If it fails, the rules judge alone. */
export async function takeSecondLook(
  team: Team,
  first: FrozenContext,
  firstReport: Report,
  budget: Budget,
  reach?: Reach,
): Promise<{ report: Report; look: SecondLook; context: FrozenContext }> {
  const persona = personaNamed(team.personas, INVESTIGATOR);
  const inquiry = openInquiry(first);
  const reader = readRecords(async (ref) => {
    const record = inquiry.context().records.find((one) => one.ref === ref);
    return record && wholeRecord(record);
  });
  // Kept from the last answer that could be read, so that a failed repair does not lose its sound hypotheses.
  let claims: ModelClaim[] | undefined;

  async function objections(answer: string): Promise<string[]> {
    const parsed = parseOutput(answer);
    if (typeof parsed === "string") return [parsed];
    claims = parsed;
    if (parsed.length === 0) return [];
    const known = refsIn(inquiry.context());
    const rulings = await aside("rulings", inquiry.context(), [parsed.map(hypothesisOf)]);
    return parsed.flatMap((one, index) => {
      const ruling = rulings[index];
      const invented = one.contradicting.filter((ref) => !known.has(ref)).map((ref) => `${ref} does not exist`);
      const reasons = [...(ruling?.status === "refused" ? ruling.reasons : []), ...invented];
      return reasons.length > 0
        ? `${one.cause} of ${formatSubject(hypothesisOf(one).subject)}: ${reasons.join("; ")}. Leave those numbers out, and say in the summary what they add`
        : [];
    });
  }

  const ending = await runLoop(
    team,
    {
      persona,
      system: systemPrompt(
        persona,
        gateCriteria(),
        reach ? describeScope(team.clients.fleet, reach.scope) : CANNOT_COLLECT,
      ),
      messages: [{ role: "user", content: await caseFile(first, firstReport) }],
      tools: [
        ...(persona.tools.includes(reader.name) ? [reader] : []),
        ...(reach ? await toolsWithin(reach, team, inquiry, budget) : []),
      ],
      format: { type: "json_schema", schema: zodOutputFormat(output).schema },
      objections,
    },
    budget,
  );
  const context = inquiry.context();
  const byRules = context === first ? firstReport : await aside("report", context, []);
  const collected = context.records.length - first.records.length || undefined;
  if (!claims) {
    const failure = "failure" in ending ? ending.failure : "its answer was malformed";
    return { report: byRules, look: { opinions: [], failure, collected }, context };
  }

  if (claims.length === 0) return { report: byRules, look: { opinions: [], collected }, context };

  const hypotheses = claims.map(hypothesisOf);
  const judged = await aside("report", context, [hypotheses]);
  const rulings = await aside("rulings", context, [hypotheses]);
  const opinions = claims.flatMap((one, index) => {
    const ruling = rulings[index];
    return ruling ? opinionOf(one, ruling, judged, refsIn(context)) : [];
  });
  return { report: revised(byRules, judged), look: { opinions, collected }, context };
}

function refsIn({ records }: FrozenContext): Set<string> {
  return new Set(records.map(({ ref }) => ref));
}

/** A log line can plant a suspicion, so the model's words never become the headline, nor unsettle a healthy verdict. */
function revised(byRules: Report, judged: Report): Report {
  const [first] = judged.findings;
  if (first?.proposedBy !== "model" || judged.verdict === "confirmed") return judged;
  return byRules.verdict === "inconclusive" ? { ...judged, headline: byRules.headline } : byRules;
}

/** The claims, or what is wrong with the text. */
function parseOutput(text: string): ModelClaim[] | string {
  try {
    return output.parse(JSON.parse(text)).hypotheses;
  } catch (error) {
    return error instanceof z.ZodError ? shorten(z.prettifyError(error), 2000) : "it is not valid JSON";
  }
}

function hypothesisOf({ cause, subject: { kind, namespace, name }, supporting, summary }: ModelClaim): Hypothesis {
  const subject = namespace ? { kind, namespace, name } : { kind, name };
  // Its citations are `supporting`: one in its prose would reach the report unchecked.
  return {
    cause,
    subject,
    citations: supporting,
    summary: sentence(summary.replace(/ ?\[E\d[E\d, ]*\]/g, ""), new Set()),
  };
}

function opinionOf(
  one: ModelClaim,
  { status, hypothesis, reasons }: Ruling,
  report: Report,
  known: Set<string>,
): Opinion {
  const { cause, subject } = hypothesis;
  const reason = reasons.join("; ");
  if (status === "refused") return { cause, subject, status, reason, supporting: [], contradicting: [] };
  const said = {
    cause,
    subject,
    summary: sentence(one.summary, known),
    supporting: one.supporting,
    contradicting: one.contradicting.filter((ref) => known.has(ref)),
    missing: sentence(one.missing, known),
  };
  if (status === "ruled-out") return { ...said, status: "ruled out", reason };
  const finding = report.findings.find((found) => found.cause === cause && sameSubject(found.subject, subject));
  if (!finding) return { ...said, status: "set aside", reason: "it explains no symptom that is left" };
  // The rules may have proven it from other records than the model's.
  return { ...said, status: finding.status };
}

/** It is shown between double quotes, so it holds none that could end them. */
function sentence(text: string, known: Set<string>): string {
  const line = redactText(text)
    .replace(/\s+/g, " ")
    .replace(/["“”„＂]/g, "'");
  return checkCitations(shorten(line.trim(), LONGEST_SENTENCE), known).text;
}
