// To load Handlebars' compiler and run it takes a tenth of a command's time, so its results are kept.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { writeAtomically } from "@rsa/compiler/disk";
import { checksum } from "../checksum.ts";

/** An entry holds code. So it lies inside the package, where only those who can change our code can change it. */
const CACHE = join(fileURLToPath(import.meta.url), "../../../node_modules/.cache/rsa-statecharts/templates");
const MOST_ENTRIES = 4096;

/** An entry is its key, and then its value twice, which shows damage. A cache that cannot be used costs only time. */
export async function kept<Value>(key: string, make: () => Promise<Value>): Promise<Value> {
  // This chunk's name holds a hash of its code and of all that it imports, the compiler of templates too.
  const question = JSON.stringify([import.meta.url, key]);
  const file = join(CACHE, String((checksum([Buffer.from(question)]) >>> 0) % MOST_ENTRIES));
  try {
    const [asked, answer = "", again] = readFileSync(file, "utf8").split("\n");
    if (asked === question && answer === again) return JSON.parse(answer);
  } catch {
    // It is made anew.
  }
  const value = await make();
  const answer = JSON.stringify(value);
  try {
    writeAtomically(file, [question, answer, answer].join("\n"), 0o600);
  } catch {
    // A read-only installation works without it.
  }
  return value;
}
