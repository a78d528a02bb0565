import { type Advice, LIBRARY_NAMES, type Notice, type StepNames, wordNotice } from "./notices.ts";

/** Stable, so that programs can tell errors apart. */
export type ErrorCode =
  | "archived"
  | "bad-adapter"
  | "bad-answer"
  | "bad-effect"
  | "bad-evidence"
  | "bad-export"
  | "bad-filter"
  | "bad-job"
  | "bad-key"
  | "bad-name"
  | "bad-option"
  | "bad-output"
  | "bad-payload"
  | "bad-port"
  | "bad-request"
  | "bad-seq"
  | "bad-settings"
  | "bad-signal"
  | "bad-skill"
  | "bad-tests"
  | "bad-verdict"
  | "baseline-lost"
  | "busy"
  | "cancelled"
  | "cannot-migrate"
  | "cannot-watch"
  | "closed"
  | "exists"
  | "file-exists"
  | "holds-secret"
  | "job-exists"
  | "key-reused"
  | "no-base"
  | "no-export"
  | "no-host"
  | "no-question"
  | "no-run"
  | "no-revision"
  | "no-skill"
  | "no-terminal"
  | "no-tests"
  | "no-tree"
  | "no-workspace"
  | "not-configured"
  | "not-testable"
  | "not-yours"
  | "out-collision"
  | "path-escapes"
  | "sandboxed"
  | "scan-failed"
  | "skill-clash"
  | "storage"
  | "too-large"
  | "usage"
  | "which-tree";

/** A call or input that cannot be used. Its message says how to mend it, so front ends print it without a stack. */
export class RsaError extends Error {
  override readonly name = "RsaError";
  readonly code: ErrorCode;
  /** The error as data. `message` words it for a user of the library, and other front ends word it their own way. */
  readonly notice: Notice<ErrorCode>;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { next?: Advice }) {
    const notice = { code, message, next: options?.next };
    super(wordNotice(notice, LIBRARY_NAMES), options);
    this.code = code;
    this.notice = notice;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns an error's message, with its advice in a front end's own words. */
export const wordError = (error: unknown, names: StepNames): string =>
  error instanceof RsaError ? wordNotice(error.notice, names) : messageOf(error);
