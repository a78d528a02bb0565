import { realpathSync } from "node:fs";
import { resolve, sep } from "node:path";
import { OUTPUT_FILES } from "../6-write/outputs.ts";
import type { Built } from "../cli/build.ts";
import { skillsIn } from "../cli/discover.ts";
import { type Builds, buildChanged } from "../cli/watch.ts";
import { isInside } from "../node/disk.ts";

/** The skills of one app, each by its real path, as Vite names modules. */
export class Project {
  /** Where skills are searched for. A skill that the app imports from elsewhere joins them. */
  readonly roots: string[];
  readonly skills: Builds = new Map();
  #lastRefresh: Promise<unknown> = Promise.resolve();

  constructor(roots: string[]) {
    this.roots = roots;
  }

  holds(path: string): boolean {
    return [...this.roots, ...this.skills.keys()].some((folder) => isInside(folder, path));
  }

  /** Compiles the skills that have changed, writes their files, and gives them. */
  refresh(): Promise<Built[]> {
    const refreshed = this.#lastRefresh.then(() => {
      // A folder without a skill is no fault here: the first one may be about to be written.
      const dirs = new Set(this.roots.flatMap(skillsIn).map((dir) => realpathSync(dir)));
      return buildChanged([...dirs], this.skills, { format: "pretty" });
    });
    this.#lastRefresh = refreshed.catch(() => {});
    return refreshed;
  }
}

/** The id of a skill's generated module. Vite's ids have forward slashes everywhere. */
export const moduleOf = (dir: string): string => resolve(dir, OUTPUT_FILES.source).replaceAll(sep, "/");
