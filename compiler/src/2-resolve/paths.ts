import type { Pointer } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import { innerPath } from "../1-parse/files.ts";
import { quote } from "../machine/model/wording.ts";

/** The path of one of the skill's own files, or undefined where it leaves the folder. */
export function skillPath(document: Document, written: string, at: Pointer): string | undefined {
  const path = innerPath(written);
  if (path === undefined) {
    document.complain({ code: "path-escapes", message: `${quote(written)} is outside the skill folder.`, at });
  }
  return path;
}

/** Only the spelling is checked: links and rendered values are known when the skill runs. */
export function checkWorkspacePath(document: Document, written: string | undefined, at: Pointer): void {
  if (written === undefined || innerPath(written) !== undefined) return;
  const help = "Write a relative path that stays inside the workspace.";
  document.complain({ code: "path-escapes", message: `${quote(written)} is outside the workspace.`, help, at });
}
