import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import packageJson from "../../../../package.json" with { type: "json" };

export const PACKAGE_NAME: string = packageJson.name;

/** A file of this package, wherever it is installed. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve(`${PACKAGE_NAME}/package.json`)), path);
}

export const commandFile = (): string => packageFile(packageJson.bin.rsa);
