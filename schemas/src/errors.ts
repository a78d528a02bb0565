/** A call or input that cannot be used. Its message says how to mend it, so front ends print it without a stack. */
export class RsaError extends Error {
  override readonly name = "RsaError";
  /** Stable, for programs: `no-run`, `bad-payload`, `storage`, and so on. */
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
