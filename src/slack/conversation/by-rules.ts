import { hash } from "node:crypto";
import pTimeout from "p-timeout";
import { namesIn } from "../../agents/names/names.ts";
import { readingsOf, wordsIn } from "../../agents/names/words.ts";
import { recordIn } from "../../agents/reads/reads.ts";
import { NO_KEY } from "../../agents/team.ts";
import type { Channel } from "../../config/channels.ts";
import { InputError } from "../../config/input-error.ts";
import { elide } from "../../evidence/kinds/log.ts";
import { type Cluster, clusterNamed } from "../../incidents/clusters.ts";
import { readContext } from "../../incidents/contexts.ts";
import { type RequestQuestion, readRequest } from "../../incidents/requests.ts";
import { requestsInThread } from "../../incidents/threads.ts";
import { knownNames } from "../../rca/collect/known-names.ts";
import type { Cited } from "../../rca/facts/scene.ts";
import { describeRecord } from "../../rca/report/records-text.ts";
import { recordText } from "../../rca/report/whole-records.ts";
import { type Subject, targetText } from "../../rca/subject.ts";
import { section } from "../blocks.ts";
import type { Ask, Click, Interaction, SlackBot } from "../feature.ts";
import { code, codeBlock, md } from "../markup.ts";
import { offerMessage } from "../offers.ts";
import { askForReport } from "../rca/feature.ts";
import { withinScope } from "../rca/question.ts";
import { recordLines } from "../rca/report-message.ts";
import { clusterIn } from "./near-commands.ts";
import { type Reading, readMessage } from "./reading.ts";
import { plainResponse, type Response, respond, type Thread } from "./response.ts";
import { readThread } from "./thread.ts";

const HOUR_MS = 3_600_000;
const MOST_RECORDS = 4;
const EXAMPLE_WITHIN_MS = 2000;

/** Answers plain words with no model. */
export async function answerByRules(bot: SlackBot, clusters: Cluster[], ask: Ask): Promise<void> {
  const { channel, user, replyTo, messageTs } = ask;
  const threadTs = replyTo.thread === messageTs ? undefined : replyTo.thread;
  const thread = threadTs ? await threadOf(bot, channel, threadTs) : undefined;
  const { cluster: named, rest: text } = clusterIn(ask.text, clusters);
  const wanted = { cluster: named ?? thread?.last?.cluster ?? channel.cluster, sinceMs: HOUR_MS };
  const { name, source, recordedAt } = clusterNamed(clusters, withinScope(wanted, channel, clusters).cluster);
  function read(known: Subject[]): Reading {
    const reading = readMessage(text, known, user.timeZone, recordedAt ?? ask.at.getTime());
    return user.isApp ? { ...reading, intent: { kind: "report" } } : reading;
  }

  // "Thanks" should not wait for the cluster, but "hi, pricing" must.
  const unaided = read([]);
  let response = unaided.strange.length + unaided.named.length === 0 ? plainResponse(unaided) : undefined;
  if (!response) {
    const heard = threadTs && !thread?.last ? await readThread(bot, { channel: channel.id, threadTs, messageTs }) : "";
    const earlier = wordsIn(heard ?? "", true);
    const words = [...wordsIn(text), ...earlier].flatMap(readingsOf);
    // Where the cluster cannot be read, the request will meet the same failure, and report it.
    const known = await knownNames(source, channel.namespaces, words).catch(() => []);
    const [about] = namesIn(earlier, known, true).named;
    response = respond(read(known), about ? { last: { ...about, sinceMs: HOUR_MS } } : thread);
  }
  if (response.kind === "help") return ask.showHelp();
  if (response.kind === "record") return showRecords(bot, ask, response.refs);
  const notice = `The rules answer alone, because ${user.isApp ? "a workflow or a bot asked" : NO_KEY}.`;
  await carryOut(bot, clusters, ask, response, { cluster: name, notice: replyTo.thread && notice });
}

/** The message shortcut: a report on what any message names, in its thread. */
export async function investigateMessage(bot: SlackBot, clusters: Cluster[], click: Click): Promise<void> {
  const { channel, replyTo, value } = click;
  const { name, source } = clusterNamed(clusters, channel.cluster);
  const words = wordsIn(value, true);
  const known = await knownNames(source, channel.namespaces, words.flatMap(readingsOf)).catch(() => []);
  const { last } = await threadOf(bot, channel, replyTo.thread ?? "");
  const names = namesIn(words, known, true);
  const reading = { ...names, isAboutEverything: false, refersBack: false, widens: false, isAboutNow: true };
  const response = respond({ ...reading, intent: { kind: "report" } }, value ? {} : { last });
  await carryOut(bot, clusters, click, response, { cluster: (!value && last?.cluster) || name });
}

/** Help must come even if the cluster does not answer. */
export async function exampleIn(clusters: Cluster[], channel: Channel): Promise<Subject | undefined> {
  const looking = knownNames(clusterNamed(clusters, channel.cluster).source, channel.namespaces);
  const known = await pTimeout(looking, { milliseconds: EXAMPLE_WITHIN_MS }).catch(() => []);
  return known
    .filter(({ kind, namespace }) => kind === "Deployment" && !namespace?.startsWith("kube-"))
    .sort((a, b) => a.name.localeCompare(b.name))[0];
}

async function carryOut(
  bot: SlackBot,
  clusters: Cluster[],
  by: Interaction,
  response: Response,
  common: Partial<RequestQuestion>,
): Promise<void> {
  if (response.kind === "say") return by.tell(offerMessage(response.text, response.offers ?? [], by.replyTo.thread));
  if (response.kind !== "requests") return;
  const questions = response.questions.map((one) => withinScope({ ...one, ...common }, by.channel, clusters));
  for (const [index, question] of questions.entries()) {
    // Each needs an id of its own that is the same on a retry.
    const id = index === 0 ? by.id : `${by.id.slice(0, -12)}${hash("sha256", `${by.id} ${index}`).slice(0, 12)}`;
    await askForReport(bot, { ...by, id }, question);
  }
}

async function threadOf({ db }: SlackBot, channel: Channel, threadTs: string): Promise<Thread> {
  const asked = await requestsInThread(db, channel.id, threadTs);
  const last = asked.find(({ question }) => question.show?.kind !== "firing");
  const request = last && (await readRequest(db, last.id));
  const blamed = request?.state === "reported" ? request.outcome.findings[0]?.subject : undefined;
  return { last: last?.question, blamed: blamed && targetText(blamed) };
}

async function showRecords({ db }: SlackBot, { channel, replyTo, tell }: Ask, refs: string[]): Promise<void> {
  const wanted = refs.slice(0, MOST_RECORDS);
  const found = new Map<string, Cited>();
  const asked = await requestsInThread(db, channel.id, replyTo.thread ?? "");
  const hashes = new Set(asked.flatMap(({ contextHash }) => contextHash ?? []));
  if (hashes.size === 0) throw new InputError("Ask for a record in the thread of the report that cites it.");
  for (const contextHash of hashes) {
    if (found.size === wanted.length) break;
    const context = await readContext(db, contextHash);
    for (const ref of wanted) {
      const record = found.get(ref) ?? recordIn(context, ref);
      if (record) found.set(ref, record);
    }
  }
  const blocks = wanted.map((ref) => {
    const record = found.get(ref);
    if (!record) return section(md`This thread has no record ${code(ref)}.`);
    return section(
      md`${recordLines({ ref, ...describeRecord(record) }, 450)}\n${codeBlock(elide(recordText(record), 1800))}`,
    );
  });
  await tell({ text: wanted.join(", "), blocks });
}
