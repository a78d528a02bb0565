import { RsaError, type StatePath } from "@rsa/schemas";
import type { Play } from "./protocol.ts";

/** A play that does not do what it did before the skill was edited. */
export class Misfit extends Error {
  readonly index: number;

  constructor(index: number, why: string) {
    super(why);
    this.index = index;
  }
}

/** A scenario's plays as they are made, each held against what it met the first time. */
export class Script {
  readonly made: Play[] = [];
  readonly #plays: Play[];

  constructor(plays: Play[]) {
    this.#plays = plays;
  }

  get next(): Play | undefined {
    return this.#plays[this.made.length];
  }

  /** Makes the next play, by way of `work`. A fault in one that was made before is the edit's, not the person's. */
  async make<Result>(state: StatePath, work: () => Result | Promise<Result>): Promise<Result> {
    const play = this.next as Play;
    const index = this.made.length;
    if (play.seen && play.seen.state !== state)
      throw new Misfit(index, `The next was made in ${play.seen.state}, and the skill now leads to ${state}.`);
    try {
      const result = await work();
      this.made.push({ ...play, seen: { state, refused: false } });
      return result;
    } catch (error) {
      throw play.seen && error instanceof RsaError
        ? new Misfit(index, `The next no longer fits. ${error.message}`)
        : error;
    }
  }

  /** The last play led to a refusal. */
  refused(reason: string): void {
    const index = this.made.length - 1;
    if (this.#plays[index]?.seen?.refused === false) throw new Misfit(index, `The next is now refused. ${reason}`);
    const seen = this.made[index]?.seen;
    if (seen) seen.refused = true;
  }
}
