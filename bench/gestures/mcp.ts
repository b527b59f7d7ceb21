import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CLI } from "../history/bot.ts";
import { PATIENCE_MS } from "./answers.ts";
import type { Call } from "./calls.ts";
import { bySize, type Setting } from "./sizes.ts";

const workload = { target: "team-0/service-5" };
const namespace = { namespace: "team-0" };

const CALLS: Call[] = [
  ["one workload", "rca", workload],
  ["a namespace", "rca", namespace],
  ["the whole cluster", "rca", {}],
  ["of that", "records", { refs: ["E1", "E2", "E3"] }],
  ["one workload", "changes", workload],
  ["a namespace", "changes", namespace],
  ["one workload", "logs", workload],
  ["a search of a namespace", "logs", { ...namespace, search: "order 77" }],
];

async function measure({ kubeconfig: KUBECONFIG, folder: cwd, defer }: Setting): Promise<string[]> {
  const client = new Client({ name: "bench", version: "1" });
  let began = performance.now();
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], cwd, env: { KUBECONFIG } }),
  );
  defer(() => client.close());
  const cells = [`${Math.round(performance.now() - began)} ms`];
  let context: unknown;
  for (const [, name, input] of CALLS) {
    began = performance.now();
    const asked = { name, arguments: { ...input, ...(name === "records" && { context }) } };
    const { isError, content, structuredContent } = await client.callTool(asked, undefined, { timeout: PATIENCE_MS });
    const text = JSON.stringify(content);
    if (isError) throw new Error(`${name} gave: ${text}`);
    cells.push(`${Math.round(performance.now() - began)} ms, ${Math.round(text.length / 1000)} kB`);
    context = structuredContent?.context;
  }
  return cells;
}

/** The tools of `ongrid mcp` through the SDK's client, once each, with the size of each answer. */
export function benchMcp(words: string[]): AsyncGenerator<string[]> {
  return bySize(words, ["Start", ...CALLS.map(([what, tool]) => `\`${tool}\`, ${what}`)], measure);
}
