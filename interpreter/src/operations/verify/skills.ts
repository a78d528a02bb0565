// The skills that a change is held to. They are read from commits of the base, so that a change cannot alter its own.

import { join } from "node:path";
import { bundledSkillsFolder, isSkill } from "@rsa/compiler/node";
import { type Model, RsaError } from "@rsa/schemas";
import { readDefinition } from "../../history/definition.ts";
import { skillDigest } from "../../history/skill-digest.ts";
import { extract } from "../../workspace/files/committed.ts";
import { SKILL_HOMES } from "../../workspace/locate.ts";

export interface TrustedSkill {
  model: Model;
  dir: string;
  digest: string;
}

async function read(dir: string): Promise<TrustedSkill> {
  const { model } = await readDefinition(dir);
  return { model, dir, digest: skillDigest(model, dir) };
}

export class TrustedSkills {
  readonly #tree: string;
  readonly #commits: string[];
  readonly #scratch: string;

  /** The paths that have been written out, by commit. */
  readonly #extracted = new Map<string, Set<string>>();
  readonly #read = new Map<string, Promise<TrustedSkill>>();

  constructor(tree: string, commits: string[], scratch: string) {
    this.#tree = tree;
    this.#commits = [...new Set(commits)];
    this.#scratch = scratch;
  }

  /** Yields each copy of a skill that counts, the likeliest first. Each is compiled only when it is asked for. */
  async *named(name: string): AsyncGenerator<TrustedSkill> {
    let isCommitted = false;
    for (const commit of this.#commits) {
      if (!this.#extracted.has(commit)) await this.#extract(commit, SKILL_HOMES);
      for (const dir of SKILL_HOMES.map((home) => join(this.#scratch, commit, home, name)).filter(isSkill)) {
        isCommitted = true;
        yield this.#once(dir, () =>
          read(dir).catch(async (error: unknown) => {
            if (!(error instanceof RsaError)) throw error;
            // It may call or extend a skill anywhere in the project.
            await this.#extract(commit, ["."]);
            return read(dir);
          }),
        );
      }
    }
    // The package's own skill stands in for one that each person installs for themselves.
    const bundled = join(bundledSkillsFolder(), name);
    if (!isCommitted && isSkill(bundled)) yield this.#once(bundled, () => read(bundled));
  }

  #once(dir: string, work: () => Promise<TrustedSkill>): Promise<TrustedSkill> {
    if (!this.#read.has(dir)) this.#read.set(dir, work());
    return this.#read.get(dir) as Promise<TrustedSkill>;
  }

  #extract(commit: string, paths: string[]): Promise<void> {
    const done = this.#extracted.get(commit) ?? new Set();
    this.#extracted.set(commit, done);
    return extract(this.#tree, commit, paths, join(this.#scratch, commit), done);
  }
}
