import { hash } from "node:crypto";
import { groupBy } from "../../evidence/group-by.ts";
import type { State } from "../../evidence/record.ts";
import { mapInTurns } from "../../evidence/turns.ts";
import type { Lookup } from "../store.ts";
import {
  type Edits,
  earliestSightings,
  type LinkRow,
  OPEN,
  type Plan,
  planEdits,
  planRestating,
  type SpanRow,
  type SpansFrom,
  type StoredSpan,
  stateOf,
} from "./edits.ts";
import { type HistoryStore, type Stretch, StretchLost } from "./history-store.ts";
import type { Cypher, Neo4jConnection } from "./neo4j-connection.ts";
import { sightingsOf } from "./timeline.ts";

// (:Resource:Pod)-[:WAS]->(:State)
// (:Resource:Pod)-[:RUNS_ON]->(:Handle)<-[:ANSWERS_TO]-(:Resource:Node), and so for every type of relation.

const FORGET_AT_ONCE = 2000;
const LONGEST_HANDLE = 500;

const TYPES: Record<LinkRow["type"], string> = {
  "answers-to": "ANSWERS_TO",
  "owned-by": "OWNED_BY",
  references: "REFERENCES",
  selects: "SELECTS",
  mounts: "MOUNTS",
  "runs-on": "RUNS_ON",
  "routes-to": "ROUTES_TO",
  "released-by": "RELEASED_BY",
  scales: "SCALES",
  binds: "BINDS",
  calls: "CALLS",
  about: "ABOUT",
};
// Named one by one, since Neo4j would read every link of a handle to find those that are not of one type.
const { "answers-to": ANSWERING, ...RELATIONS } = TYPES;

function keyOf(cluster: string, name: string): string {
  return `${cluster} ${name.length > LONGEST_HANDLE ? hash("sha256", name) : name}`;
}

function loadSpans(run: Cypher, cluster: string, objects: SpansFrom[]): Promise<StoredSpan[]> {
  return run(
    `UNWIND $objects AS o
     MATCH (s:State {resource: o.key}) USING INDEX s:State(resource, to) WHERE s.to >= o.at
     RETURN o.uid AS uid, s.evidence AS id, s.from AS from, s.to AS to, s.seen AS seen, s.content AS content
     ORDER BY from`,
    { objects: objects.map((object) => ({ ...object, key: keyOf(cluster, object.uid) })) },
  );
}

async function forRows(run: Cypher, cluster: string, rows: unknown[], query: string): Promise<unknown[]> {
  return rows.length > 0 ? run(`UNWIND $rows AS e ${query}`, { cluster, rows }) : [];
}

/** A statement for each of its rows. A row is a list where it can be: the driver packs one much faster than a map. */
type Edit = [rows: unknown[], query: string];

function spanEdits(cluster: string, { removed, changed, added }: Edits<SpanRow>): Edit[] {
  const find = "MATCH (s:State {resource: e[0], to: e[1]}) USING INDEX s:State(resource, to)";
  const change = `${find} SET s.to = toInteger(e[2]), s.over = toInteger(e[3]), s.seen = toIntegerList(e[4])`;
  const add = `
    MERGE (r:Resource {key: e.key}) ON CREATE SET r.cluster = $cluster, r.uid = e.uid
    CREATE (r)-[:WAS]->(s:State {
      resource: e.key, cluster: $cluster, kind: e.kind, namespace: e.namespace, evidence: e.id, content: e.content,
      from: toInteger(e.from), to: toInteger(e.to), over: toInteger(e.over), seen: toIntegerList(e.seen)})
    WITH r, e WHERE e.id IS NOT NULL AND r.name IS NULL
    SET r:$(e.kind), r.name = e.name, r.namespace = e.namespace`;
  return [
    [removed.map(({ uid, to }) => [keyOf(cluster, uid), to]), `${find} DETACH DELETE s`],
    [changed.map(({ uid, was, to, over, seen }) => [keyOf(cluster, uid), was, to, over, seen]), change],
    [added.map((row) => ({ ...row, key: keyOf(cluster, row.uid) })), add],
  ];
}

function linkEdits(cluster: string, { removed, changed, added }: Edits<LinkRow>): Edit[] {
  const packed = ({ type, key, optional, from, to }: LinkRow): unknown[] => [TYPES[type], key, optional, from, to];
  const unpacked = `
    link[0] AS type, link[1] AS key, link[2] AS optional, toInteger(link[3]) AS from, toInteger(link[4]) AS to`;

  // A pod that goes ends all its links, so they are found in one walk from the resource, which passes by its states.
  const byResource = (links: LinkRow[]): unknown[] =>
    [...groupBy(links, ({ uid }) => uid)].map(([uid, own]) => {
      const byHandle = [...groupBy(own, ({ handle }) => keyOf(cluster, handle))];
      return [keyOf(cluster, uid), Object.fromEntries(byHandle.map(([key, same]) => [key, same.map(packed)]))];
    });
  const find = `
    MATCH (r:Resource {key: e[0]})-[l:${Object.values(TYPES).join("|")}]->(h) USING INDEX r:Resource(key)
    UNWIND e[1][h.key] AS link
    WITH l, ${unpacked}
    WHERE type(l) = type AND coalesce(l.key, '') = key AND coalesce(l.optional, false) = optional
      AND l.from <= from AND l.to > from`;

  const byHandle = [...groupBy(added, ({ handle }) => handle)].map(([name, links]) => [
    keyOf(cluster, name),
    name,
    links.map((link) => [...packed(link), keyOf(cluster, link.uid), link.evidence]),
  ]);
  const add = `
    MERGE (h:Handle {key: e[0]}) ON CREATE SET h.cluster = $cluster, h.name = e[1]
    WITH e, h UNWIND e[2] AS link
    WITH h, ${unpacked}, link[5] AS resource, link[6] AS evidence
    MATCH (r:Resource {key: resource}) USING INDEX r:Resource(key)
    CREATE (r)-[:$(type) {from: from, to: to, evidence: evidence, key: nullIf(key, ''), optional: nullIf(optional, false)}]->(h)`;
  return [
    [byResource(removed), `${find} DELETE l`],
    [byResource(changed), `${find} SET l.to = to`],
    [byHandle, add],
  ];
}

async function edit(run: Cypher, cluster: string, { spans, links }: Plan): Promise<void> {
  // A transaction runs its statements in the order sent, so the next is packed while the server works.
  const edits = [...spanEdits(cluster, spans), ...linkEdits(cluster, links)];
  await Promise.all(edits.map(([rows, query]) => forRows(run, cluster, rows, query)));
}

async function restate(run: Cypher, cluster: string, uids: string[], change: (state: State) => State): Promise<void> {
  const whole = uids.map((uid) => ({ uid, at: 0 }));
  const plan = planRestating(cluster, await loadSpans(run, cluster, whole), change);
  const keys = uids.map((uid) => keyOf(cluster, uid));
  await run("UNWIND $keys AS key MATCH (:Resource {key: key})-[:WAS]->(s) DETACH DELETE s", { keys });
  await run(
    `UNWIND $keys AS key MATCH (:Resource {key: key})-[l]->(h) DELETE l
     WITH DISTINCT h WHERE NOT EXISTS { (h)--() } DELETE h`,
    { keys },
  );
  await edit(run, cluster, plan);
}

/** One writer a cluster at a time: setting a property locks the node until the commit. */
function writing<Result>(
  connection: Neo4jConnection,
  cluster: string,
  work: (run: Cypher) => Promise<Result>,
): Promise<Result> {
  return connection.transaction(async (run) => {
    await run("MERGE (c:Cluster {name: $cluster}) SET c.writtenAt = datetime()", { cluster });
    return work(run);
  });
}

async function find(run: Cypher, types: string, { cluster, handles, window, limit }: Lookup): Promise<State[]> {
  if (handles.length === 0) return [];
  const rows = await run<Omit<StoredSpan, "seen">>(
    `UNWIND $keys AS key
     MATCH (h:Handle {key: key})<-[l:${types}]-(r) USING INDEX h:Handle(key) WHERE l.to > $from AND l.from <= $to
     WITH r.key AS resource, r.uid AS uid, l.to AS until, CASE WHEN l.from > $from THEN l.from ELSE $from END AS since
     MATCH (s:State {resource: resource}) USING INDEX s:State(resource, to)
     WHERE s.to > since AND s.to <= until AND s.from <= $to
     WITH DISTINCT s, uid ORDER BY s.to <= $to, s.from DESC, uid LIMIT toInteger($limit)
     RETURN uid, s.evidence AS id, s.from AS from, s.to AS to, s.content AS content`,
    { keys: handles.map((name) => keyOf(cluster, name)), ...window, limit: Math.min(limit, 2 ** 30) },
  );
  return (await mapInTurns(rows, (row) => stateOf(cluster, row) ?? [])).flat();
}

async function forgetSome(run: Cypher, cluster: string, before: number): Promise<number> {
  // Each kind is a label of its resources.
  const rows = await run<{ key: string }>(
    `CALL db.labels() YIELD label WITH collect(label) + '' AS kinds UNWIND kinds AS kind
     MATCH (s:State {kind: kind, cluster: $cluster}) USING INDEX s:State(kind, cluster, over) WHERE s.over <= $before
     WITH s, s.resource AS key LIMIT ${FORGET_AT_ONCE} DETACH DELETE s RETURN key`,
    { cluster, before },
  );
  const keys = [...new Set(rows.map(({ key }) => key))];
  await run(
    `UNWIND $keys AS key MATCH (:Resource {key: key})-[l:!WAS]->(h) WHERE l.to <= $before DELETE l
     WITH DISTINCT h WHERE NOT EXISTS { (h)--() } DELETE h`,
    { keys, before },
  );
  await run("UNWIND $keys AS key MATCH (r:Resource {key: key}) WHERE NOT EXISTS { (r)--() } DELETE r", { keys });
  return rows.length;
}

export function createNeo4jStore(connection: Neo4jConnection): HistoryStore {
  return {
    async observe(observations) {
      for (const [cluster, objects] of sightingsOf(observations)) {
        await writing(connection, cluster, async (run) => {
          const stored = await loadSpans(run, cluster, earliestSightings(objects));
          await edit(run, cluster, await planEdits(cluster, stored, objects));
        });
      }
    },
    answeringTo: (lookup) => find(connection.run, ANSWERING, lookup),
    pointingAt: (lookup) => find(connection.run, Object.values(RELATIONS).join("|"), lookup),
    async present(cluster, kind, namespace = "") {
      const rows = await connection.run<{ uid: string }>(
        `MATCH (s:State {kind: $kind, cluster: $cluster, over: $open}) USING INDEX s:State(kind, cluster, over)
         WHERE $namespace IN ['', s.namespace] MATCH (r)-[:WAS]->(s) RETURN r.uid AS uid`,
        { cluster, kind, namespace, open: OPEN },
      );
      return rows.map(({ uid }) => uid);
    },
    async forget(cluster, before) {
      const shorten = `
        MATCH (s:Stretch {cluster: $cluster}) WHERE s.from < $before SET s.from = toInteger($before)
        WITH s WHERE s.to < $before DELETE s`;
      await writing(connection, cluster, (run) => run(shorten, { cluster, before }));
      while ((await writing(connection, cluster, (run) => forgetSome(run, cluster, before))) === FORGET_AT_ONCE);
    },
    async saveStretches(cluster, begun, extended) {
      const extend = "MATCH (s:Stretch {id: e.id}) SET s.to = toInteger(e.to) RETURN s.id";
      const begin = `
        CREATE (s:Stretch) SET s = e, s.cluster = $cluster, s.from = toInteger(e.from), s.to = toInteger(e.to)`;
      await writing(connection, cluster, async (run) => {
        if ((await forRows(run, cluster, extended, extend)).length < extended.length) throw new StretchLost();
        await forRows(run, cluster, begun, begin);
      });
    },
    stretches: (cluster, since) =>
      connection.run<Stretch>(
        `MATCH (s:Stretch {cluster: $cluster}) WHERE s.to >= $since
         RETURN s.id AS id, s.kind AS kind, s.namespace AS namespace, s.from AS from, s.to AS to,
           s.status AS status, s.reason AS reason
         ORDER BY from, to`,
        { cluster, since },
      ),
    async clustersUnwatchedSince(since) {
      const query = "MATCH (s:Stretch) WITH s.cluster AS cluster, max(s.to) AS last WHERE last < $since RETURN cluster";
      return (await connection.run<{ cluster: string }>(query, { since })).map(({ cluster }) => cluster);
    },
    async uidsAfter(cluster, after, limit) {
      const rows = await connection.run<{ uid: string }>(
        `MATCH (r:Resource) USING INDEX r:Resource(key) WHERE r.key > $from AND r.key < $to AND r.cluster = $cluster
         RETURN r.uid AS uid ORDER BY r.key LIMIT toInteger($limit)`,
        // In a key, a space follows the cluster's name. The next character is "!".
        { cluster, from: keyOf(cluster, after), to: `${cluster}!`, limit },
      );
      return rows.map(({ uid }) => uid);
    },
    restate: (cluster, uids, change) => writing(connection, cluster, (run) => restate(run, cluster, uids, change)),
    async versions(cluster) {
      const query = "MATCH (v:Version {cluster: $cluster}) RETURN v.part AS part, v.version AS version";
      const rows = await connection.run<{ part: string; version: string }>(query, { cluster });
      return Object.fromEntries(rows.map(({ part, version }) => [part, version]));
    },
    async saveVersion(cluster, part, version) {
      const query = "MERGE (v:Version {cluster: $cluster, part: $part}) SET v.version = $version";
      await writing(connection, cluster, (run) => run(query, { cluster, part, version }));
    },
  };
}
