import { type messages, type PGlite, protocol } from "@electric-sql/pglite";
import type { Answer, Statement } from "./pglite.ts";

const { serialize } = protocol;
/** Our SQL is written out, so there are far fewer. */
const MOST_PREPARED = 1000;

/** Of the last statement. Values cross as text, which pg converts on the other side. */
function resultIn(answers: messages.BackendMessage[]): Answer["result"] {
  let result: Answer["result"];
  let open: NonNullable<Answer["result"]> = { fields: [], rows: [] };
  for (const answer of answers) {
    if (answer.name === "rowDescription") open.fields = (answer as messages.RowDescriptionMessage).fields;
    if (answer.name === "dataRow") open.rows.push((answer as messages.DataRowMessage).fields);
    if (answer.name !== "commandComplete") continue;
    result = { ...open, rowCount: Number(/\d+$/.exec((answer as messages.CommandCompleteMessage).text)?.[0] ?? 0) };
    open = { fields: [], rows: [] };
  }
  return result;
}

/** Prepares each statement with values once. PGlite's own `query` parses and plans it each time, which is most of a lookup. */
export function preparing(pglite: PGlite): (statement: Statement) => Promise<Answer["result"]> {
  const names = new Map<string, string>();
  const send = (...parts: Uint8Array[]): Promise<messages.BackendMessage[]> =>
    pglite.execProtocolStream(Buffer.concat(parts), { syncToFs: false });

  async function prepare(text: string): Promise<string> {
    const name = names.size < MOST_PREPARED ? `s${names.size}` : "";
    await send(serialize.parse({ name, text }));
    if (name) names.set(text, name);
    return name;
  }

  return async ({ sql, values }) => {
    if (values.length === 0) return resultIn(await send(serialize.query(sql)));
    try {
      const statement = names.get(sql) ?? (await prepare(sql));
      return resultIn(
        await send(serialize.bind({ statement, values }), serialize.describe({ type: "P" }), serialize.execute({})),
      );
    } finally {
      await send(serialize.sync());
    }
  };
}
