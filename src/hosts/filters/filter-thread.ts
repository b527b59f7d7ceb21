import { parentPort } from "node:worker_threads";
import { decide } from "../policy/decide.ts";
import { linesOf } from "../read-result.ts";

/** Filters are functions, so the thread makes them anew from the command: those of its program, or of its pipes. */
export interface Filtering {
  command: string;
  logDirectories: readonly string[];
  of: "source" | "pipes";
  text: string;
}

parentPort?.on("message", ({ command, logDirectories, of, text }: Filtering) => {
  const decision = decide(command, logDirectories);
  if (!decision.allowed) throw new Error(decision.reason);
  const { filters = [] } = of === "source" ? decision.source : decision;
  parentPort?.postMessage(
    filters.reduce((kept, filter) => filter(kept), linesOf(text) as readonly string[]).join("\n"),
  );
});
