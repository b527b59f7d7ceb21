import { expect, test } from "vitest";
import { signalsIn } from "../../src/agents/tools/incidents.ts";
import { deployment, diagnose, logOf } from "../rca/cluster.ts";

test("around an incident, logs that were read in part are truncated, and only what was not read at all has failed", async () => {
  const [web, api] = [deployment("web"), deployment("api")];
  const { context, ...report } = await diagnose({ objects: [web, api], files: logOf(web.pod, "INFO served") });
  const [metrics, logs] = signalsIn({ context, report });
  expect([metrics.status, logs.status]).toEqual(["failed", "truncated"]);
  expect(logs.notes.join()).toContain("api");
});
