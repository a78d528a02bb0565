import { digestOf } from "../digest.ts";

export type JevQuestion =
  | { type: "noul"; instructions: string; criteria?: { true: string; false: string } }
  | { type: "choice"; instructions: string; criteria: Record<string, string | null> }
  | { type: "score"; instructions: string; criteria: string[] };

export type JevQuestions = Record<string, JevQuestion>;

/** Names a set of questions in provenance. The order of questions, options and levels counts, as it sways answers. */
export function fingerprintOf(questions: JevQuestions): string {
  const ordered = Object.entries(questions).map(([id, question]) => [
    id,
    question.type === "choice" ? { ...question, criteria: Object.entries(question.criteria) } : question,
  ]);
  return `typesafe-prepared-v1:${digestOf(ordered)}`;
}
