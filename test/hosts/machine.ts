import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { basename, join } from "node:path";
import { hostsSection } from "../../src/config/hosts.ts";
import { setupScript } from "../../src/hosts/setup.ts";
import { waitFor } from "../servers/wait.ts";
import { prepareSshd } from "./sshd.ts";

const BASE_UNITS = {
  "machine.target": "Wants=dbus.socket dbus.service systemd-journald.socket systemd-journald.service",
  "dbus.socket": "[Socket]\nListenStream=/run/dbus/system_bus_socket",
  "dbus.service":
    "[Service]\nType=notify\nExecStart=/usr/bin/dbus-daemon --system --address=systemd: --nofork --nopidfile --systemd-activation",
  "systemd-journald.socket":
    "[Socket]\nListenStream=/run/systemd/journal/stdout\nListenDatagram=/run/systemd/journal/socket\nPassCredentials=yes",
  "systemd-journald.service": "[Service]\nType=notify\nExecStart=/lib/systemd/systemd-journald\nStandardOutput=null",
};

/**
 * A host with a real systemd, sudo and sshd, in namespaces of its own and prepared by the real host-setup script.
 * Needs root. `services` maps names to their [Service] lines; each is started.
 */
export async function startMachine(services: Record<string, string>, restartable: string[] = [], name = "web-1") {
  const { folder, configFile, entry } = await prepareSshd(name, "ongrid", () => []);
  mkdirSync(join(folder, "units"));
  const own = Object.entries(services).map(([unit, lines]) => [`${unit}.service`, `[Service]\n${lines}`]);
  for (const [unit, text] of [...Object.entries(BASE_UNITS), ...own]) {
    writeFileSync(join(folder, "units", unit), `[Unit]\nDefaultDependencies=no\n${text}\n`);
  }

  const hierarchy = /^\S+ (\S+) cgroup2 /m.exec(readFileSync("/proc/mounts", "utf8"))?.[1];
  const parent = /^0::(.*)/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1];
  if (!hierarchy || !parent) throw new Error("This test needs a mounted cgroup2 hierarchy.");
  const cgroup = join(hierarchy, parent, basename(folder));
  mkdirSync(cgroup);
  const boot = 'echo $$ >"$0/cgroup.procs"; exec unshare -mpnuiC --fork --kill-child --mount-proc sh "$1" "$2"';
  const outer = spawn("sh", ["-c", boot, cgroup, join(import.meta.dirname, "machine.sh"), folder], {
    stdio: ["ignore", "ignore", "inherit"],
  });
  const ended = once(outer, "exit");
  process.once("exit", () => outer.kill("SIGKILL"));

  const init = await waitFor(() => {
    const pid = execFileSync("pgrep", ["-x", "-P", String(outer.pid), "systemd"], { encoding: "utf8" });
    return pid.trim();
  });
  const enter = ["-t", init, "-m", "-p", "-n", "-u", "-i"];
  /** Runs a script as the machine's root. */
  const asRoot = (script: string): string =>
    execFileSync("nsenter", [...enter, "sh", "-e"], { input: script, encoding: "utf8", stdio: "pipe" });
  await waitFor(() => asRoot("systemctl is-active dbus\nsystemctl is-active systemd-journald"));
  // On a whole system, systemd-tmpfiles does this.
  asRoot("chgrp -R systemd-journal /run/log/journal\nchmod -R g+rXs /run/log/journal");
  const listed = { ...entry, restartable };
  const publicKey = readFileSync(`${entry.identityFile}.pub`, "utf8").split(" ").slice(0, 2).join(" ");
  asRoot(setupScript({ ...hostsSection.parse([listed])[0], user: entry.user, publicKey }));
  for (const [unit] of own) asRoot(`systemctl start ${unit}`);

  // The machine has a network of its own, so each connection is handed to an sshd inside it, as inetd would.
  const sockets = new Set<Socket>();
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    sockets.add(socket);
    const sshd = spawn("nsenter", [...enter, "/usr/sbin/sshd", "-i", "-f", configFile], {
      stdio: [socket, socket, "ignore"],
    });
    sshd.on("exit", () => socket.destroy());
  }).listen(entry.port, "127.0.0.1");
  await once(server, "listening");

  return {
    entry: listed,
    asRoot,
    async stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
      outer.kill("SIGKILL");
      await ended;
      await waitFor(() => execFileSync("find", [cgroup, "-depth", "-type", "d", "-delete"], { stdio: "pipe" }));
      rmSync(folder, { recursive: true });
    },
  };
}
