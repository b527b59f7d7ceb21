import { parentPort } from "node:worker_threads";
import { unpack } from "../rca/context-packing.ts";
import { runTask, type TaskName } from "./context-tasks.ts";

parentPort?.on("message", async ({ name, bytes, args }: { name: TaskName; bytes: Uint8Array; args: string }) => {
  // A copy, so that the texts that it was read from can go.
  const context = { ...(await unpack(Buffer.from(bytes))) };
  parentPort?.postMessage(JSON.stringify({ result: await runTask(name, context, JSON.parse(args)) }));
});
