import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** The nearest folder upward with `.rsa` or `.git`, else `start`. */
export function findWorkspace(start: string): string {
  for (let dir = start; ; dir = dirname(dir)) {
    if (existsSync(join(dir, ".rsa")) || existsSync(join(dir, ".git"))) return dir;
    if (dir === dirname(dir)) return start;
  }
}
