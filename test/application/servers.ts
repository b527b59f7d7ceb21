import assert from "node:assert";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "../database/fixture.ts";
import { closedPort } from "../hosts/sshd.ts";
import { waitFor } from "../servers/wait.ts";

/** Takes a step that undoes something, to run at the end: of the test, unless a benchmark gives its own. */
export type Defer = (undo: () => unknown) => void;

/** Resolves once `url` answers. */
export async function startServer(program: string, flags: string[], url: string, defer: Defer = onTestFinished) {
  const server = spawn(program, flags, { stdio: "ignore" });
  await once(server, "spawn");
  const exited = once(server, "exit");
  defer(async () => {
    server.kill("SIGKILL");
    await exited;
  });
  await waitFor(async () => assert((await fetch(url)).ok, `${program} is not ready`), 120_000);
  return new URL(url).origin;
}

/** It takes spans on `host`, and answers queries on loopback. */
export async function startJaeger(host: string, defer?: Defer) {
  const ports = {
    "collector.http-server": `${host}:${await closedPort()}`,
    "collector.zipkin": `${host}:${await closedPort()}`,
    "query.http-server": `127.0.0.1:${await closedPort()}`,
  };
  const unused = ["admin.http.", "collector.grpc-server.", "query.grpc-server.", "http-server."];
  const agents = ["jaeger-binary", "jaeger-compact", "zipkin-compact"].map((name) => `processor.${name}.server-`);
  const flags = Object.entries(ports).map(([name, address]) => `--${name}.host-port=${address}`);
  for (const name of [...unused, ...agents]) flags.push(`--${name}host-port=127.0.0.1:${await closedPort()}`);
  const url = await startServer("jaeger-all-in-one", flags, `http://${ports["query.http-server"]}/api/services`, defer);
  const zipkin = `http://${ports["collector.zipkin"]}/api/v2/spans`;
  return { url, zipkin, collector: `http://${ports["collector.http-server"]}/api/traces` };
}

async function startPrometheusIn(folder: string, config: object, defer?: Defer) {
  await writeFile(join(folder, "config.yml"), JSON.stringify(config));
  const address = `127.0.0.1:${await closedPort()}`;
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
  ];
  return startServer("prometheus", flags, `http://${address}/-/ready`, defer);
}

/** It scrapes nothing, and holds these lines of OpenMetrics. */
export async function startPrometheusOn(series: Iterable<string>, folder: string, defer?: Defer) {
  await writeFile(join(folder, "samples"), series);
  await writeFile(join(folder, "samples"), "# EOF\n", { flag: "a" });
  await promisify(execFile)("promtool", ["tsdb", "create-blocks-from", "openmetrics", "samples", "data"], {
    cwd: folder,
  });
  return startPrometheusIn(folder, {}, defer);
}

export async function startPrometheus(targets: { targets: string[]; labels: object }[]) {
  const scrape_configs = [{ job_name: "shop", static_configs: targets }];
  return startPrometheusIn(await temporaryFolder(), { global: { scrape_interval: "3s" }, scrape_configs });
}

/** Lets pods reach a server that listens on loopback. Gives the port on `host`. */
export async function expose(host: string, port: number) {
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) socket.on("error", () => socket.destroy()).unref();
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
