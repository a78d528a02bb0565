import { resolveInside } from "../../../workspace/paths.ts";
import { SettingsFile } from "../settings/settings-file.ts";

/** Claude Code's settings for a team, and for one person. */
export const CLAUDE_SETTINGS = { shared: ".claude/settings.json", local: ".claude/settings.local.json" };

/** The hosts' files in one project. Nothing is written before `save`, so one broken file leaves all as they were. */
export class ProjectSettings {
  readonly workspace: string;
  readonly #files = new Map<string, SettingsFile>();

  constructor(workspace: string) {
    this.workspace = workspace;
  }

  file(name: string): SettingsFile {
    const file = this.#files.get(name) ?? new SettingsFile(resolveInside(this.workspace, name), name);
    this.#files.set(name, file);
    return file;
  }

  /** Gives the names of the files that changed. */
  save(): string[] {
    return [...this.#files.values()].filter((file) => file.save()).map(({ name }) => name);
  }
}
