import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const MARKERS = ["CACHEDIR.TAG", "pyvenv.cfg"];
const NAMES = /cache|^(build|coverage|dist|logs?|out|target|te?mp)$/i;

/**
 * Whether a folder that ignores itself seems to be a tool's cache or output, and not someone's hidden work. Tools use a
 * dot folder or a usual name, leave a marker, or sign their `.gitignore` with a comment.
 */
export function seemsMadeByTool(root: string, folder: string): boolean {
  if (/(^|\/)\.[^/]/.test(folder) || NAMES.test(basename(folder))) return true;
  if (MARKERS.some((marker) => existsSync(join(root, folder, marker)))) return true;
  const rules = join(root, folder, ".gitignore");
  return !existsSync(rules) || /^#.*\b(created|(auto)?generated)\b/i.test(readFileSync(rules, "utf8"));
}
