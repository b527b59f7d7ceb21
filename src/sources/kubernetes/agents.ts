import http from "node:http";
import https from "node:https";
import ipaddr from "ipaddr.js";
import type { KubeContext } from "./kubeconfig.ts";

/** Shorter than any load balancer keeps an idle connection. */
export const IDLE_MS = 15_000;

/** A write gets a `fresh` connection: if a kept one turned out closed, nobody could tell whether it had arrived. */
export type Agents = Record<"kept" | "fresh", http.Agent>;

/** One entry of NO_PROXY, as Go reads it: a range, or a host or domain, perhaps with a port. */
function exempts(entry: string, host: string, port: string): boolean {
  if (ipaddr.isValidCIDR(entry)) {
    return ipaddr.isValid(host) && ipaddr.subnetMatch(ipaddr.parse(host), { in: [ipaddr.parseCIDR(entry)] }) === "in";
  }
  const name = entry.replace(new RegExp(`:${port}$`), "").replace(/^\*(?=\.)|^\[|\]$/g, "");
  return entry === "*" || host === name || (name !== "" && host.endsWith(name.startsWith(".") ? name : `.${name}`));
}

/** As for kubectl. A pod's own API server is never behind a proxy. */
export function proxyFor({ cluster, isInCluster }: KubeContext, env: NodeJS.ProcessEnv): string | undefined {
  if (cluster["proxy-url"] || isInCluster) return cluster["proxy-url"];
  const { protocol, hostname, port } = new URL(cluster.server);
  const isSecure = protocol === "https:";
  const proxy = isSecure ? env.HTTPS_PROXY || env.https_proxy : env.HTTP_PROXY || env.http_proxy;
  const listed = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  const isDirect = ["localhost", "127.0.0.0/8", "::1", ...listed].some((entry) =>
    exempts(entry.trim(), hostname.replace(/^\[|\]$/g, ""), port || (isSecure ? "443" : "80")),
  );
  if (!proxy || isDirect) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}

async function agentFor(server: string, proxy: string | undefined, keepAlive: boolean): Promise<http.Agent> {
  const options = { keepAlive, timeout: IDLE_MS };
  if (!proxy) return new (server.startsWith("https:") ? https : http).Agent(options);
  if (!proxy.startsWith("socks")) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, options);
  // With kubectl it is the proxy that looks names up. This agent's time-out would end a quiet watch too.
  return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy.replace("socks5:", "socks5h:"), { keepAlive });
}

export async function agentsFor(context: KubeContext, env: NodeJS.ProcessEnv): Promise<Agents> {
  const [{ server }, proxy] = [context.cluster, proxyFor(context, env)];
  return { kept: await agentFor(server, proxy, true), fresh: await agentFor(server, proxy, false) };
}
