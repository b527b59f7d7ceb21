import { expect, test } from "vitest";
import { fileSchema } from "../../src/config/config.ts";
import { readEnvironment } from "../../src/config/environment.ts";
import { checkTelemetry } from "../../src/doctor/telemetry.ts";
import { otlpText, parseOtlp } from "../../src/sources/traces/otlp.ts";
import { requestsIn } from "../../src/sources/traces/requests.ts";
import { boundedSample, spanRedactor } from "../../src/sources/traces/span.ts";
import { investigateShop, now, told } from "../metrics/shop.ts";
import { serve, telemetryOf } from "../metrics/stand-in.ts";
import { traces, visits } from "./requests.ts";

const failing = visits(() => ({ stock: { error: "KeyError: no shelf 7" } }));
const found = ["confirmed application.error stock"];

/** Tempo's search, tag values and trace by id, as its HTTP reference describes them. */
function serveTempo({ resourceSpans }, lost = /^$/) {
  const spans = resourceSpans.map(({ resource, scopeSpans }) => ({
    resource,
    service: resource.attributes[0].value.stringValue,
    namespace: resource.attributes.find(({ key }) => key === "k8s.namespace.name")?.value.stringValue,
    ...scopeSpans[0].spans[0],
  }));
  const base64 = (hex?: string) => hex && Buffer.from(hex, "hex").toString("base64");
  return serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    const send = (body: object) => response.end(JSON.stringify(body));
    if (pathname === "/api/v2/search/tag/resource.service.name/values")
      return send({
        tagValues: [...new Set(spans.map(({ service }) => service))].map((value) => ({ type: "string", value })),
      });
    if (pathname === "/api/search") {
      const [, namespace, service, onlyErrors] =
        /^\{ (?:resource\.k8s\.namespace\.name = "(\w+)" && )?resource\.service\.name = "(\w+)"( && status = error)? \}$/.exec(
          searchParams.get("q"),
        ) ?? [];
      if (!service) return response.writeHead(400).end("invalid TraceQL query");
      const [start, end, limit] = ["start", "end", "limit"].map((name) => Number(searchParams.get(name)));
      const ids = spans
        .filter((span) => span.service === service && (!onlyErrors || span.status.code))
        .filter((span) => !namespace || span.namespace === namespace)
        .filter(({ startTimeUnixNano: at }) => at / 1e9 >= start && at / 1e9 <= end)
        .map(({ traceId }) => traceId.replace(/^0+/, ""));
      return send({ traces: [...new Set(ids)].slice(0, limit).map((traceID) => ({ traceID })), metrics: {} });
    }
    if (lost.test(pathname)) return response.writeHead(500).end();
    const batches = spans
      .filter(({ traceId }) => pathname === `/api/traces/${traceId.replace(/^0+/, "")}`)
      .map(({ resource, service: _, namespace: __, ...span }) => {
        const ids = Object.fromEntries(["traceId", "spanId", "parentSpanId"].map((key) => [key, base64(span[key])]));
        const kind = `SPAN_KIND_${["", "INTERNAL", "SERVER", "CLIENT"][span.kind]}`;
        const status = span.status.code ? { ...span.status, code: "STATUS_CODE_ERROR" } : {};
        return { resource, scopeSpans: [{ spans: [{ ...span, ...ids, kind, status }] }] };
      });
    return batches.length > 0 ? send({ batches }) : response.writeHead(404).end("trace not found");
  });
}

test("Tempo's traces lead from the service that was asked about to the span where the error starts", async () => {
  const { url, requests } = await serveTempo(failing);
  const { collectors } = telemetryOf({ tempo: { url, tenant: "shop", timeoutSeconds: 50 } });
  const { report } = await investigateShop([], { collectors, target: "web", declared: [] });
  expect(told(report.findings)).toEqual(found);
  expect(report.evidence.map(({ excerpt }) => excerpt).join()).toMatch(/no shelf 7 .*trace 0{30}[\da-f]{2}/);
  expect(requests.every(({ headers }) => headers["x-scope-orgid"] === "shop")).toBe(true);
  const read = requests.map(({ url }) => url).filter((url) => url.startsWith("/api/traces/"));
  expect(read).toEqual([...new Set(read)]);
});

test("a trace that cannot be read is a gap, and takes none of its search's others with it", async () => {
  const sampled = async (lost?: RegExp) => {
    const { traces: sample } = telemetryOf({
      tempo: { url: (await serveTempo(failing, lost)).url, timeoutSeconds: 50 },
    });
    const { spans, coverage } = await sample(
      ["web", "cart"].map((name) => ({ namespace: "shop", name })),
      { from: now - 3_600_000, to: now },
      AbortSignal.timeout(60_000),
    );
    return { ids: [...new Set(spans.map(({ trace }) => trace))], outcome: coverage.outcome };
  };
  const [first, ...others] = (await sampled()).ids;
  expect(await sampled(new RegExp(`/${first.replace(/^0+/, "")}$`))).toEqual({ ids: others, outcome: "truncated" });
});

test("a busier namesake in another namespace does not crowd a service's traces out", async () => {
  const staging = JSON.stringify(traces(() => ({ service: "web", name: "GET /" }), "staging"));
  const { resourceSpans } = JSON.parse(staging.replaceAll('"traceId":"0', '"traceId":"f'));
  const { url } = await serveTempo({ resourceSpans: [...resourceSpans, ...failing.resourceSpans] });
  const { collectors } = telemetryOf({ tempo: { url, timeoutSeconds: 50 } });
  expect(told((await investigateShop([], { collectors, target: "web", declared: [] })).report.findings)).toEqual(found);
});

test("the failures that were searched for do not count towards a share", async () => {
  const { url } = await serveTempo(visits((index) => ({ pay: index % 12 ? {} : { error: "declined" } }), 60));
  const { collectors } = telemetryOf({ tempo: { url, timeoutSeconds: 50 } });
  const { report, context } = await investigateShop([], { collectors, target: "web" });
  expect(JSON.stringify(context)).toContain('"sought":true');
  expect(report.verdict).toBe("healthy");
});

test.each([
  ["refuses", (_, response) => response.writeHead(503).end(), /503/],
  ["hangs", () => {}, /no answer within 0.2 s/],
  ["is something else", (_, response) => response.end('{"hello":1}'), /not of Jaeger/],
])("a store that %s is a gap, and the verdict is not healthy", async (name, listener, reason) => {
  const jaeger = { url: (await serve(listener)).url, timeoutSeconds: name === "hangs" ? 0.2 : 50 };
  const { report } = await investigateShop([], { collectors: telemetryOf({ jaeger }).collectors });
  expect(report.gaps).toContainEqual({ source: "traces", reason: expect.stringMatching(reason) });
  expect(report.verdict).toBe("inconclusive");
});

test("spans with no namespace are read only where the settings or the recording place them", async () => {
  const unplaced = traces(() => ({ service: "pay", name: "GET /", error: "boom" }), "");
  const { url } = await serveTempo(unplaced);
  const live = async (more: object) =>
    (await investigateShop([], { collectors: telemetryOf({ tempo: { url, timeoutSeconds: 50, ...more } }).collectors }))
      .report;
  expect((await live({})).gaps).toContainEqual({
    source: "traces",
    reason: expect.stringContaining("k8s.namespace.name"),
  });
  expect(told((await live({ namespace: "shop" })).findings)).toEqual(["confirmed application.error pay"]);
  expect((await live({ namespace: "other" })).findings).toEqual([]);
  expect(told((await investigateShop([], { traces: unplaced })).report.findings)).toEqual([
    "confirmed application.error pay",
  ]);
});

test("doctor reads a trace, and says when its spans cannot be placed", async () => {
  const check = async (namespace: string) => {
    const shifted = JSON.stringify(traces(() => ({ service: "pay", name: "GET /" }), namespace)).replace(
      /(?<=Nano":")\d+/g,
      (at) => String(BigInt(at) + BigInt(Date.now() - now) * 1_000_000n),
    );
    const { url } = await serveTempo(JSON.parse(shifted));
    const results = await checkTelemetry({ ...fileSchema.parse({ tempo: { url } }), env: readEnvironment({}) }, {});
    return results.find(({ text }) => text.startsWith("Tempo"));
  };
  expect(await check("shop")).toMatchObject({ status: "ok" });
  expect(await check("")).toMatchObject({ status: "warning", fix: expect.stringContaining("tempo.namespace") });
});

test.each([
  ["what `ongrid record` writes", otlpText(parseOtlp(failing))],
  ["a document a line", failing.resourceSpans.map((one) => JSON.stringify({ resourceSpans: [one] })).join("\r\n")],
  ["indented, with a byte order mark", `\ufeff${JSON.stringify(failing, undefined, 2)}`],
])("traces.json may be %s", async (_, text) => {
  expect(told((await investigateShop([], { traces: text })).report.findings)).toEqual(found);
});

test.each(['{"resourceSpans":[', '{"data":[]}'])("%s as traces.json is a gap that names the file", async (text) => {
  const { report } = await investigateShop([], { traces: text });
  expect(report.gaps).toContainEqual({ source: "traces", reason: expect.stringMatching(/^traces.json: /) });
  expect(report.verdict).toBe("inconclusive");
});

test("no credential, header, query string or value of a statement is kept", () => {
  const attributes = {
    "http.request.header.authorization": "canary",
    "url.full": "https://ann:canary@pay/cards?q=canary",
    "app.api_key": "canary",
    "enduser.id": "canary",
  };
  const does = ["SELECT 1 FROM t WHERE a = 'canary'", "AUTH canary"].map((query) => ({ name: "query", query }));
  const given = traces(() => ({
    service: "pay",
    name: "GET /",
    attributes,
    does,
    error: "login with password=canary1",
  }));
  const text = otlpText(parseOtlp(given).map(spanRedactor("key")));
  expect(text).toContain("WHERE a = ?");
  expect(text).not.toContain("canary");
});

const span = (
  id: string,
  parent: string,
  service: string,
  kind: string,
  start: number,
  end: number,
  error?: string,
) => ({
  ...{ trace: "t", id, parent, name: id, kind, start, end, error },
  resource: { "service.name": service },
  attributes: {},
});

test("calls side by side count once, and the two ends' clocks need not agree", () => {
  const [{ request }] = requestsIn([
    span("page", "", "web", "server", 0, 100),
    ...["a", "b"].flatMap((name) => [
      span(`to-${name}`, "page", "web", "client", 10, 90),
      span(name, `to-${name}`, name, "server", 5000, 5030),
    ]),
  ]);
  expect(request).toMatchObject({
    ownMs: 20,
    steps: [
      { ms: 80, wireMs: 50 },
      { ms: 80, wireMs: 50 },
    ],
  });
});

test.each([
  ["no service answered", [], "call"],
  ["the callee outlasted it", [span("answer", "call", "pay", "server", 1, 900)], "callee"],
  ["the callee refused a bad request", [span("answer", "call", "pay", "server", 2, 5)], "here"],
])("where a call failed and %s, the error starts accordingly", (_, answer, starts) => {
  const caller = [
    span("page", "", "web", "server", 0, 100, ""),
    span("call", "page", "web", "client", 1, 99, "failed"),
  ];
  expect(requestsIn([...caller, ...answer])[0].request.error).toEqual({ words: "failed", starts });
});

test("parents that form a ring end", () => {
  const ring = [
    span("a", "b", "web", "server", 0, 9, "x"),
    span("b", "a", "pay", "server", 0, 9, "y"),
    span("c", "c", "ads", "internal", 0, 1),
  ];
  expect(requestsIn(ring).map(({ service }) => service.name)).toEqual(["web", "pay"]);
});

test("a large sample loses whole traces, from all over the window", () => {
  const many = Array.from({ length: 30_000 }, (_, at) => ({
    ...span(`${at}`, "", "web", "server", at, at),
    trace: `${Math.floor(at / 3)}`,
  }));
  const kept = boundedSample(many);
  expect([kept.length, kept[0].start, kept.at(-1).start]).toEqual([19_998, 0, 29_999]);
});
