import { z } from "zod";
import type { KubeObject } from "./objects.ts";
import { onceEach } from "./once-each.ts";

const word = z.string().optional().catch(undefined);

const condition = z.object({
  type: z.string(),
  // Argo CD's conditions have no status: that one is listed says that it holds.
  status: z.union([z.string(), z.boolean().transform((holds) => (holds ? "True" : "False"))]).default("True"),
  reason: word,
  message: word,
  severity: word,
  lastTransitionTime: word,
  observedGeneration: z.number().optional().catch(undefined),
});

/** `of` names the part of the object that it is about: a listener of a Gateway, a parent of a route. */
export type AnyCondition = z.infer<typeof condition> & { of?: string };

function listAt(holder: unknown, key: string): unknown[] {
  const list = Object(holder)[key];
  return Array.isArray(list) ? list : [];
}

const parsed = onceEach((list: unknown[]) => list.flatMap((one) => condition.safeParse(one).data ?? []));

function conditionsIn(holder: unknown): AnyCondition[] {
  const list = listAt(holder, "conditions");
  return list.length > 0 ? parsed(list) : [];
}

function statusOf(object: KubeObject): unknown {
  return "status" in object ? object.status : undefined;
}

/** The conditions of an object of any kind. Which state of each is the bad one is not said. */
export function conditionsOf(object: KubeObject): AnyCondition[] {
  const status = statusOf(object);
  const ofParts = ["listeners", "parents", "ancestors"].flatMap((key) =>
    listAt(status, key).flatMap((part) => {
      const { parentRef, ancestorRef, name } = Object(part);
      const of = `${key.slice(0, -1)} ${name ?? (parentRef ?? ancestorRef)?.name}`;
      return conditionsIn(part).map((one) => ({ ...one, of }));
    }),
  );
  return [...conditionsIn(status), ...ofParts];
}

/** The last generation that the object's controller says it has seen, in its status or in a condition. */
export function observedGenerationOf(object: KubeObject): number | undefined {
  // Argo Rollouts writes the number as text.
  const own = String(Object(statusOf(object)).observedGeneration);
  if (/^\d+$/.test(own)) return Number(own);
  const stated = conditionsOf(object).flatMap(({ observedGeneration }) => observedGeneration ?? []);
  return stated.length > 0 ? Math.max(...stated) : undefined;
}

export function formatCondition({ of, type, status, reason, message }: AnyCondition): string {
  const why = [reason, message].filter(Boolean).join(": ");
  return `${of ? `${of}: ` : ""}${type}=${status}${why && ` (${why})`}`;
}
