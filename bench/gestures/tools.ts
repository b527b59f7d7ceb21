import { EventEmitter, once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { TOOLS } from "../../src/agents/tools/toolbox.ts";
import { call, type Reply, type ScriptedRequest, say, serveMessages } from "../../test/agents/messages-server.ts";
import { alert } from "../../test/incidents/alerts.ts";
import { APPROVER, ASKER, CHANNEL, type RunningBot } from "../history/bot.ts";
import { pod } from "../history/cluster.ts";
import type { Settings } from "../history/stage.ts";
import { answerTo, PATIENCE_MS } from "./answers.ts";
import { AFTER_WHOLE_REPORT, type Call, ENDLESS, INVESTIGATOR_CALLS, specialistCalls } from "./calls.ts";
import { click } from "./clicks.ts";
import { startHosts } from "./host.ts";
import { onClusters, timed } from "./on-clusters.ts";
import type { Setting } from "./sizes.ts";

const [COORDINATOR, INVESTIGATOR, SPECIALIST] = ["default", "incident-investigator", "specialist-all"];
const NOTHING_TO_ADD = say('{"hypotheses":[]}');
const TOKEN = "token-of-the-benchmark";
const FILE_SERVER = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
const PERSONA = `---
name: ${SPECIALIST}
description: Everything.
when_to_use: Always.
permission_mode: propose
max_turns: 4
tools: [${TOOLS.map(({ name }) => name)}]
mcp: [files]
---
Look.`;

type Waiting = [ScriptedRequest, (reply: Reply) => void];

async function surroundings(setting: Setting): Promise<Settings["file"] & { hosts: { name: string }[] }> {
  const { folder, size } = setting;
  const personas = join(folder, "personas");
  await mkdir(personas);
  await writeFile(join(personas, "all.md"), PERSONA);
  await writeFile(
    join(folder, "notes.txt"),
    "Restart the gateway after 02:00 only. Ask in the channel first.\n".repeat(size.pods),
  );
  return {
    personas,
    hosts: await startHosts(setting),
    approvals: { approvers: [APPROVER.id] },
    mcp: [{ name: "files", command: process.execPath, args: [FILE_SERVER, folder], tools: ["read_text_file"] }],
  };
}

/** Ten rules fire on each of the first hundredth of the pods. */
async function fireAlerts(bot: RunningBot, pods: number): Promise<void> {
  const alerts = Array.from({ length: pods / 10 }, (_, index) => {
    const { namespace = "", name } = pod(Math.floor(index / 10)).metadata;
    return alert(`Rule${index % 10}`, { namespace, pod: name });
  });
  const headers = { authorization: `Bearer ${TOKEN}` };
  const sent = await fetch(`${bot.url}/alerts`, { method: "POST", headers, body: JSON.stringify({ alerts }) });
  if (!sent.ok) throw new Error(`The alerts got: ${await sent.text()}`);
}

/** From a scripted model's call of a tool to the request that brings its result, once each. */
export async function* benchTools(words: string[]): AsyncGenerator<string[]> {
  const requests = new EventEmitter();
  const model = await serveMessages(
    (seen) => new Promise((reply) => requests.emit(seen.persona, seen, reply) || reply(NOTHING_TO_ADD)),
  );
  const next = (persona: string): Promise<Waiting> =>
    once(requests, persona, { signal: AbortSignal.timeout(PATIENCE_MS) }) as Promise<Waiting>;

  /** Makes the call as the persona that is waiting, and then has it end. */
  async function use(bot: RunningBot, [{ persona }, reply]: Waiting, [what, tool, input]: Call): Promise<string> {
    await bot.untilIdle();
    return timed(bot, async () => {
      reply(call(tool, input));
      const [{ body, latest }, end] = await next(persona);
      const hasFailed = JSON.stringify(body.messages.at(-1)).includes('"is_error":true');
      if (!latest.includes("<record") || hasFailed !== (what === ENDLESS)) throw new Error(`${tool} gave: ${latest}`);
      end(NOTHING_TO_ADD);
    });
  }

  async function asInvestigator(bot: RunningBot, command: string, made: Call): Promise<string> {
    const [waiting] = await Promise.all([next(INVESTIGATOR), answerTo(bot, command)]);
    return use(bot, waiting, made);
  }

  async function asCoordinator({ slack }: RunningBot): Promise<Waiting> {
    const mention = slack.gestures.mention(ASKER, CHANNEL, "have a look around, would you?");
    return (await Promise.all([next(COORDINATOR), slack.deliver(mention)]))[0];
  }

  function dispatch([, reply]: Waiting): Promise<Waiting> {
    reply(call("dispatch", { persona: SPECIALIST, task: "Look around." }));
    return next(SPECIALIST);
  }

  /** To the specialist and back, and then a click that ends the conversation. */
  async function dispatchAndCancel(bot: RunningBot): Promise<string[]> {
    const coordinator = await asCoordinator(bot);
    const thereAndBack = await timed(bot, async () => {
      const [, reply] = await dispatch(coordinator);
      reply(NOTHING_TO_ADD);
      await next(COORDINATOR);
    });
    return [thereAndBack, await timed(bot, () => click(bot, ASKER, "Cancel", /cancelled this/))];
  }

  let hosts: string[] = [];
  async function prepare(setting: Setting): Promise<Settings> {
    const file = await surroundings(setting);
    hosts = file.hosts.map(({ name }) => name);
    return { file, variables: { ...model.env, ONGRID_ALERT_TOKEN: TOKEN, PATH: process.env.PATH ?? "" } };
  }

  async function measure({ bot, folder, size }: Setting & { bot: RunningBot }): Promise<string[]> {
    const cells: string[] = [];
    await fireAlerts(bot, size.pods);
    await bot.untilIdle();
    for (const made of INVESTIGATOR_CALLS) cells.push(await asInvestigator(bot, "/rca team-0/service-5", made));
    cells.push(await asInvestigator(bot, "/rca", AFTER_WHOLE_REPORT));
    for (const made of specialistCalls(hosts, folder))
      cells.push(await use(bot, await dispatch(await asCoordinator(bot)), made));
    const card = bot.workspace.messages.find(({ text }) => text.includes("service-0"));
    return [...cells, ...(await dispatchAndCancel(bot)), await timed(bot, () => answerTo(bot, "@mute 1h", card))];
  }

  const calls = [...INVESTIGATOR_CALLS, AFTER_WHOLE_REPORT, ...specialistCalls([], "")];
  try {
    const untimed = TOOLS.filter(({ name }) => !calls.some(([, tool]) => tool === name));
    if (untimed.length > 0) throw new Error(`No call is timed of ${untimed.map(({ name }) => name).join(", ")}.`);
    const rows = calls.map(([what, tool]) => `\`${tool}\`${what && `, ${what}`}`);
    yield* onClusters(
      [...words, "telemetry"],
      [...rows, "`dispatch`", "Cancel, of a conversation", "mute"],
      measure,
      prepare,
    );
  } finally {
    model.close();
  }
}
