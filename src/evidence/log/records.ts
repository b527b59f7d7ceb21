import type { Pod } from "../../kubernetes/objects.ts";
import { type Collected, completed, truncated } from "../coverage.ts";
import { around, elide, type LogContent } from "../kinds/log.ts";
import { templateOfLine } from "../log-lines.ts";
import { type LogOwner, logRead, runSpanOf } from "../logs.ts";
import { type Evidence, type Origin, overlaps, seal, type Window } from "../record.ts";
import { logRedactor } from "../redact/repeats.ts";
import { type Digest, digestLog, type Repeated, type TimedText } from "./digest.ts";
import { isHeldBack, mediansOf } from "./durations.ts";
import { hasFailureWord, readLine, wordsOf } from "./line.ts";
import { matchesOf } from "./matches.ts";
import { clockOf, type Tally } from "./tally.ts";

const kept = { first: 8, last: 8, commonest: 48, rare: 8, templates: 40, slowRoutes: 3 };
/** An error that repeats less often cannot be a sign by itself. */
const fewRepeats = 5;
const longestLine = 900;
const lastWordsWithin = 6;

/** The first errors show how it began, the last ones how it stands, and the commonest what it is. */
function worthKeeping(errors: Repeated[]): Repeated[] {
  const isClients = ({ head: { status = 500 } }: Repeated): boolean => status < 500;
  const commonest = errors.toSorted((a, b) => Number(isClients(a)) - Number(isClients(b)) || b.count - a.count);
  const chosen = new Set([
    ...errors.slice(0, kept.first),
    ...errors.toSorted((a, b) => b.position - a.position).slice(0, kept.last),
    ...commonest.filter(({ count }) => count >= fewRepeats).slice(0, kept.commonest),
    ...commonest.filter(({ count }) => count < fewRepeats).slice(0, kept.rare),
  ]);
  return errors.filter((one) => chosen.has(one));
}

/** A fatal error near the end of a log, else the last error there. A process often says goodbye after it. */
function lastError({ errors, ordinaryCount }: Digest): Repeated | undefined {
  const late = errors
    .filter(
      ({ ordinaryBefore, head }) => ordinaryCount - ordinaryBefore <= lastWordsWithin && (head.status ?? 500) >= 500,
    )
    .filter(({ head, lines }) => head.level !== "warn" || lines.some(hasFailureWord))
    .sort((a, b) => b.position - a.position)
    .slice(0, lastWordsWithin);
  const isGoodbye = ({ lines }: Repeated): boolean =>
    /^npm (?:ERR!|error)|ELIFECYCLE|command failed with exit code|exit(?:ed)? (?:with )?(?:status|code) \d+\W*$|(?:startup|worker) failed(?: to boot|\. exiting)|^\W*(?:aborting|exiting)\W*$/i.test(
      wordsOf(lines),
    );
  const telling = late.filter((one) => !isGoodbye(one));
  const at = (...levels: (string | undefined)[]): Repeated | undefined =>
    telling.find(({ head }) => levels.includes(head.level));
  return at("fatal") ?? at("error", undefined) ?? telling[0] ?? late[0];
}

/** Takes a container's log in chunks, and makes records of it: one for each distinct error, its last lines, its sum, the times of its slow routes, and any lines that hold `search`. */
export function logRecorder(
  origin: Origin,
  owner: LogOwner,
  window: Window,
  search?: string,
): { write(chunk: string): void; end(): Collected } {
  const { pod, container, previous } = owner;
  const { name, namespace = "", uid }: Pod["metadata"] = pod.metadata;
  const clock = clockOf(window);
  const matches = search ? matchesOf(search) : undefined;
  // Thousands of logs may be waiting for their turn.
  let digester: ReturnType<typeof digestLog> | undefined;
  const run = runSpanOf(owner, window);

  function recordsOf(digest: Digest, errors: Repeated[]): Evidence[] {
    const redact = logRedactor(origin, pod);
    // As one text, since a secret's name and its value may be on two lines.
    const redactAll = (lines: string[]): string[] => (lines.length > 0 ? redact(lines.join("\n")).split("\n") : []);
    const shown = (lines: string[]): string => lines.map((line) => elide(line, longestLine)).join("\n");
    type Own = Pick<LogContent, "part" | "text" | "message"> & Partial<LogContent>;
    const record = ({ count, first, last }: Pick<Tally, "count" | "first" | "last">, own: Own): Evidence => {
      const content = {
        type: "log" as const,
        namespace,
        pod: name,
        container,
        previous,
        ...own,
        count,
        timed: last !== undefined,
      };
      return seal({
        source: "logs",
        cluster: origin.cluster,
        uid,
        from: first ?? run.from,
        to: last ?? run.to,
        content,
      });
    };
    const ofLines = (part: LogContent["part"], lines: TimedText[], deciding?: string[]): Evidence[] => {
      const texts = redactAll(lines.map(({ text }) => text));
      const span = { count: lines.length, first: lines[0]?.at, last: lines.at(-1)?.at };
      const message = elide(wordsOf(deciding ? redactAll(deciding) : texts.slice(-1)), longestLine);
      return lines.length > 0 ? [record(span, { part, text: shown(texts), message })] : [];
    };
    const ofError = (error: Repeated): Evidence => {
      const all = redactAll([...error.before, ...error.lines]);
      const [before, lines] = [all.slice(0, -error.lines.length), all.slice(-error.lines.length)];
      const frame = error.frame && redact(error.frame);
      return record(error, {
        part: "error",
        text: shown([...lines, ...(frame ? [frame] : [])]),
        message: elide(wordsOf(lines), longestLine),
        level: error.head.level,
        status: error.head.status,
        route: readLine(lines[0] ?? "").route?.slice(0, 200),
        frame: frame && elide(frame.trim(), 200),
        before: before.map((line) => elide(line, 300)).join("\n") || undefined,
        linesAfter: digest.ordinaryCount - error.ordinaryBefore,
        timeline: clock.timeline(error),
      });
    };
    const firstLineOf = ({ before, lines }: Repeated): string => redactAll([...before, lines[0] ?? ""]).at(-1) ?? "";
    const templates = digest.ordinary
      .sort((a, b) => b.count - a.count)
      .slice(0, kept.templates)
      .map((one) => {
        const text = firstLineOf(one);
        const key = templateOfLine(wordsOf([text]));
        return { text: elide(text, 400), at: one.first, backlog: one.backlog, key, timeline: clock.timeline(one) };
      });
    const routes = [...digest.routes].map(([route, { served, failed }]) => ({
      route: redact(route).slice(0, 200),
      served: clock.timeline(served),
      failed: clock.timeline(failed),
    }));
    const sum = (side: "served" | "failed"): number =>
      [...digest.routes.values()].reduce((total, one) => total + one[side].count, 0);
    const requests = routes.length > 0 ? `; ${sum("failed")} of ${sum("served") + sum("failed")} requests failed` : "";
    const text = `events: ${digest.all.count}; errors: ${digest.all.count - digest.ordinaryCount}${requests}`;
    const found = matches?.end(redactAll) ?? [];
    const ofMatches = (): Evidence => {
      const lines = found.map(({ text }) => around(text, search ?? "", longestLine));
      const span = { count: found.length, first: found[0]?.at, last: found.at(-1)?.at };
      return record(span, { part: "matches", text: lines.join("\n"), message: lines.at(-1) ?? "" });
    };
    const timed = [
      ...[...digest.routes].map(([route, { durations }]) => ({ route, durations })),
      ...digest.ordinary.flatMap((line) =>
        line.durations && isHeldBack(line.durations) ? { line, durations: line.durations } : [],
      ),
    ];
    const latencies = (previous ? [] : timed)
      .map((one) => ({ ...one, points: mediansOf(one.durations) }))
      .filter(({ points }) => points.length > 0)
      .sort((a, b) => (b.points.at(-1)?.[1] ?? 0) - (a.points.at(-1)?.[1] ?? 0))
      .slice(0, kept.slowRoutes)
      .map(({ points, ...one }) => {
        const what: Record<string, string> =
          "route" in one
            ? { route: redact(one.route).slice(0, 200) }
            : { line: elide(templateOfLine(wordsOf([firstLineOf(one.line)])), 80) };
        const labels = { namespace, pod: name, ...what, quantile: "0.5" };
        const content = { type: "series" as const, name: "log:latency:seconds", labels, points };
        const [from = 0, to] = [points[0]?.[0], points.at(-1)?.[0]];
        return seal({ source: "logs", cluster: origin.cluster, uid, from, to, content });
      });
    const timelines = { timeline: clock.timeline(digest.all), errors: clock.timeline(digest.severe) };
    return [
      ...errors.map(ofError),
      ...ofLines("listening", digest.listening),
      ...ofLines("tail", digest.tail, lastError(digest)?.lines),
      ...(found.length > 0 ? [ofMatches()] : []),
      record(digest.all, { part: "activity", text, message: text, ...timelines, templates, routes }),
      ...latencies,
    ];
  }

  return {
    write(chunk) {
      digester ??= digestLog(window, clock, matches?.take);
      digester.write(chunk);
    },
    end() {
      const read = logRead(owner);
      const nothing = { records: [], coverage: [completed(read, [])] };
      if (!digester) return nothing;
      const digest = digester.end();
      digester = undefined;
      const isOutside = digest.all.last === undefined && !overlaps(run, window);
      if (digest.all.count === 0 || isOutside) return nothing;
      const errors = worthKeeping(digest.errors);
      const records = recordsOf(digest, errors);
      const least = Math.max(fewRepeats, digest.all.count / 100);
      const lost = digest.errors.filter(
        (one) => one.count >= least && (one.head.status ?? 500) >= 500 && !errors.includes(one),
      );
      const reason = `kept ${errors.length} of ${digest.errors.length} distinct errors`;
      return { records, coverage: [lost.length > 0 ? truncated(read, reason) : completed(read, records)] };
    },
  };
}
