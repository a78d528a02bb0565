import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { isInside } from "@rsa/compiler/node";
import { PACKAGE_NAME, packageFile } from "./package-files.ts";

/** Returns the folder of a package, as a module in `dir` would find it. */
export function installedPackage(name: string, dir: string): string | undefined {
  const folder = join(dir, "node_modules", name);
  if (existsSync(folder)) return folder;
  return dir === dirname(dir) ? undefined : installedPackage(name, dirname(dir));
}

/**
 * Returns the comment that points an editor from a file in `dir` to its schema. It is relative where the project holds
 * the package, and so holds in every checkout.
 */
export function schemaLink(workspace: string, dir: string, schema: string): { line: string; isRelative: boolean } {
  const own = packageFile(`schemas/${schema}`);
  const installed = installedPackage(PACKAGE_NAME, dir);
  const local = installed ? join(installed, "schemas", schema) : isInside(workspace, own) ? own : undefined;
  const link = local === undefined ? pathToFileURL(own).href : encodeURI(relative(dir, local).replaceAll(sep, "/"));
  return { line: `# yaml-language-server: $schema=${link}\n`, isRelative: local !== undefined };
}
