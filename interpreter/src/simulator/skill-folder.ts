import { statSync } from "node:fs";
import type { Witness } from "@rsa/compiler/4-check/check";
import { foldersIn } from "@rsa/compiler/cli/discover";
import { compile } from "@rsa/compiler/compile";
import { readSkill } from "@rsa/compiler/read";
import type { Diagnostic, Model } from "@rsa/schemas";
import { sha256 } from "../runs/definition.ts";

export interface Built {
  model: Model;
  witnesses: Witness[];
}

export interface Reading {
  revision: string;
  /** Whether the files as they are now give a model. */
  builds: boolean;
  diagnostics: Diagnostic[];
  /** The last that could be built, so that a half-made edit does not end a simulation. */
  built?: Built;
}

/** A skill's folder, compiled again whenever it has changed. */
export class SkillFolder {
  readonly #dir: string;
  #inputs: string[] = [];
  #stamps = "";
  #reading: Reading | undefined;

  constructor(dir: string) {
    this.#dir = dir;
  }

  read(): Reading {
    // Taken before reading, so that an edit made meanwhile is seen the next time.
    const stamps = this.#stampsNow();
    if (this.#reading && stamps === this.#stamps) return this.#reading;
    const read = readSkill(this.#dir);
    this.#stamps = stamps;
    this.#inputs = read.inputs;
    const revision = sha256(JSON.stringify([read.model, read.diagnostics, read.inputs.map(stampOf)]));
    if (revision === this.#reading?.revision) return this.#reading;

    const { model, diagnostics, witnesses } = compile(read);
    const built = model ? { model, witnesses } : this.#reading?.built;
    this.#reading = { revision, builds: model !== undefined, diagnostics, built };
    return this.#reading;
  }

  /** A folder's time tells of files that are new or gone. */
  #stampsNow(): string {
    return [...foldersIn(this.#dir), ...this.#inputs].map(stampOf).join();
  }
}

function stampOf(path: string): number | undefined {
  try {
    return statSync(path).ctimeMs;
  } catch {
    // The reader says what is wrong with it.
    return undefined;
  }
}
