import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import http2, { type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";
import { text as allOf } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { certificateIn } from "../servers/certificate.ts";

const never = new AbortController().signal;
const { NGHTTP2_CANCEL, NGHTTP2_INTERNAL_ERROR, NGHTTP2_REFUSED_STREAM } = http2.constants;

type Handler = (request: Http2ServerRequest, response: Http2ServerResponse, sockets: Socket[]) => unknown;

/** Speaks both versions, as an API server does. */
async function serve(handle: Handler, { maxConcurrentStreams = 250, deadlineMs = 15_000 } = {}) {
  const folder = await temporaryFolder();
  const files = certificateIn(folder, "api.test");
  const tls = { cert: readFileSync(files.cert), key: readFileSync(files.key) };
  const sockets: Socket[] = [];
  const server = http2.createSecureServer({ ...tls, allowHTTP1: true, settings: { maxConcurrentStreams } }, (...both) =>
    handle(...both, sockets),
  );
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  const kubeconfig = join(folder, "config");
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": files.cert };
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      "current-context": "c",
      clusters: [{ name: "c", cluster }],
      users: [{ name: "u", user: { token: "t", as: "ada" } }],
      contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    }),
  );
  return { sockets, client: await connectCluster({ kubeconfig, env: {}, deadlineMs }) };
}

const version: Handler = (request, response) => response.end(request.httpVersion);

test("a burst of reads shares one connection, and a watch and a write each have their own", async () => {
  const { client, sockets } = await serve(({ httpVersion, headers }, response) =>
    response.end(`${httpVersion} ${headers.authorization} ${headers["impersonate-user"]}`),
  );
  const answers = await Promise.all(Array.from({ length: 60 }, () => client.text({ path: "/" }, never)));
  expect([...new Set(answers)]).toEqual(["2.0 Bearer t ada"]);
  expect(sockets).toHaveLength(1);
  expect(await allOf(await client.stream({ path: "/", query: { watch: true } }, never))).toMatch(/^1\.1/);
  const write = { method: "PATCH", contentType: "application/json", body: {} } as const;
  expect(await client.text({ path: "/", write }, never)).toMatch(/^1\.1/);
  expect(sockets).toHaveLength(3);
});

test("a long answer arrives whole, with characters that lie across its frames", async () => {
  const log = "größe €\n".repeat(1_000_000);
  const { client } = await serve((_, response) => response.end(log));
  expect((await allOf(await client.stream({ path: "/" }, never))) === log).toBe(true);
});

test.each<[string, Handler]>([
  ["its stream is cancelled", ({ stream }) => stream.destroy(Object.assign(new Error(), { code: "ABORT_ERR" }))],
  ["its stream is reset with no error", ({ stream }) => stream.destroy()],
  ["its stream fails", ({ stream }) => stream.destroy(new Error("the kubelet went away"))],
  ["its connection is lost", (_request, _response, sockets) => sockets[0]?.destroy()],
  ["its session is cancelled", ({ stream }) => stream.session?.destroy(undefined, NGHTTP2_CANCEL)],
  ["its session fails", ({ stream }) => stream.session?.destroy(undefined, NGHTTP2_INTERNAL_ERROR)],
])("a log is not taken for whole when %s", async (_, cut) => {
  let cutNow = () => {};
  const { client } = await serve((request, response, sockets) => {
    if (request.url === "/next") return version(request, response, sockets);
    response.write("first line\n");
    cutNow = () => void cut(request, response, sockets);
  });
  const reading = async () => {
    for await (const _chunk of await client.stream({ path: "/" }, never)) cutNow();
  };
  await expect(reading()).rejects.toThrow();
  expect(await client.text({ path: "/next" }, never)).toBe("2.0");
});

test.each<[string, Handler]>([
  ["is refused", ({ stream }) => stream.close(NGHTTP2_REFUSED_STREAM)],
  ["loses its connection", (_request, _response, sockets) => sockets[0]?.destroy()],
])("a read that %s before any answer is sent again", async (_, fail) => {
  let asked = 0;
  const { client } = await serve((...all) => (++asked === 1 ? fail : version)(...all));
  expect(await client.text({ path: "/" }, never)).toBe("1.1");
  expect(await client.text({ path: "/" }, never)).toBe("2.0");
});

test("a server that asks for a new connection finishes the reads of the old one", async () => {
  const { client, sockets } = await serve(({ stream }, response) => {
    stream.session?.close();
    setTimeout(() => response.end("whole"), 50);
  });
  expect([await client.text({ path: "/" }, never), await client.text({ path: "/" }, never)]).toEqual([
    "whole",
    "whole",
  ]);
  expect(sockets).toHaveLength(2);
});

test("silent reads hold up no others, even where the server takes few at once", async () => {
  const handle: Handler = (...all) => all[0].url === "/silent" || version(...all);
  const { client } = await serve(handle, { maxConcurrentStreams: 3 });
  await client.text({ path: "/" }, never);
  const over = new AbortController();
  const silent = Promise.allSettled([1, 2, 3].map(() => client.stream({ path: "/silent" }, over.signal)));
  expect(await client.text({ path: "/" }, never)).toBe("2.0");
  over.abort();
  expect((await silent).map(({ status }) => status)).toEqual(Array(3).fill("rejected"));
});

test("a log that is left half read is not reset, and the reads beside it go on", async () => {
  const resets: number[] = [];
  let finish = () => {};
  const { client, sockets } = await serve((request, response, all) => {
    if (request.url === "/next") return version(request, response, all);
    request.stream.on("close", () => resets.push(request.stream.rstCode));
    response.write("line\n".repeat(1_000_000));
    if (request.url === "/beside") finish = () => response.end("last\n");
  });
  const beside = allOf(await client.stream({ path: "/beside" }, never));
  for await (const _chunk of await client.stream({ path: "/left" }, never)) break;
  expect(await client.text({ path: "/next" }, never)).toBe("2.0");
  expect(resets).toEqual([]);
  finish();
  expect((await beside).length).toBe(5_000_005);
  await expect.poll(() => sockets[0]?.destroyed).toBe(true);
});

test("a connection that gave no answer in time is not used again", async () => {
  const handle: Handler = (...all) => all[2].length === 1 || version(...all);
  const { client } = await serve(handle, { deadlineMs: 1500 });
  await expect(client.text({ path: "/" }, never)).rejects.toThrow("no answer within");
  expect(await client.text({ path: "/" }, never)).toBe("2.0");
});
