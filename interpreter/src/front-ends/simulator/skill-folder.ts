import { foldersIn } from "@rsa/compiler/command";
import { changedAt, sha256 } from "@rsa/compiler/node";
import { fingerprintOf, readSkill } from "@rsa/compiler/reader";
import type { Model, Remark } from "@rsa/schemas";
import { messageOf } from "@rsa/schemas";
import type { Checked, Checker } from "./checker.ts";

export interface Built {
  model: Model;
  witnesses: Checked["witnesses"];
}

export interface FolderState {
  revision: string;
  /** Whether the files as they are now give a model. */
  builds: boolean;
  /** Until the checker is done, the remarks are those of reading alone, or those of the version before. */
  isChecked: boolean;
  remarks: Remark[];
  /** Why the checker gave no result. The skill must not look sound for that. */
  fault?: string;
  /** The last that could be built, so that a half-made edit does not end a simulation. */
  built?: Built;
}

/** A skill's folder, read and checked again whenever it has changed. */
export class SkillFolder {
  readonly #dir: string;
  readonly #checker: Checker;
  #inputs: string[] = [];
  #stamps = "";
  #state: FolderState | undefined;
  #isChecking = false;

  constructor(dir: string, checker: Checker) {
    this.#dir = dir;
    this.#checker = checker;
  }

  read(): FolderState {
    const state = this.#current();
    this.#state = state;
    if (!state.isChecked && !this.#isChecking) void this.#check(state);
    return state;
  }

  #current(): FolderState {
    const before = this.#state;
    // Taken before reading, so that an edit made meanwhile is seen the next time.
    const stamps = this.#stampsNow();
    if (before && stamps === this.#stamps) return before;
    const read = readSkill(this.#dir);
    this.#stamps = stamps;
    this.#inputs = read.inputs;
    const revision = sha256(fingerprintOf(read));
    if (revision === before?.revision) return before;

    const { model, diagnostics, notes } = read;
    const remarks = model && before?.builds ? before.remarks : [...diagnostics, ...notes];
    const built = model ? { model, witnesses: [] } : before?.built;
    return { revision, builds: model !== undefined, isChecked: !model, remarks, built };
  }

  async #check(state: FolderState): Promise<void> {
    this.#isChecking = true;
    const checked = await this.#checker.check(this.#dir).then(
      ({ remarks, witnesses }) => ({ remarks, built: state.built && { ...state.built, witnesses } }),
      (error: unknown) => ({ remarks: [], fault: `The skill could not be checked: ${messageOf(error)}` }),
    );
    this.#isChecking = false;
    if (this.#state === state) this.#state = { ...state, ...checked, isChecked: true };
  }

  /** A folder's time tells of files that are new or gone. */
  #stampsNow(): string {
    return [...foldersIn(this.#dir), ...this.#inputs].map(changedAt).join();
  }
}
