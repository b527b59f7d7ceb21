import { createHash } from "node:crypto";
import type { Duplex } from "node:stream";
import pTimeout from "p-timeout";
import type { Client, ConnectConfig, ServerHostKeyAlgorithm } from "ssh2";
import type { SshHostConfig, SshLogin } from "../../config/hosts.ts";
import { InputError } from "../../config/input-error.ts";
import { parseKey, readKeyFile, trustedKeys } from "./host-keys.ts";
import { ssh2 } from "./ssh-library.ts";

const CONNECT_MS = 10_000;

/** `onGone` is called when the connection fails to open, and when it ends. */
type Connect = (onGone: () => void, tunnel?: Duplex) => Promise<Client>;

function direct(login: SshLogin, role = ""): Connect {
  const { address, port, user, identityFile } = login;
  const keys = trustedKeys(login);
  const privateKey = readKeyFile(identityFile);
  if (!parseKey(privateKey, identityFile).isPrivateKey()) {
    throw new InputError(`${identityFile} is a public key; identityFile needs the private one.`);
  }
  const algorithms = keys.flatMap(({ type }) => (type === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256"] : [type]));
  const settings: ConnectConfig = {
    host: address,
    port,
    username: user,
    privateKey,
    readyTimeout: CONNECT_MS,
    keepaliveInterval: 5_000,
    algorithms: { serverHostKey: [...new Set(algorithms)] as ServerHostKeyAlgorithm[] },
  };
  return (onGone, sock) =>
    new Promise((resolve, reject) => {
      const client = new (ssh2().Client)();
      const fail = (reason: string): void => {
        onGone();
        reject(new Error(`SSH to ${role}${user}@${address}:${port} failed: ${reason}`));
      };
      const hostVerifier = (presented: Buffer): boolean => {
        if (keys.some((key) => key.getPublicSSH().equals(presented))) return true;
        const fingerprint = createHash("sha256").update(presented).digest("base64").replace(/=+$/, "");
        fail(`its host key SHA256:${fingerprint} is not the configured one, so nothing was sent`);
        return false;
      };
      client
        .on("ready", () => resolve(client.setNoDelay(true)))
        .on("error", (error) => fail(error.message))
        .on("close", () => fail("the connection closed"))
        .connect({ ...settings, sock, hostVerifier });
    });
}

function tunnelTo(jump: Client, { address, port }: SshLogin): Promise<Duplex> {
  const opening = new Promise<Duplex>((resolve, reject) => {
    jump.forwardOut("127.0.0.1", 0, address, port, (error, tunnel) => (error ? reject(error) : resolve(tunnel)));
  });
  return pTimeout(opening, { milliseconds: CONNECT_MS, message: "no answer" });
}

/** Reads the keys now. As with `ssh -J`, a jump host only carries the connection: it runs nothing, and sees nothing. */
export function connectorOf(host: SshHostConfig): Connect {
  const target = { ...host, address: host.address ?? host.name };
  const connect = direct(target);
  if (!host.jump) return connect;
  const { identityFile = host.identityFile, knownHostsFile = host.knownHostsFile, address } = host.jump;
  const connectJump = direct({ ...host.jump, identityFile, knownHostsFile }, "the jump host ");

  return async (onGone) => {
    const jump = await connectJump(onGone);
    const end = (): void => {
      onGone();
      jump.end();
    };
    const tunnel = await tunnelTo(jump, target).catch((cause: Error) => {
      end();
      const way = `The jump host ${address} opened no way to ${target.address}:${target.port}`;
      throw new Error(`${way}: ${cause.message}`, { cause });
    });
    return connect(end, tunnel);
  };
}
