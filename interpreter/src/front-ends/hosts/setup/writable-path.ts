import { existsSync, lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import { isInside, realPath } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";

/** Returns where a path of the workspace leads. Throws, naming the part that is at fault, if nothing may be written there. */
export function writablePath(workspace: string, name: string, kind: "file" | "folder"): string {
  const parts = name.split("/");
  for (const index of parts.keys()) {
    const part = parts.slice(0, index + 1).join("/");
    const path = join(workspace, part);
    if (!lstatSync(path, { throwIfNoEntry: false })) break;
    const needed = part === name ? kind : "folder";
    const mend = "or leave that host out with --host";
    if (!isInside(realPath(workspace), realPath(path)))
      throw new RsaError(
        "path-escapes",
        `${part} leads out of the workspace, where nothing is written. Put a real ${needed} in place of the link, ${mend}.`,
      );
    if (!existsSync(path)) throw new RsaError("exists", `${part} is a link to nothing. Remove it, ${mend}.`);
    if (statSync(path).isDirectory() !== (needed === "folder"))
      throw new RsaError("exists", `${part} is in the way, since it has to be a ${needed}. Remove it, ${mend}.`);
  }
  return realPath(join(workspace, name));
}
