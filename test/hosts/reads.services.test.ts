import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { hostsSection, probesSection } from "../../src/config/hosts.ts";
import { runCommand } from "../../src/hosts/bash.ts";
import { type Fleet, onHosts, onPaths, openFleet } from "../../src/hosts/fleet.ts";
import type { Host } from "../../src/hosts/host.ts";
import { probeDns, probeHttp, probeTcp } from "../../src/hosts/probes/probes.ts";
import { findLargeFiles, readDiskUsage, statFile } from "../../src/hosts/reads/disk.ts";
import { readLoad } from "../../src/hosts/reads/load.ts";
import { readProcesses } from "../../src/hosts/reads/processes.ts";
import { closedPort, startSshd } from "./sshd.ts";

const probes = probesSection.parse(undefined);
let sshd: Awaited<ReturnType<typeof startSshd>>;
let fleet: Fleet;
let logs: string;

beforeAll(async () => {
  sshd = await startSshd("remote");
  logs = join(sshd.folder, "logs");
  mkdirSync(join(logs, "old"), { recursive: true });
  writeFileSync(join(logs, "app.log"), "started\nerror: login with password=hunter2x failed\nit's $(done)\n");
  writeFileSync(join(logs, "old", "app.log.1"), "error: earlier\n");
  writeFileSync(join(logs, "old", "app.log.2.gz"), gzipSync("error: earliest\n"));
  writeFileSync(join(logs, "old", "big one"), "a line that is repeated\n".repeat(300_000));
  writeFileSync(join(sshd.folder, "private"), "not for reading\n");
  symlinkSync(join(sshd.folder, "private"), join(logs, "link.txt"));
  symlinkSync(join(logs, "app.log"), join(logs, "current"));
  execFileSync("mkfifo", [join(logs, "pipe")]);
  const shared = { sudo: false, logDirectories: [logs] };
  fleet = openFleet(
    hostsSection.parse([
      { ...sshd.entry, ...shared },
      { name: "local", local: true, ...shared },
    ]),
  );
});
afterAll(async () => {
  fleet.close();
  await sshd.stop();
});

describe.each(["remote", "local"])("on a %s host", (name) => {
  const host = (signal?: AbortSignal) => fleet.find(name, signal) as Host;
  const bash = (command: string) => runCommand(host(), command.replaceAll("LOGS", logs));

  test("a CPU hog is named by PID", async () => {
    const hog = spawn("sh", ["-c", "while :; do :; done"], { stdio: "ignore" });
    onTestFinished(() => void hog.kill());
    const { text } = await readProcesses(host());
    expect(text.split("Top memory")[0]).toMatch(new RegExp(`PID ${hog.pid} sh: CPU [1-9]`));
  });

  test("a large file is found, and each path has its own result", async () => {
    const paths = [logs, join(logs, "absent"), "/proc"];
    expect(
      await onPaths(fleet, [name], paths, (one, path) => findLargeFiles(one, path, { minBytes: 1e6 })),
    ).toMatchObject([
      { status: "collected", text: expect.stringMatching(/6\.9 MiB .*old\/big one$/) },
      { status: "failed", notes: expect.arrayContaining([expect.stringContaining("No such file")]) },
      { status: "failed", notes: [expect.stringContaining("never walked")] },
    ]);
    expect((await readDiskUsage(host(), logs)).text).toContain(`6.9 MiB  ${logs}/old`);
    expect((await statFile(host(), join(logs, "old", "big one"))).text).toContain("regular file, 7200000 bytes");
  });

  test("a closed port is told from an open one, and a redirect is not followed", async () => {
    const requests: string[] = [];
    const server = createServer((request, response) => {
      requests.push(`${request.method} ${request.url}`);
      response.writeHead(302, { location: "/next?code=1" }).end("the body");
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    expect((await probeTcp(host(), probes, "127.0.0.1", port)).text).toContain("is open");
    expect((await probeTcp(host(), probes, "127.0.0.1", await closedPort())).text).toContain(
      "is closed: connection refused",
    );
    expect((await probeHttp(host(), probes, `http://127.0.0.1:${port}/healthz`)).text).toMatch(
      /HTTP 302 .*\/next, not followed/,
    );
    expect(requests).toEqual(["HEAD /healthz"]);
    expect((await probeDns(host(), probes, "localhost")).text).toMatch(/localhost resolves to .*127\.0\.0\.1/);
  });

  test.each([
    ["grep -F '$(done)' LOGS/app.log", "it's $(done)"],
    ["head -1 LOGS/current", "started"],
    ["tail -c 8 LOGS/app.log", "$(done)"],
    ["grep -r earl LOGS", "LOGS/old/app.log.1:error: earlier"],
    ["grep -l error LOGS/*.log LOGS/old/*.1", "LOGS/app.log\nLOGS/old/app.log.1"],
    ["zgrep -h error LOGS/old/app*", "error: earlier\nerror: earliest"],
    ["wc -l 'LOGS/old/big one'", "300000"],
    ["du -sm LOGS/o* | cut -f2", "LOGS/old"],
    ["grep password LOGS/app.log | cut -d= -f2", "[redacted] failed"],
    ["grep -o 'hunt.*' LOGS/app.log", ""],
    ["grep absent LOGS/app.log", ""],
  ])("%s", async (command, text) => {
    expect(await bash(command)).toEqual({
      status: text ? "collected" : "empty",
      text: text.replaceAll("LOGS", logs),
      notes: [],
    });
  });

  test.each([
    ["cat LOGS/link.txt", "outside the readable folders"],
    ["cat LOGS/pipe", "not a regular file"],
    ["grep a LOGS/absent | wc -l", "does not exist"],
  ])("%s fails with its reason", async (command, reason) => {
    expect(await bash(command)).toEqual({ status: "failed", text: "", notes: [expect.stringContaining(reason)] });
  });

  test("a pattern that backtracks is stopped, and costs no other command its answer", async () => {
    const endless = bash("head -1 'LOGS/old/big one' | grep -E '(.*.*)*.*.*x'");
    const others = [bash("cat LOGS/app.log | grep -c started"), endless.then(() => bash("cat LOGS/app.log | wc -l"))];
    expect(await endless).toEqual({ status: "failed", text: "", notes: [expect.stringContaining("took too long")] });
    expect((await Promise.all(others)).map(({ text }) => text)).toEqual(["1", "3"]);
  });

  test("Cancel ends a filter, and those that wait for their turn", async () => {
    const cancel = new AbortController();
    const command = `head -1 '${logs}/old/big one' | grep -E '(.*.*)*.*.*x'`;
    const endless = [1, 2, 3].map(() => runCommand(host(cancel.signal), command));
    await Promise.race(endless);
    cancel.abort();
    const ended = await Promise.allSettled(endless);
    expect(ended.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected", "rejected"]);
  });

  test("a count over output that was cut is not passed off as whole", async () => {
    expect(await bash("cat 'LOGS/old/big one' | wc -l")).toMatchObject({ status: "truncated" });
  });

  test.each(["ps -u e", "ps -C e -u no-such-user", "ps ax -o e", "ps -U e"])(
    "%s shows no environment",
    async (command) => {
      expect((await bash(`${command} | grep -v /usr/bin/env | grep -c LC_ALL=C`)).text).toMatch(/^0?$/);
    },
  );

  test("a program ends at its deadline, and on Cancel", async () => {
    expect(await host().run(["sh", "-c", "echo begun; sleep 600"], { seconds: 2 })).toMatchObject({ timedOut: true });
    const cancel = new AbortController();
    const pidFile = join(sshd.folder, `${name}.pid`);
    const running = host(cancel.signal).run(["sh", "-c", 'echo $$ >"$0"; exec sleep 600', pidFile], { seconds: 10 });
    const pid = await vi.waitUntil(() => existsSync(pidFile) && readFileSync(pidFile, "utf8").trim(), 30_000);
    cancel.abort();
    await expect(running).rejects.toThrow("cancelled");
    await vi.waitUntil(() => !existsSync(`/proc/${pid}`), 30_000);
  });
});

test("many reads at once share a connection without exceeding sshd's sessions", async () => {
  const host = fleet.find("remote") as Host;
  const readings = await Promise.all(Array.from({ length: 40 }, () => runCommand(host, "uname")));
  expect(new Set(readings.map(({ text }) => text))).toEqual(new Set(["Linux"]));
});

test("each host has its own result, and a host with another key is not trusted", async () => {
  const knownHostsFile = join(sshd.folder, "known_hosts");
  writeFileSync(knownHostsFile, `[127.0.0.1]:${sshd.entry.port} ${sshd.entry.hostKey}\n`);
  execFileSync("ssh-keygen", ["-H", "-f", knownHostsFile], { stdio: "ignore" });
  const mixed = openFleet(
    hostsSection.parse([
      { ...sshd.entry, name: "known", hostKey: undefined, knownHostsFile },
      { ...sshd.entry, name: "impostor", hostKey: readFileSync(join(sshd.folder, "client.pub"), "utf8") },
      { ...sshd.entry, name: "down", port: await closedPort() },
    ]),
  );
  onTestFinished(mixed.close);
  expect(await onHosts(mixed, ["known", "impostor", "down", "typo"], readLoad)).toMatchObject([
    { host: "known", status: "collected", text: expect.stringContaining("Load: ") },
    { host: "impostor", status: "failed", notes: [expect.stringContaining("is not the configured one")] },
    { host: "down", status: "failed", notes: [expect.stringContaining("ECONNREFUSED")] },
    { host: "typo", status: "failed", notes: [expect.stringContaining("Listed: known, impostor, down")] },
  ]);
});
