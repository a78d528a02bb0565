import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, posix, resolve, win32 } from "node:path";
import { LIMITS, messageOf } from "@rsa/schemas";
import { displayPath, type Fault, SourceText } from "../diagnostics/source-text.ts";
import { quote } from "../machine/model/wording.ts";
import { isInside, looseName, MANIFEST_FILE, namesIn } from "../node/disk.ts";

/** The files of one skill, by paths that `innerPath` gave. */
export interface SkillFiles {
  /** The absolute paths of those that were found. */
  readonly inputs: Set<string>;
  list(folder: string): string[];
  /** What keeps a file from being used, if anything. It is not opened. */
  check(path: string): Fault | undefined;
  read(path: string): SourceText | Fault;
}

/** A relative path in one spelling for every system, or undefined if it leaves the folder that it starts from. */
export function innerPath(written: string): string | undefined {
  const path = posix.normalize(written.replaceAll("\\", "/"));
  return win32.isAbsolute(path) || /^\.\.(\/|$)/.test(path) ? undefined : path;
}

const missing = (path: string): Fault => ({ code: "missing-file", message: `There is no file ${quote(path)}.` });

export function sizeFault(path: string, bytes: number): Fault | undefined {
  if (bytes <= LIMITS.manifestBytes) return undefined;
  return { code: "limit-exceeded", message: `${quote(path)} is larger than ${LIMITS.manifestBytes / 2 ** 20} MiB.` };
}

export function filesOnDisk(dir: string): SkillFiles {
  const inputs = new Set<string>();
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  let realDir: string | undefined;

  function check(path: string): Fault | undefined {
    try {
      realDir ??= realpathSync.native(dir);
      const real = realpathSync.native(join(dir, path));
      if (!isInside(realDir, real)) {
        return { code: "path-escapes", message: `${quote(path)} is a link that leads out of the skill folder.` };
      }
      const stats = statSync(real);
      if (!stats.isFile()) return { code: "missing-file", message: `${quote(path)} is not a file.` };
      inputs.add(resolve(dir, path));
      return sizeFault(path, stats.size);
    } catch (error) {
      const meant = respelled(dir, path);
      const help = meant === path ? undefined : `Did you mean ${quote(meant)}? Letter case and extension count.`;
      return { ...unreadable(path, error), ...(help && { help }) };
    }
  }

  return {
    inputs,
    check,
    list: (folder) => namesIn(join(dir, folder)),
    read(path) {
      const file = join(dir, path);
      try {
        return check(path) ?? new SourceText(displayPath(file), utf8.decode(readFileSync(file)));
      } catch (error) {
        return unreadable(path, error);
      }
    },
  };
}

/** The path as the disk spells it, as far as something like it is there. */
function respelled(dir: string, path: string): string {
  return path.split("/").reduce((parent, part) => {
    const names = namesIn(join(dir, parent));
    const found = names.includes(part) ? part : names.find((name) => looseName(name) === looseName(part));
    return posix.join(parent, found ?? part);
  }, "");
}

function unreadable(path: string, error: unknown): Fault {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT" || code === "ENOTDIR") return missing(path);
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
    const message = `${quote(path)} is not UTF-8 text.`;
    return { code: path === MANIFEST_FILE ? "yaml-syntax" : "missing-file", message, help: "Save it as UTF-8." };
  }
  const help = "Check the path, the file's permissions and any links on the way.";
  return { code: "missing-file", message: `${quote(path)} cannot be read (${code ?? messageOf(error)}).`, help };
}

/** `dir` only names the files in diagnostics. */
export function filesInMemory(dir: string, texts: Record<string, string>): SkillFiles {
  const byPath = new Map(Object.entries(texts).map(([path, text]) => [innerPath(path) ?? path, text]));

  function read(path: string): SourceText | Fault {
    const text = byPath.get(path);
    if (text === undefined) return missing(path);
    return sizeFault(path, Buffer.byteLength(text)) ?? new SourceText(posix.join(dir, path), text);
  }

  return {
    inputs: new Set(),
    read,
    check: (path) => (byPath.has(path) ? undefined : missing(path)),
    list: (folder) =>
      [...byPath.keys()].filter((path) => posix.dirname(path) === folder).map((path) => posix.basename(path)),
  };
}
