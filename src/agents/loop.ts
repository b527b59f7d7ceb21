import type Anthropic from "@anthropic-ai/sdk";
import { allowance, type Meter, tokensOf } from "./budget.ts";
import { answerCalls, type Callable, definitionOf } from "./calls.ts";
import { ModelFailure } from "./model.ts";
import type { Persona } from "./persona.ts";
import type { Team } from "./team.ts";

/** The end of a persona's time is kept for writing its answer: a quarter of it, and at most this. */
const WRAP_UP_MS = 40_000;

/** What one persona may spend. */
export interface Budget {
  meter: Meter;
  /** Milliseconds since the epoch. */
  deadline: number;
  /** Cancellation or shutdown: the loop rejects with its reason. */
  signal: AbortSignal;
}

export interface Brief {
  persona: Persona;
  system: string;
  messages: Anthropic.MessageParam[];
  tools: Callable[];
  format?: Anthropic.JSONOutputFormat;
  /** What is wrong with an answer, for the one repair turn. The last answer is returned whatever this says. */
  objections?(answer: string): string[] | Promise<string[]>;
  /** Is given the reply that is being written, unchecked, and "" when that turns out to be no answer. */
  onText?(soFar: string): void;
}

/** `caveat` says why an answer may be incomplete, and `failure` why there is none. Both follow "because". */
export type LoopResult = { text: string; caveat?: string } | { failure: string };

/** The one tool loop. Messages are only ever appended: the provider binds thinking and its cache to what came before. */
export async function runLoop(team: Team, brief: Brief, budget: Budget): Promise<LoopResult> {
  const expiry = AbortSignal.timeout(Math.max(0, budget.deadline - Date.now()));
  try {
    return await converse(team, brief, { ...budget, signal: AbortSignal.any([budget.signal, expiry]) });
  } catch (error) {
    budget.signal.throwIfAborted();
    if (expiry.aborted) return { failure: "its time ran out (model.timeout)" };
    if (error instanceof ModelFailure) return { failure: error.message };
    throw error;
  }
}

async function converse(
  { model, limits }: Team,
  brief: Brief,
  { meter, deadline, signal }: Budget,
): Promise<LoopResult> {
  const { persona, system, tools, format, onText } = brief;
  const messages = [...brief.messages];
  const toolsEndAt = deadline - Math.min(WRAP_UP_MS, Math.round((deadline - Date.now()) / 4));
  const answerByTurn = persona.maxTurns - (brief.objections ? 1 : 0);
  const outOfTurns = `it reached its limit of ${persona.maxTurns} turns`;
  let caveat: string | undefined;
  let repaired = false;

  for (let turn = 1; turn <= persona.maxTurns; turn++) {
    const { state, budget } = await allowance(meter, limits);
    if (state === "spent") return { failure: `${budget} is spent` };
    if (caveat === undefined && !repaired && tools.length > 0) {
      if (turn >= answerByTurn) caveat = outOfTurns;
      else if (state === "low") caveat = `${budget} is nearly spent`;
      else if (Date.now() >= toolsEndAt) caveat = "its time was running out (model.timeout)";
      if (caveat)
        messages.push(said("No more tools can be used. Answer now with what you have, and say what is unchecked."));
    }
    const mayUseTools = caveat === undefined && !repaired;
    const reply = await model(
      {
        model: persona.model,
        system,
        messages,
        tools: tools.map(definitionOf),
        tool_choice: { type: mayUseTools ? "auto" : "none" },
        output_config: format && { format },
        onText,
      },
      signal,
    );
    await meter.add(tokensOf(reply.usage));

    const step = interpret(reply);
    if (step.kind !== "answer") onText?.("");
    if (step.kind === "calls" && !mayUseTools) return { failure: caveat ?? "it kept calling tools" };
    if (step.kind !== "unusable") messages.push({ role: "assistant", content: reply.content });
    if (step.kind === "paused") continue;
    if (step.kind === "calls") {
      messages.push({ role: "user", content: await answerCalls(step.calls, tools, toolsEndAt, signal) });
      continue;
    }
    const objections = step.kind === "answer" ? ((await brief.objections?.(step.text)) ?? []) : [step.reason];
    if (objections.length === 0 || repaired || turn === persona.maxTurns) {
      return step.kind === "answer" ? { text: step.text, caveat: step.caveat ?? caveat } : { failure: step.reason };
    }
    repaired = true;
    messages.push(said(`That answer was not accepted:\n- ${objections.join("\n- ")}\nAnswer once more, briefly.`));
  }
  return { failure: outOfTurns };
}

type Step =
  | { kind: "answer"; text: string; caveat?: string }
  | { kind: "calls"; calls: Anthropic.ToolUseBlock[] }
  | { kind: "paused" }
  | { kind: "unusable"; reason: string };

/** Only `tool_use` lets calls run: after any other stop their input may be cut short or invalid. */
function interpret({ content, stop_reason: stop }: Anthropic.Message): Step {
  const calls = content.filter((block) => block.type === "tool_use");
  const text = content
    .flatMap((block) => (block.type === "text" ? block.text : []))
    .join("")
    .trim();
  const answer = (reason: string, caveat?: string): Step =>
    text && calls.length === 0 ? { kind: "answer", text, caveat } : { kind: "unusable", reason };

  switch (stop) {
    case "end_turn":
    case "stop_sequence":
      return answer("the reply held no answer");
    case "tool_use":
      return calls.length > 0 ? { kind: "calls", calls } : answer("the reply held no answer");
    case "pause_turn":
      return { kind: "paused" };
    case "max_tokens":
      return answer("the reply was too long", "the reply was cut off at its length limit");
    case "schema_enforcement_failed":
      return { kind: "unusable", reason: "the reply did not fit its schema" };
    case "model_context_window_exceeded":
      throw new ModelFailure("the conversation outgrew the model's context window");
    case "refusal":
      throw new ModelFailure("the model declined to answer");
    default:
      throw new ModelFailure(`the model stopped for an unknown reason (${stop satisfies null})`);
  }
}

function said(text: string): Anthropic.MessageParam {
  return { role: "user", content: text };
}
