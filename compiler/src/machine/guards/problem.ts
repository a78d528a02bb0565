/** Why a text is not a guard. `start` and `end` are offsets into that text. */
export interface ExpressionProblem {
  code: "guard-syntax" | "guard-forbidden" | "limit-exceeded";
  message: string;
  help: string;
  start: number;
  end: number;
}

export type Span = Pick<ExpressionProblem, "start" | "end">;

/** Carries the first problem out of the parser's recursion. */
export class Rejection extends Error {
  readonly problem: ExpressionProblem;

  constructor(code: ExpressionProblem["code"], { start, end }: Span, message: string, help: string) {
    super(message);
    this.problem = { code, message, help, start, end };
  }
}

export function forbidden(span: Span, message: string, mend?: string): Rejection {
  const help = mend ? `${mend} For anything more, use a guardFunction.` : "Move this check to a guardFunction.";
  return new Rejection("guard-forbidden", span, message, help);
}

export const MAX_DEPTH = 200;

export function tooDeep(span: Span): Rejection {
  const message = `The expression is nested more than ${MAX_DEPTH} levels deep.`;
  return new Rejection("limit-exceeded", span, message, "Flatten it, or move it to a guardFunction.");
}
