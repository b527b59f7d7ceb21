// PGlite computes on the thread that calls it, so it has one of its own.
import { parentPort, workerData } from "node:worker_threads";
import type { Answer, Statement } from "./pglite.ts";
import { openPglite } from "./pglite-files.ts";
import { preparing } from "./pglite-statements.ts";

const send = (answer: Answer): void => parentPort?.postMessage(answer);

const pglite = await openPglite(workerData);
const run = preparing(pglite);

async function execute(statement: Statement): Promise<Omit<Answer, "isInTransaction">> {
  try {
    return { result: await run(statement) };
  } catch (error) {
    const { message, code, detail, constraint } = Object(error);
    return { error: { message, code, detail, constraint } };
  }
}

parentPort?.on("message", async (statement: Statement | "close") => {
  if (statement !== "close") return send({ ...(await execute(statement)), isInTransaction: pglite.isInTransaction() });
  await pglite.close();
  process.exit(0);
});
send({ isInTransaction: false });
