/** Keys, and indexes in lists. */
export type Path = (string | number)[];

/** A stretch of a settings file, and what takes its place. Lines end in `\n`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A format of settings file. Each function throws a `SyntaxError` that says what is wrong with the file. */
export interface Format {
  read(text: string): unknown;
  /** Makes what is missing on the way. An index past the end of a list appends. */
  set(text: string, path: Path, value: unknown): Edit[];
  remove(text: string, path: Path): Edit[];
  /** Whether an empty list or object has a comment in it, which would go with it. */
  hasComment?(text: string, path: Path): boolean;
}

export const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
