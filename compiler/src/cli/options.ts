import { basename, join } from "node:path";
import { RsaError } from "@rsa/schemas";
import { displayPath } from "../diagnostics/source-text.ts";

export const FORMATS = ["pretty", "json", "github", "sarif"] as const;

export interface Options {
  out?: string;
  check?: boolean;
  strict?: boolean;
  /** A git revision. */
  against?: string;
  format: (typeof FORMATS)[number];
  witnesses?: boolean;
  svg?: boolean;
  watch?: boolean;
}

export function outputDir(dir: string, { out }: Options): string {
  return out === undefined ? dir : join(out, basename(dir));
}

/** Names that differ only in case collide too, as they would on many disks. */
export function refuseCollisions(dirs: string[], options: Options): void {
  if (options.out === undefined) return;
  const owners = new Map<string, string>();
  for (const dir of dirs) {
    const target = outputDir(dir, options);
    const owner = owners.get(target.toLowerCase());
    if (owner !== undefined) {
      const clash = `${displayPath(owner)} and ${displayPath(dir)} would both be written to ${displayPath(target)}.`;
      throw new RsaError("out-collision", `${clash} Rename one, or compile them to different folders.`);
    }
    owners.set(target.toLowerCase(), dir);
  }
}
