import type { Queryable } from "../database/database.ts";
import { refreshMessage } from "../jobs/outbox.ts";
import { refreshCardsOf } from "./actions.ts";
import { type Correction, NOTHING_WAS_WRONG } from "./exported-case.ts";
import { requestMessage } from "./requests.ts";

export interface Feedback {
  givenBy: string;
  isRight: boolean;
  correction: Correction | null;
  at: Date;
}

/** A person's later opinion replaces their earlier one, in whatever order the two are handled. A bare Wrong keeps what they saved. */
export async function saveFeedback(tx: Queryable, requestId: string, feedback: Feedback): Promise<void> {
  const { givenBy, isRight, correction, at } = feedback;
  await tx.query(
    `INSERT INTO feedback AS f (request_id, given_by, is_right, correction, at) VALUES ($1, $2, $3, $4, $5)
     ON CONFLICT (request_id, given_by) DO UPDATE SET is_right = excluded.is_right, at = excluded.at,
       correction = excluded.correction
     WHERE f.at <= excluded.at AND (excluded.is_right OR excluded.correction IS NOT NULL OR f.correction IS NULL)`,
    [requestId, givenBy, isRight, correction && JSON.stringify(correction), at.toISOString()],
  );
  await refreshMessage(tx, requestMessage(requestId));
  await refreshCardsOf(tx, requestId);
}

export function correctionText(correction: Correction | null): string {
  const { cause, subject, note } = correction ?? {};
  const fault = cause === NOTHING_WAS_WRONG ? "nothing was wrong" : [cause, subject].filter(Boolean).join(" in ");
  return [fault, note].filter(Boolean).join(", ");
}

/** Oldest first. */
export async function feedbackOn(db: Queryable, requestId: string): Promise<Feedback[]> {
  const sql = `SELECT given_by AS "givenBy", is_right AS "isRight", correction, at FROM feedback
    WHERE request_id = $1 ORDER BY at`;
  return (await db.query<Feedback>(sql, [requestId])).rows;
}
