import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { applyPatch } from "rfc6902";
import { pluralOf } from "../../src/kubernetes/kind-names.ts";
import type { Kind } from "../../src/kubernetes/objects.ts";
import { apiVersionOf, liveKinds } from "../../src/sources/kubernetes/resources.ts";

export interface ApiObject {
  kind: Kind;
  metadata: { uid: string; name: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

export interface Call {
  verb: "list" | "watch" | "get" | "log";
  kind: Kind;
  namespace?: string;
  name?: string;
  query: URLSearchParams;
}

/** A status to refuse with, or no answer beyond the headers. */
type Fault = { status: number; retryAfter?: number } | "silence";

interface Stored {
  kind: Kind;
  name: string;
  namespace?: string;
  json: string;
}

const REMEMBERED_CHANGES = 50_000;

/** Stands in for an API server, on loopback, where a real one cannot be made to fail or to hold 10,000 running pods. */
export async function startApiServer(kubeconfig: string, contextNamespace = "default") {
  const objects = new Map<Kind, Map<string, Stored>>(liveKinds.map((kind) => [kind, new Map()]));
  const kindsByPlural = new Map(liveKinds.map((kind) => [pluralOf(kind).toLowerCase(), kind]));
  const installed = new Map<string, { apiVersion: string; plural: string; shortNames?: string[] }>();
  const watches = new Map<ServerResponse, Call>();
  const pages = new Map<string, { items: string[]; version: number }>();
  const changes: (Stored & { line: string })[] = [];
  let version = 1;
  const covers = (call: Call, { kind, namespace }: Stored) =>
    call.kind === kind && (!call.namespace || call.namespace === namespace);
  const gone = JSON.stringify({
    type: "ERROR",
    object: { kind: "Status", code: 410, message: "too old resource version" },
  });

  function change(type: string, object: ApiObject) {
    const { kind, metadata } = object;
    const json = JSON.stringify({
      apiVersion: installed.get(kind)?.apiVersion ?? apiVersionOf(kind),
      ...object,
      metadata: { ...metadata, resourceVersion: `${++version}` },
    });
    const stored = { kind, name: metadata.name, namespace: metadata.namespace, json };
    if (type === "DELETED") objects.get(kind).delete(metadata.uid);
    else objects.get(kind).set(metadata.uid, stored);
    const line = `{"type":"${type}","object":${json}}\n`;
    if (changes.push({ ...stored, line }) > 2 * REMEMBERED_CHANGES) changes.splice(0, REMEMBERED_CHANGES);
    for (const [response, call] of watches) if (covers(call, stored)) response.write(line);
  }

  function list(call: Call, response: ServerResponse) {
    const token = call.query.get("continue") ?? "";
    const selector = call.query.get("fieldSelector");
    const isWanted = (one: Stored) => covers(call, one) && (!selector || selector === `metadata.name=${one.name}`);
    const all = () => [...objects.get(call.kind).values()].filter(isWanted).map(({ json }) => json);
    const page = pages.get(token) ?? { items: all(), version };
    pages.delete(token);
    const items = page.items.splice(0, Number(call.query.get("limit")));
    const next = page.items.length > 0 ? `${api.calls.length}` : undefined;
    if (next) pages.set(next, page);
    response.end(
      `{"metadata":${JSON.stringify({ resourceVersion: `${page.version}`, continue: next, remainingItemCount: page.items.length })},"items":[${items}]}`,
    );
  }

  function watch(call: Call, response: ServerResponse) {
    const missed = version - Number(call.query.get("resourceVersion"));
    if (missed > changes.length) return response.end(`${gone}\n`);
    response.flushHeaders();
    for (const one of changes.slice(changes.length - missed)) if (covers(call, one)) response.write(one.line);
    watches.set(response, call);
    const timer = setTimeout(
      () => {
        const bookmark = { type: "BOOKMARK", object: { metadata: { resourceVersion: `${version}` } } };
        if (watches.delete(response)) response.end(`${JSON.stringify(bookmark)}\n`);
      },
      Number(call.query.get("timeoutSeconds")) * 1000,
    );
    response.on("close", () => {
      watches.delete(response);
      clearTimeout(timer);
    });
  }

  async function read(call: Call, response: ServerResponse) {
    const found = [...objects.get(call.kind).values()].find((one) => one.name === call.name && covers(call, one));
    if (!found) return response.writeHead(404).end(JSON.stringify({ message: `pods "${call.name}" not found` }));
    if (response.req.method !== "PATCH") return response.end(call.verb === "log" ? api.logOf(call) : found.json);
    const object = JSON.parse(found.json);
    if (applyPatch(object, await json(response.req)).some(Boolean)) return response.writeHead(422).end("{}");
    if (!call.query.has("dryRun")) api.apply(object);
    response.end(JSON.stringify(object));
  }

  function discovery() {
    const items = [...installed].map(([kind, { apiVersion, plural, shortNames, scope }]) => {
      const [name, version] = apiVersion.split("/");
      const resource = {
        resource: plural,
        responseKind: { kind },
        scope,
        shortNames,
        verbs: ["list", "watch"],
      };
      return { metadata: { name }, versions: [{ version, resources: [resource] }] };
    });
    return JSON.stringify({ items });
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://127.0.0.1");
    if (pathname === "/api") return response.end("{}");
    if (pathname === "/apis") return response.end(discovery());
    const [, namespace, plural, name, log] =
      /\/v\d(?:\/namespaces\/([^/]+)(?=\/))?\/(\w+)(?:\/([^/]+))?(\/log)?$/.exec(pathname) ?? [];
    const verb = log ? "log" : name ? "get" : query.has("watch") ? "watch" : "list";
    const call: Call = { verb, kind: kindsByPlural.get(plural), namespace, name, query };
    if (!call.kind) return response.writeHead(404).end("{}");
    api.calls.push(call);
    const fault = api.faultOf(call);
    if (fault === "silence") response.flushHeaders();
    else if (fault)
      response.writeHead(fault.status, fault.retryAfter ? { "retry-after": fault.retryAfter } : {}).end("{}");
    else ({ list, watch, get: read, log: read })[verb](call, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const config = {
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace: contextNamespace } }],
    clusters: [{ name: "test", cluster: { server: `http://127.0.0.1:${port}`, "insecure-skip-tls-verify": true } }],
    users: [{ name: "test", user: {} }],
  };
  await writeFile(kubeconfig, JSON.stringify(config));

  const api = {
    kubeconfig,
    calls: [] as Call[],
    faultOf: (_call: Call): Fault | undefined => undefined,
    logOf: (_call: Call) => "",
    /** Serves another kind from now on, as a CustomResourceDefinition would. */
    install(kind, apiVersion: string, plural: string, shortNames?: string[], scope = "Namespaced") {
      installed.set(kind, { apiVersion, plural, shortNames, scope });
      kindsByPlural.set(plural, kind);
      objects.set(kind, new Map());
    },
    apply: (object: ApiObject) =>
      change(objects.get(object.kind).has(object.metadata.uid) ? "MODIFIED" : "ADDED", object),
    remove: (object: ApiObject) => change("DELETED", object),
    /** Makes changes that no watch will ever hear of: each gets a 410 instead. */
    unheard(work = () => {}) {
      const open = [...watches.keys()];
      watches.clear();
      work();
      version++;
      changes.length = 0;
      for (const response of open) response.end(`${gone}\n`);
    },
    /** Open watches stay open and say nothing more. */
    fallSilent: () => watches.clear(),
    async stop() {
      server.close();
      server.closeAllConnections();
    },
    restart: () => once(server.listen(port, "127.0.0.1"), "listening"),
  };
  return api;
}

export type ApiServer = Awaited<ReturnType<typeof startApiServer>>;
