import { compile, type Witness } from "@rsa/compiler/checker";
import { foldersIn } from "@rsa/compiler/command";
import { changedAt, sha256 } from "@rsa/compiler/node";
import { fingerprintOf, readSkill } from "@rsa/compiler/reader";
import type { Model, Remark } from "@rsa/schemas";

export interface Built {
  model: Model;
  witnesses: Witness[];
}

export interface FolderState {
  revision: string;
  /** Whether the files as they are now give a model. */
  builds: boolean;
  remarks: Remark[];
  /** The last that could be built, so that a half-made edit does not end a simulation. */
  built?: Built;
}

/** A skill's folder, compiled again whenever it has changed. */
export class SkillFolder {
  readonly #dir: string;
  #inputs: string[] = [];
  #stamps = "";
  #state: FolderState | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  read(): FolderState {
    // Taken before reading, so that an edit made meanwhile is seen the next time.
    const stamps = this.#stampsNow();
    if (this.#state && stamps === this.#stamps) return this.#state;
    const read = readSkill(this.#dir);
    this.#stamps = stamps;
    this.#inputs = read.inputs;
    const revision = sha256(fingerprintOf(read));
    if (revision === this.#state?.revision) return this.#state;

    const { model, diagnostics, notes, witnesses } = compile(read);
    const built = model ? { model, witnesses } : this.#state?.built;
    this.#state = { revision, builds: model !== undefined, remarks: [...diagnostics, ...notes], built };
    return this.#state;
  }

  /** A folder's time tells of files that are new or gone. */
  #stampsNow(): string {
    return [...foldersIn(this.#dir), ...this.#inputs].map(changedAt).join();
  }
}
