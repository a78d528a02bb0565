import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { SettingsFile } from "../settings/settings-file.ts";
import { writablePath } from "./writable-path.ts";

/** Claude Code's settings for a team, and for one person. */
export const CLAUDE_SETTINGS = { shared: ".claude/settings.json", local: ".claude/settings.local.json" };

/** Returns how the project indents JSON, so that its formatter has nothing to change in a new file. */
function indentIn(workspace: string): string | undefined {
  const sample = ["biome.json", "biome.jsonc", "package.json"].map((name) => join(workspace, name)).find(existsSync);
  return sample && /^[ \t]+(?=")/m.exec(readFileSync(sample, "utf8"))?.[0];
}

/** The hosts' files in one project. Nothing is written before `save`, so one broken file leaves all as they were. */
export class ProjectSettings {
  readonly workspace: string;
  readonly #files = new Map<string, SettingsFile>();

  readonly #indent: string | undefined;

  constructor(workspace: string) {
    this.workspace = workspace;
    this.#indent = indentIn(workspace);
  }

  file(name: string): SettingsFile {
    const file = this.#files.get(name) ?? new SettingsFile(join(this.workspace, name), name, this.#indent);
    this.#files.set(name, file);
    return file;
  }

  /** Returns the names of the files that have been looked at. */
  opened(): string[] {
    return [...this.#files.keys()];
  }

  /** Throws if a file that has changed may not be written. Any file may be read, wherever its link leads. */
  checkPaths(): void {
    for (const { name, isChanged } of this.#files.values()) if (isChanged) writablePath(this.workspace, name, "file");
  }

  /** Gives the names of the files that changed. */
  save(): string[] {
    this.checkPaths();
    return [...this.#files.values()].filter((file) => file.save()).map(({ name }) => name);
  }
}
