import { readFileSync } from "node:fs";
import type { OutgoingHttpHeaders } from "node:http";
import type { RequestOptions } from "node:https";
import { createSecureContext, type SecureContext } from "node:tls";
import { InputError } from "../../config/input-error.ts";
import { credentialPlugin } from "./credential-plugin.ts";
import type { KubeContext, UserEntry } from "./kubeconfig.ts";

/** TLS and authentication for one request. */
export interface Credentials {
  options: Omit<RequestOptions, "headers"> & { headers: OutgoingHttpHeaders; secureContext?: SecureContext };
  /** Present if others can be had. Call it on a 401. */
  discard?(): void;
}

/** So long stands what was read from files, which cost a burst of requests more than sending them does. */
const FILES_STAND_MS = 200;

function readSetting(base64: string | undefined, path: string | undefined): string | undefined {
  if (base64 || !path) return base64 ? Buffer.from(base64, "base64").toString() : undefined;
  try {
    return readFileSync(path, "utf8");
  } catch (cause) {
    throw new InputError(`Cannot read ${path}, which the kubeconfig names: ${Object(cause).code}`, { cause });
  }
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const extras = Object.entries(user["as-user-extra"] ?? {});
  return {
    ...(user.as && { "impersonate-user": user.as }),
    ...(user["as-uid"] && { "impersonate-uid": user["as-uid"] }),
    ...(user["as-groups"] && { "impersonate-group": user["as-groups"] }),
    ...Object.fromEntries(extras.map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values])),
  };
}

function storedAuthorization({ token, tokenFile, username, password }: UserEntry): string | undefined {
  let bearer = token;
  try {
    // The file goes first, since it is what gets rotated.
    bearer = readSetting(undefined, tokenFile)?.trim() || token;
  } catch (error) {
    if (!token) throw error;
  }
  if (bearer) return `Bearer ${bearer}`;
  return username && `Basic ${Buffer.from(`${username}:${password ?? ""}`).toString("base64")}`;
}

/** An `auth-provider`, such as oidc. The library takes 0.4 s and 70 MB to load, so only these users pay for it. */
async function providerOf({ "auth-provider": authProvider }: UserEntry): Promise<(() => Promise<unknown>) | undefined> {
  if (!authProvider) return undefined;
  const { KubeConfig } = await import("@kubernetes/client-node");
  const config = new KubeConfig();
  const cluster = { name: "cluster", server: "https://unused.invalid", skipTLSVerify: false };
  config.loadFromClusterAndUser(cluster, { name: "user", authProvider });
  let pending: Promise<unknown> | undefined;
  async function authorization(): Promise<unknown> {
    const options: { headers: OutgoingHttpHeaders } = { headers: {} };
    await config.applyToHTTPSOptions(options);
    return options.headers.Authorization;
  }
  // A refresh token may be good only once.
  return () => {
    pending ??= authorization().finally(() => {
      pending = undefined;
    });
    return pending;
  };
}

/** Tokens and certificates are rotated, so ask for each request. */
export async function credentialsOf(
  { cluster, user }: KubeContext,
  env: NodeJS.ProcessEnv,
): Promise<() => Promise<Credentials>> {
  const headers = impersonation(user);
  // Like kubectl, it sends no secret in the clear.
  if (cluster.server.startsWith("http:")) return async () => ({ options: { headers } });

  const ca = readSetting(cluster["certificate-authority-data"], cluster["certificate-authority"]);
  const servername = cluster["tls-server-name"];
  const tls = { ...(servername && { servername }), rejectUnauthorized: !cluster["insecure-skip-tls-verify"] };
  const plugin = user.exec && credentialPlugin(user.exec, cluster, ca, env);
  const provider = await providerOf(user);
  let last: { cert?: string; key?: string; secureContext: SecureContext } | undefined;
  function using(authorization: unknown, cert?: string, key?: string): Credentials {
    // Node would parse the keys again for each connection. It tells kept connections apart by `cert`.
    if (!last || last.cert !== cert || last.key !== key)
      last = { cert, key, secureContext: createSecureContext({ ca, cert, key }) };
    const all = { ...headers, ...(typeof authorization === "string" && { authorization }) };
    return { options: { ...tls, cert, secureContext: last.secureContext, headers: all } };
  }

  let stored: { at: number; authorization?: string; cert?: string; key?: string } | undefined;
  return async () => {
    if (!stored || performance.now() - stored.at > FILES_STAND_MS) {
      const cert = readSetting(user["client-certificate-data"], user["client-certificate"]);
      const key = readSetting(user["client-key-data"], user["client-key"]);
      stored = { at: performance.now(), authorization: storedAuthorization(user), cert, key };
    }
    const { cert, key } = stored;
    const authorization = stored.authorization ?? (await provider?.());
    if (authorization || cert || !plugin) return using(authorization, cert, key);
    const issued = await plugin.issue();
    const { token, clientCertificateData, clientKeyData } = issued;
    const credentials = using(token ? `Bearer ${token}` : undefined, clientCertificateData, clientKeyData);
    return { ...credentials, discard: () => plugin.refused(issued) };
  };
}
