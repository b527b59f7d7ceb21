import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { type AddressInfo, connect } from "node:net";
import { dirname, join } from "node:path";
import type { TLSSocket } from "node:tls";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { connectCluster } from "../../src/sources/kubernetes/client.ts";
import { temporaryFolder } from "../database/fixture.ts";
import { certificateIn } from "../servers/certificate.ts";

const never = new AbortController().signal;

async function listening(server: http.Server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** A server that tells each caller who it seems to be, and a folder of kubeconfigs. Each cluster is a path on it. */
async function setUp() {
  const folder = await temporaryFolder();
  const [own, client] = [certificateIn(folder, "api.test"), certificateIn(folder, "ada")];
  const seen = { connections: 0, tunnels: [] as string[], revoked: "", dropsNext: false };
  const answer = (request: http.IncomingMessage, response: http.ServerResponse) => {
    if (seen.dropsNext) {
      seen.dropsNext = false;
      return request.socket.destroy();
    }
    const headers = Object.entries(request.headers).filter(([name]) => /^(authorization|impersonate)/.test(name));
    const name = (request.socket as TLSSocket).getPeerCertificate?.().subject?.CN;
    response.statusCode = request.headers.authorization === `Bearer ${seen.revoked}` ? 401 : 200;
    response.end(JSON.stringify({ path: request.url?.split("?")[0], name, ...Object.fromEntries(headers) }));
  };
  const tls = {
    cert: readFileSync(own.cert),
    key: readFileSync(own.key),
    requestCert: true,
    rejectUnauthorized: false,
  };
  const port = await listening(https.createServer(tls, answer).on("connection", () => seen.connections++));
  const plainPort = await listening(http.createServer(answer));
  const proxyPort = await listening(
    http.createServer().on("connect", (request, near) => {
      seen.tunnels.push(request.url ?? "");
      const far = connect(port, "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
      near
        .on("error", () => undefined)
        .pipe(far.on("error", () => undefined))
        .pipe(near);
    }),
  );

  function write(name: string, content: string) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o700 });
    return join(folder, name);
  }
  /** Every file calls its entries by the same names, as those of kubeadm do. */
  function config(name: string, user: object = { token: name }, cluster: object = {}, rest: object = {}) {
    const address = { server: `https://127.0.0.1:${port}/${name}`, "certificate-authority": own.cert, ...cluster };
    const contexts = [{ name: "admin", context: { cluster: "c", user: "u", namespace: name } }];
    const entries = { clusters: [{ name: "c", cluster: address }], users: [{ name: "u", user }], contexts };
    return write(`${name}/config`, stringify({ "current-context": "admin", ...entries, ...rest }));
  }
  const envOf = (files: string[], more = {}) => ({
    PATH: process.env.PATH,
    HOME: folder,
    KUBECONFIG: files.join(":"),
    ...more,
  });

  async function open(files: string[], more = {}) {
    const cluster = await connectCluster({ env: envOf(files, more) });
    return { ...cluster, ask: async () => JSON.parse(await cluster.text({ path: "/api/v1/nodes/x" }, never)) };
  }
  /** Expects ongrid to call as kubectl does, and gives how. */
  async function likeKubectl(files: string[], more = {}) {
    const kubectl = (...args: string[]) => promisify(execFile)("kubectl", args, { env: envOf(files, more) });
    const { contexts } = JSON.parse((await kubectl("config", "view", "--minify", "-o", "json")).stdout);
    const theirs = JSON.parse((await kubectl("get", "--raw", "/api/v1/nodes/x")).stdout);
    const ours = await open(files, more);
    expect([ours.cluster, ours.namespace]).toEqual([contexts[0].name, contexts[0].context.namespace ?? "default"]);
    expect(await ours.ask()).toEqual(theirs);
    return theirs;
  }
  /** A plugin that notes each run, and numbers its tokens. */
  function plugin(name: string, status = "", settings: object = {}) {
    const runs = write(`${name}/runs`, "");
    const apiVersion = "client.authentication.k8s.io/v1";
    write(
      `${name}/login`,
      `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" | grep . >>${runs}
echo '{"apiVersion":"${apiVersion}","kind":"ExecCredential","status":{${status}"token":"'"$1$REGION-$(wc -l <${runs})"'"}}'`,
    );
    const env = [{ name: "REGION", value: "-eu" }];
    const exec = { apiVersion, command: "./login", args: ["t"], env, interactiveMode: "Never", ...settings };
    return {
      exec,
      runs: () =>
        readFileSync(runs, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
    };
  }
  return { folder, client, seen, plainPort, proxyPort, write, config, envOf, open, likeKubectl, plugin };
}

test("of several files, the first to name a thing gives it, as with kubectl", async () => {
  const { folder, write, config, likeKubectl } = await setUp();
  const [staging, prod] = [config("staging"), config("prod", { token: "prod", as: "root" })];
  const asStaging = { path: "/staging/api/v1/nodes/x", authorization: "Bearer staging" };
  expect(await likeKubectl([staging, prod])).toEqual(asStaging);
  expect(await likeKubectl([join(folder, "missing"), "", write("empty", ""), staging, prod, staging])).toEqual(
    asStaging,
  );
  expect(await likeKubectl([prod, staging])).toMatchObject({ authorization: "Bearer prod" });

  const contexts = [{ name: "mixed", context: { cluster: "c", user: "me" } }];
  const users = [{ name: "me", user: { token: "mine" } }];
  const mine = write("mine", stringify({ "current-context": "mixed", clusters: null, contexts, users }));
  expect(await likeKubectl([mine, staging, prod])).toEqual({ ...asStaging, authorization: "Bearer mine" });
  expect(await likeKubectl([config("none", undefined, {}, { "current-context": "" }), mine])).toMatchObject({
    path: "/none/api/v1/nodes/x",
    authorization: "Bearer mine",
  });
  write(".kube/config", `\ufeff${readFileSync(staging, "utf8").replaceAll("\n", "\r\n")}`);
  expect(await likeKubectl([])).toEqual(asStaging);
});

test("what kubectl refuses is refused, and never answered from another cluster", async () => {
  const { folder, write, config, envOf, open } = await setUp();
  const prod = config("prod");
  write(".kube/config", readFileSync(prod, "utf8"));
  const twice = [1, 2].map(() => ({ name: "u", user: { token: "t" } }));
  const refusals: [string[], string][] = [
    [[write("stale", "current-context: gone"), prod], 'no cluster for the context "gone"'],
    [[config("twice", undefined, {}, { users: twice })], "two entries share a name"],
    [[write("broken", "clusters: ["), prod], "Cannot read the kubeconfig"],
    [[join(folder, "missing")], "There is no kubeconfig"],
  ];
  for (const [files, words] of refusals) {
    const options = { env: envOf(files), stdio: "pipe" } as const;
    expect(() => execFileSync("kubectl", ["config", "view", "--minify"], options)).toThrow();
    await expect(open(files)).rejects.toThrow(words);
  }
});

test("each way to say who one is gives the server what kubectl gives it", async () => {
  const { client, plainPort, write, config, likeKubectl, open } = await setUp();
  write("file/token", "from-file\n");
  const file = config("file", { tokenFile: "token" });
  expect(await likeKubectl([config("other", undefined, {}, { users: [] }), file])).toMatchObject({
    authorization: "Bearer from-file",
  });
  await likeKubectl([config("both", { token: "inline", tokenFile: "../file/token" })]);
  await likeKubectl([config("basic", { username: "ada", password: "pw" })]);
  const certified = { "client-certificate": client.cert, "client-key-data": readFileSync(client.key, "base64") };
  expect(await likeKubectl([config("cert", certified, { "tls-server-name": "api.test" })])).toMatchObject({
    name: "ada",
  });
  const acting = { token: "t", as: "reader", "as-groups": ["a", "b"], "as-user-extra": { "x.io/why": ["rca"] } };
  expect(await likeKubectl([config("as", acting)])).toMatchObject({ "impersonate-user": "reader" });
  const jwt = `e30.${Buffer.from('{"exp":99999999999}').toString("base64url")}.x`;
  const oidc = { "id-token": jwt, "client-id": "c", "idp-issuer-url": `http://127.0.0.1:${plainPort}` };
  await likeKubectl([config("oidc", { "auth-provider": { name: "oidc", config: oidc } })]);
  const plain = config("plain", undefined, { server: `http://127.0.0.1:${plainPort}/` });
  expect(await likeKubectl([plain])).toEqual({ path: "/api/v1/nodes/x" });

  const { ask } = await open([file]);
  await ask();
  write("file/token", "rotated");
  await expect.poll(ask).toMatchObject({ authorization: "Bearer rotated" });
  const impostor = await open([config("impostor", undefined, { "certificate-authority": client.cert })]);
  await expect(impostor.ask()).rejects.toThrow("self-signed");
});

test("a plugin is told what kubectl tells it, and runs again only when its token has expired or was refused", async () => {
  const { seen, config, envOf, open, plugin } = await setUp();
  const { exec, runs } = plugin("eks", "", { provideClusterInfo: true });
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "a" } }];
  const files = [config("eks", { exec }, { extensions })];
  await promisify(execFile)("kubectl", ["get", "--raw", "/"], { env: envOf(files) });
  const { ask } = await open(files);
  await Promise.all([ask(), ask(), ask()]);
  expect(await ask()).toMatchObject({ authorization: "Bearer t-eu-2" });
  expect(runs()).toEqual([runs()[0], runs()[0]]);
  seen.revoked = "t-eu-2";
  expect(await Promise.all([ask(), ask()])).toMatchObject(Array(2).fill({ authorization: "Bearer t-eu-3" }));

  seen.revoked = "";
  const brief = await open([
    config("brief", { exec: plugin("brief", '"expirationTimestamp":"2020-01-01T00:00:00Z",').exec }),
  ]);
  await brief.ask();
  expect(await brief.ask()).toMatchObject({ authorization: "Bearer t-eu-2" });

  const failing = async (settings: object) => (await open([config("bad", { exec: { ...exec, ...settings } })])).ask();
  await expect(failing({ command: "no-such-plugin", installHint: "brew it" })).rejects.toThrow(
    "not installed. brew it",
  );
  await expect(failing({ command: "sh", args: ["-c", "echo session expired >&2; exit 3", "canary"] })).rejects.toThrow(
    /^the credential plugin sh failed \(3\): session expired$/,
  );
  await expect(failing({ command: "echo" })).rejects.toThrow("printed no ExecCredential");
});

test("a connection is used again, a read outlives its being closed, and a write is never repeated", async () => {
  const { seen, config, open } = await setUp();
  const { ask, text } = await open([config("prod")]);
  for (let count = 0; count < 10; count++) await ask();
  // The first showed that this server speaks no HTTP/2.
  expect(seen.connections).toBe(2);
  seen.dropsNext = true;
  await ask();
  seen.dropsNext = true;
  const write = { method: "PATCH", contentType: "application/json", body: {} } as const;
  await expect(text({ path: "/", write }, never)).rejects.toThrow("socket hang up");
  expect(seen.connections).toBe(4);
});

test("proxy-url and HTTPS_PROXY lead where they lead kubectl", async () => {
  const { seen, proxyPort, config, likeKubectl } = await setUp();
  const [proxy, server] = [`http://127.0.0.1:${proxyPort}`, "https://api.test:6443"];
  await likeKubectl([config("own", undefined, { server, "proxy-url": proxy })]);
  await likeKubectl([config("env", undefined, { server })], { HTTPS_PROXY: proxy, NO_PROXY: "example.com" });
  await likeKubectl([config("loopback")], { HTTPS_PROXY: proxy });
  expect(seen.tunnels).toEqual(Array(4).fill("api.test:6443"));
});
