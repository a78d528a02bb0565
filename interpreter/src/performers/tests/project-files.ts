import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import { gitIn, toText } from "../../workspace/files/git.ts";
import type { ProjectFiles } from "./find-command.ts";

/** Returns the project's files as they are on disk. Outside git, only those at its top. */
export async function readProjectFiles(workspace: string): Promise<ProjectFiles> {
  const paths = await gitIn(workspace)(["ls-files", "-coz", "--exclude-standard"]).then(
    (found) => found.map(toText),
    () => namesIn(workspace),
  );
  const read = (path: string): string | undefined =>
    existsSync(join(workspace, path)) ? new TextDecoder().decode(readFileSync(join(workspace, path))) : undefined;
  return { paths, read };
}
