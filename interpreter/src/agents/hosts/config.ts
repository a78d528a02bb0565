import { win32 } from "node:path";

/** What the server is called in a host's settings. */
export const SERVER_NAME = "rsa";

export interface Launcher {
  command: string;
  args: string[];
}

/** A stretch of a settings file, and what takes its place. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** A value of the server's entry, and where it stands. */
export interface Placed {
  value: unknown;
  start: number;
  end: number;
}

/** A format of settings file. Both functions throw a `SyntaxError` that says what is wrong with the file. */
export interface Format {
  /** The server's entry, if there is one. */
  find(text: string): Partial<Record<keyof Launcher, Placed>> | undefined;
  /** Adds the entry. Lines end in `\n`. */
  add(text: string, launcher: Launcher): Edit[];
}

/** JSON and TOML spell a string, and a list of strings, alike. */
export const literal = (value: string | string[]): string =>
  typeof value === "string" ? JSON.stringify(value) : `[${value.map(literal).join(", ")}]`;

/** Whether `rsa install` wrote these arguments, on this machine or another. */
const areInstalled = (args: unknown): boolean =>
  Array.isArray(args) && args.length === 4 && win32.isAbsolute(String(args[0])) && /[\\/]rsa\.js$/.test(args[0]);

/** The file's text with the launcher in it and every other byte as it was. Undefined if the user has an entry of their own. */
export function withLauncher(format: Format, original: string, launcher: Launcher): string | undefined {
  const bom = original.startsWith("\uFEFF") ? "\uFEFF" : "";
  let text = original.slice(bom.length);
  const entry = format.find(text);
  if (entry && !(entry.command && areInstalled(entry.args?.value))) return undefined;

  const edits = entry
    ? (["command", "args"] as const).flatMap((key) => {
        const { value, start, end } = entry[key] as Placed;
        const isCurrent = JSON.stringify(value) === JSON.stringify(launcher[key]);
        return isCurrent ? [] : { start, end, text: literal(launcher[key]) };
      })
    : format.add(text, launcher);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  for (const edit of edits.toSorted((a, b) => a.start - b.start).reverse())
    text = text.slice(0, edit.start) + edit.text.replaceAll("\n", newline) + text.slice(edit.end);
  return bom + text;
}
