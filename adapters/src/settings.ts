import { readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, RsaError } from "@rsa/schemas";
import { checkSettings, type Settings } from "./settings-rules.ts";

export { checkSettings, type Settings };

/** The settings in a workspace's `rsa.config.json`. A missing or empty file sets nothing. */
export function readSettings(workspace: string): Settings {
  const file = join(workspace, "rsa.config.json");
  let content: unknown;
  try {
    content = JSON.parse(new TextDecoder().decode(readFileSync(file)).trim() || "{}");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return {};
    const mend = "Save it as UTF-8 JSON without comments, or delete it to use the defaults.";
    throw new RsaError("bad-settings", `${file} cannot be read: ${messageOf(error)}. ${mend}`, { cause: error });
  }
  return checkSettings(content, file);
}
