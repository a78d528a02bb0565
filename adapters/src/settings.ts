import { readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RsaError } from "@rsa/schemas";
import { checkSettings, type Settings } from "./settings-rules.ts";

export { checkSettings, type Settings };

export const SETTINGS_FILE = "rsa.config.json";

function unreadable(origin: string, cause: unknown): RsaError {
  const mend = "Save it as UTF-8 JSON without comments, or delete it to use the defaults.";
  return new RsaError("bad-settings", `${origin} cannot be read: ${messageOf(cause)}. ${mend}`, { cause });
}

/** Returns the settings in a file's text. `origin` names the file in an error. An empty file sets nothing. */
export function parseSettings(text: string, origin: string): Settings {
  let content: unknown;
  try {
    content = JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw unreadable(origin, error);
  }
  return checkSettings(content, origin);
}

/** Returns the settings in a workspace's `rsa.config.json`. A missing file sets nothing. */
export function readSettings(workspace: string): Settings {
  const file = join(workspace, SETTINGS_FILE);
  let text = "";
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw unreadable(file, error);
  }
  return parseSettings(text, file);
}
