import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { RequestListener } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parseMatrix } from "../../src/sources/prometheus/matrix.ts";
import { hour, signal } from "../sources/reading.ts";
import { investigateShop, level, now, ofService } from "./shop.ts";
import { serve, telemetryOf } from "./stand-in.ts";

const window = { from: now - hour, to: now };
const answering =
  (result: object[] = [], more = {}): RequestListener =>
  (_, response) =>
    response.end(JSON.stringify({ status: "success", data: { resultType: "matrix", result }, ...more }));

test("a token file is read anew for each query, and the tenant and the URL's path go with it", async () => {
  const folder = mkdtempSync(join(tmpdir(), "ongrid-token-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const tokenFile = join(folder, "token");
  const { url, requests } = await serve(answering());
  const { prometheus } = telemetryOf({ prometheus: { url: `${url}/prometheus/`, tokenFile, tenant: 42 } });
  for (const token of ["first\n", "\ufeffsecond\r\n"]) {
    writeFileSync(tokenFile, token);
    await prometheus?.range("up", window, signal);
  }
  expect(requests.map(({ url, headers }) => [url, headers.authorization, headers["x-scope-orgid"]])).toEqual([
    ["/prometheus/api/v1/query_range", "Bearer first", "42"],
    ["/prometheus/api/v1/query_range", "Bearer second", "42"],
  ]);
  writeFileSync(tokenFile, "two\nlines");
  await expect(prometheus?.range("up", window, signal)).rejects.toThrow(
    /^Prometheus: its token is not one line of plain text$/,
  );
});

test("the environment's server and token serve the first cluster alone", async () => {
  const [first, second] = [await serve(answering()), await serve(answering())];
  const env = { PROMETHEUS_URL: first.url, PROMETHEUS_TOKEN: "secret" };
  const clusters = [{ name: "eu" }, { name: "us", context: "us-admin" }, { name: "lab" }];
  const file = { clusters, prometheus: [{ cluster: "us", url: second.url }] };
  for (const cluster of ["eu", "us-admin"])
    await telemetryOf(file, env, cluster).prometheus?.range("up", window, signal);
  expect([first, second].map(({ requests }) => requests.map(({ headers }) => headers.authorization))).toEqual([
    ["Bearer secret"],
    [undefined],
  ]);
  expect(telemetryOf(file, env, "lab").collectors).toEqual([]);
});

test.each([
  [{ prometheus: {} }, "needs a url, or PROMETHEUS_URL"],
  [{ prometheus: { url: "prometheus:9090" } }, "must be a URL"],
  [{ loki: { url: "http://localhost", cluster: "prod" } }, '"prod" is not listed under clusters'],
  [{ loki: { url: "http://localhost", username: "ongrid" } }, "needs both username and passwordFile"],
  [{ loki: { url: "http://localhost", kernelLabels: {} } }, "only the kernel's stream has"],
])("%j is refused", (file, reason) => {
  expect(() => telemetryOf(file)).toThrow(reason);
});

test.each<[string, RequestListener]>([
  ["302 Found", (_, response) => response.writeHead(302, { location: "/login" }).end()],
  ["502 Bad Gateway", (_, response) => response.writeHead(502, { "content-encoding": "gzip" }).end()],
  ["502 Bad Gateway", (_, response) => response.writeHead(502).end("<html>nginx</html>")],
  [
    "its answer is not JSON, so the URL may lead to something else",
    (_, response) => response.end("<html>Sign in</html>"),
  ],
  [
    "its answer is not JSON, so the URL may lead to something else",
    (_, response) => response.end('{"data":{"resultType":"matrix","result":[{"metric":{},"values":[]}'),
  ],
  ["its answer is larger than 32 MiB", (_, response) => response.end(Buffer.alloc(33 * 2 ** 20, " "))],
])("a failure is named: %s", async (reason, listener) => {
  const { url, requests } = await serve(listener);
  await expect(telemetryOf({ prometheus: { url } }).prometheus?.range("up", window, signal)).rejects.toThrow(
    new Error(`Prometheus: ${reason}`),
  );
  expect(requests).toHaveLength(1);
});

test("a server that never answers is one gap, and the report is still made", async () => {
  const { url } = await serve(() => {});
  const { report } = await investigateShop([], {
    collectors: telemetryOf({ prometheus: { url, timeoutSeconds: 0.2 } }).collectors,
  });
  expect(report.gaps.filter(({ source }) => source === "prometheus")).toEqual([
    { source: "prometheus", reason: expect.stringContaining("no answer within 0.2 s") },
  ]);
});

test("where the server will not say which instrumentation it has, all is asked for", async () => {
  const { url } = await serve(async (request, response) => {
    if ((await text(request)).includes("count_over_time")) return response.writeHead(422).end();
    answering([ofService("requests:rate", "pay", level(1))])(request, response);
  });
  const [collector] = telemetryOf({ prometheus: { url } }).collectors;
  expect((await collector?.traffic?.(["shop"], window, signal))?.coverage).toMatchObject([{ outcome: "collected" }]);
});

test("a warning makes the evidence partial, and another namespace's series are left out", async () => {
  const mine = ofService("requests:rate", "pay", level(1));
  const theirs = { ...mine, metric: { ...mine.metric, namespace: "bank" } };
  const { url } = await serve(answering([mine, theirs], { warnings: ["a store did not answer"] }));
  const [collector] = telemetryOf({
    prometheus: { url, presets: [], queries: { "service:requests:rate": "mine" } },
  }).collectors;
  expect(await collector?.traffic?.(["shop"], window, signal)).toMatchObject({
    records: [{ content: { labels: { namespace: "shop" } } }],
    coverage: [{ outcome: "truncated", reason: "a store did not answer" }],
  });
});

test.each([
  [{ warnings: ["PromQL info: metric might not be a counter"] }, []],
  [{ warnings: ["receive series from store: timeout"] }, ["receive series from store: timeout"]],
  [{ isPartial: true }, ["some of its stores did not answer"]],
])("an answer with %j is partial only if data may be missing", async (more, warnings) => {
  const matrix = await parseMatrix({ status: "success", data: { resultType: "matrix", result: [] }, ...more });
  expect(matrix.warnings).toEqual(warnings);
});
