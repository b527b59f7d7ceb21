import pTimeout, { TimeoutError } from "p-timeout";
import type { Logger } from "pino";
import { Counter, type Registry } from "prom-client";
import { InputError } from "../config/input-error.ts";
import type { Database, Queryable } from "../database/database.ts";
import { redactText, shorten } from "../evidence/redact/text.ts";
import { collectingOnly } from "../graph/source.ts";
import { sharedFairly } from "../jobs/fair-share.ts";
import { backoffMs, type Enqueue, type Job } from "../jobs/job.ts";
import { type Lease, withLease } from "../jobs/lease.ts";
import { deliverSoon } from "../jobs/outbox.ts";
import { investigate } from "../rca/collect/investigate.ts";
import { namespacesMeant } from "../rca/collect/known-names.ts";
import type { Progress } from "../rca/collect/reading.ts";
import type { FrozenContext } from "../rca/context.ts";
import { firingAlerts } from "./alerts/firing.ts";
import { aside } from "./aside.ts";
import { type Cluster, clusterNamed } from "./clusters.ts";
import { saveContext } from "./contexts.ts";
import * as requests from "./requests.ts";
import { numberedForThread } from "./threads.ts";

const MAX_ATTEMPTS = 3;
const COLLECT_WITHIN = { milliseconds: 120_000, message: "Reading the cluster took more than two minutes." };

/** Runs in the transaction that ends a request, in whatever state. The channel's messages are delivered after it. */
export type OnEnded = (tx: Queryable, request: requests.RcaRequest) => Promise<void>;

type Result = requests.RequestOutcome & { context?: FrozenContext };

/** Takes each request to exactly one ending: a report, a question back, or a failure that names its cause. */
export function requestJobs(
  { db, enqueue, metrics }: { db: Database; enqueue: Enqueue; metrics: Registry },
  clusters: Cluster[],
  onEnded: OnEnded,
): Job[] {
  const endings = new Counter({
    name: "ongrid_requests_total",
    help: "Root cause requests that a worker ended, by verdict or failure",
    labelNames: ["result"],
    registers: [metrics],
  });

  async function answer(request: requests.RcaRequest, { signal, onProgress }: Progress): Promise<Result> {
    const { name, source } = clusterNamed(clusters, request.question.cluster);
    const firing = await firingAlerts(db, name, request);
    const { show } = request.question;
    const search = show?.kind === "logs" ? show.search : undefined;
    const [everyAlert, everySeries] = [show?.kind === "firing", show?.kind === "chart"];
    const question = { ...request.question, firing, search, everyAlert, everySeries };
    const over = new AbortController();
    // No verdict is shown, so no log is needed.
    const reading = everyAlert ? collectingOnly(["alerts"], source) : source;
    const collecting = investigate(reading, question, {
      signal: over.signal,
      onProgress,
    });
    const found = await pTimeout(collecting, { ...COLLECT_WITHIN, signal }).finally(() => over.abort());
    const isEmpty = "context" in found ? found.context.scope.blindBecause !== undefined : "nearest" in found;
    const meant = isEmpty && request.askedBy ? await namespacesMeant(source, question) : [];
    if (meant.length > 0) return { state: "unclear", outcome: { nearest: meant } };
    if (!("context" in found)) return { state: "unclear", outcome: found };
    const context = await numberedForThread(db, request, found.context, signal);
    return { state: "reported", outcome: await aside("report", context, [], signal), context };
  }

  async function end(request: requests.RcaRequest, result: Result, lease: Lease, log: Logger): Promise<void> {
    await lease.save(async (tx) => {
      if (result.context) await saveContext(tx, result.context);
      const ended = await requests.endRequest(tx, request.id, result, result.context?.hash);
      // After repeated failures the hook is left out, since it may be what fails.
      if (ended && request.attempts <= MAX_ATTEMPTS + 1) await onEnded(tx, ended);
    });
    const label = result.state === "reported" ? result.outcome.verdict : result.state;
    endings.inc({ result: label });
    log.info({ result: label, ms: Date.now() - request.createdAt.getTime() }, "request ended");
    deliverSoon(enqueue, request.channel);
  }

  async function attempt(job: string, id: string, lease: Lease, log: Logger): Promise<void> {
    const request = await lease.save((tx) => requests.beginRequest(tx, id));
    if (!request) return;
    const fail = (reason: string): Promise<void> => end(request, { state: "failed", outcome: { reason } }, lease, log);
    if (request.attempts > MAX_ATTEMPTS) return fail(`The work was interrupted ${MAX_ATTEMPTS} times.`);
    const note = (step: string): void =>
      void lease
        .save((tx) => requests.noteProgress(tx, id, step))
        .then(() => deliverSoon(enqueue, request.channel))
        .catch((err) => log.debug({ err }, "could not note progress"));
    // Only a step that lasts is worth a write.
    let noting: NodeJS.Timeout | undefined;
    const onProgress = (step: string): void => {
      clearTimeout(noting);
      noting = setTimeout(note, requests.PROMPT_MS / 2, step);
    };
    try {
      await end(request, await answer(request, { signal: lease.signal, onProgress }), lease, log);
    } catch (err) {
      lease.signal.throwIfAborted();
      log.warn({ err, attempts: request.attempts }, "could not answer a request");
      if (err instanceof InputError || err instanceof TimeoutError || request.attempts === MAX_ATTEMPTS)
        return fail(why(err));
      enqueue(job, id, { afterMs: backoffMs(request.attempts) });
    } finally {
      clearTimeout(noting);
    }
  }

  const job = (name: string, concurrency: number): Job => ({
    name,
    concurrency,
    due: () => requests.unheldRequests(db, name === requests.REQUEST_JOBS.automatic),
    run: (id, shutdown, log) =>
      withLease(db, requests.requestLease(id), shutdown, (lease) => attempt(name, id, lease, log)),
  });
  return [job(requests.REQUEST_JOBS.person, 12), job(requests.REQUEST_JOBS.automatic, 4)].map((one) =>
    sharedFairly({ db, enqueue }, requests.CHANNEL_OF_REQUEST, one),
  );
}

function why(error: unknown): string {
  return shorten(redactText(error instanceof Error ? error.message : String(error)), 500);
}
