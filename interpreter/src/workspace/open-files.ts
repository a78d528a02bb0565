// When a process closes any descriptor of a file, it loses all its locks on that file, SQLite's among them. Another
// process may then delete the ledger's log under us. So a file that we have open is never opened again, by any name.

import { execFileSync } from "node:child_process";
import { fstatSync, type Stats } from "node:fs";
import { namesIn } from "@rsa/compiler/node";
import { orNothing } from "@rsa/schemas";

const idOf = ({ dev, ino }: Stats): string => `${dev} ${ino}`;

/** Returns a test for the files that this process has open now, apart from its standard streams. Windows needs none. */
export function openFiles(): (file: Stats) => boolean {
  const descriptors = namesIn("/dev/fd")
    .map(Number)
    .filter((descriptor) => descriptor > 2);
  // One of them was the listing's own, and is closed again.
  const ids = new Set(descriptors.map((descriptor) => orNothing(() => idOf(fstatSync(descriptor)))));
  return (file) => ids.has(idOf(file));
}

/** Reads a file in another process, which leaves our locks alone. */
export const readFromOutside = (file: string): Buffer => execFileSync("cat", ["--", file], { maxBuffer: Infinity });
