import type { RawPath } from "./git.ts";

/** A set of paths, nearly all of which are in the cache. Hashing them all would cost as much as `git status` does. */
export class FileSet {
  readonly #cached: RawPath[];
  readonly #isMember: Uint8Array;
  readonly #others = new Set<RawPath>();
  /** Git lists paths in order, so the next one asked for is most often here. */
  #next = 0;

  /** `cached` is sorted. The set starts empty. */
  constructor(cached: RawPath[]) {
    this.#cached = cached;
    this.#isMember = new Uint8Array(cached.length);
  }

  isCached(path: RawPath): boolean {
    return this.#indexOf(path) >= 0;
  }

  add(path: RawPath): void {
    const index = this.#indexOf(path);
    if (index < 0) this.#others.add(path);
    else {
      this.#isMember[index] = 1;
      this.#next = index + 1;
    }
  }

  has(path: RawPath): boolean {
    return this.#isMember[this.#indexOf(path)] === 1 || this.#others.has(path);
  }

  members(): RawPath[] {
    return [...this.#cached.filter((_, index) => this.#isMember[index]), ...this.#others];
  }

  /** What the cache has, and the set has not. */
  missing(): RawPath[] {
    return this.#cached.filter((_, index) => !this.#isMember[index]);
  }

  #indexOf(path: RawPath): number {
    if (this.#cached[this.#next] === path) return this.#next;
    let [low, high] = [0, this.#cached.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#cached[middle] as RawPath) < path) low = middle + 1;
      else high = middle;
    }
    return this.#cached[low] === path ? low : -1;
  }
}
