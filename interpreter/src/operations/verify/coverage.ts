// Whether each governed file of a change is as a receipt left it, or is a clean merge of that with the base's later edits.

import { listOf, withCalled } from "@rsa/compiler/machine";
import type { BlobId, Receipt } from "../../work/receipts/format.ts";
import { scopeOf } from "../../workspace/files/patterns.ts";
import type { TreeId, Trees } from "../../workspace/files/trees.ts";
import { governing, type Requirement } from "../../workspace/requirements.ts";
import type { HeldReceipt } from "./receipts.ts";

export interface Uncovered {
  path: string;
  why: string;
  /** A run of any of these mends it. */
  skills: string[];
}

type Sides = [base: BlobId, left: BlobId];

const entryOf = ({ files }: Receipt, path: string | undefined): Sides | undefined =>
  path !== undefined && Object.hasOwn(files, path) ? files[path] : undefined;

/** A run's own reports may be formatted, or written again by the next run. */
function isDeliverable({ skill }: HeldReceipt, path: string): boolean {
  const outputs = withCalled((skill as NonNullable<typeof skill>).model).flatMap(({ projections }) =>
    projections.map(({ output }) => output),
  );
  return scopeOf([], outputs).isLeftOut(path);
}

export class Coverage {
  readonly #trees: Trees;
  readonly #base: TreeId;
  readonly #now: TreeId;
  readonly #renames = new Map<string, Map<string, string>>();
  #changed = new Map<string, Sides>();

  constructor(trees: Trees, base: TreeId, now: TreeId) {
    this.#trees = trees;
    this.#base = base;
    this.#now = now;
  }

  /** Returns the governed files of the change, and those of them that a rule finds no receipt for. */
  async check(rules: Requirement[], receipts: HeldReceipt[]): Promise<{ governed: string[]; uncovered: Uncovered[] }> {
    this.#changed = await this.#trees.blobs(this.#base, this.#now);
    const rulesOf = governing(rules);
    const valid = receipts.filter(({ skill, fault }) => skill && !fault);
    const governed = [...this.#changed.keys()].filter(
      (path) => rulesOf(path).length > 0 && !valid.some((one) => isDeliverable(one, path)),
    );
    const uncovered: Uncovered[] = [];
    for (const path of governed) {
      for (const { skills } of rulesOf(path)) {
        const ofRule = receipts.filter(({ receipt }) => receipt && skills.includes(receipt.skill));
        const why = await this.#whyUncovered(path, skills, ofRule);
        if (why) uncovered.push({ path, why, skills });
      }
    }
    return { governed, uncovered };
  }

  async #whyUncovered(path: string, skills: string[], held: HeldReceipt[]): Promise<string | undefined> {
    const [, now = null] = this.#changed.get(path) ?? [];
    const valid = held.flatMap(({ receipt, fault }) => (receipt && !fault ? receipt : []));
    if (valid.some((receipt) => entryOf(receipt, path)?.[1] === now)) return undefined;
    for (const receipt of valid) if (await this.#isMerged(receipt, path)) return undefined;
    const naming = held.filter(({ receipt }) => receipt && entryOf(receipt, path));
    const faulty = naming.find(({ receipt, fault }) => fault && receipt && entryOf(receipt, path)?.[1] === now);
    if (faulty) return `has only the receipt ${faulty.path}, which does not count.`;
    if (naming.length > 0) return "is not as its run left it, and is no clean merge of that with the base.";
    return `was ${now === null ? "removed" : "changed"} with no run of ${listOf(skills, "or")}.`;
  }

  /** Either side may also have moved the file. */
  async #isMerged(receipt: Receipt, path: string): Promise<boolean> {
    const [, now = null] = this.#changed.get(path) ?? [];
    const own = entryOf(receipt, path);
    if (own && (await this.#isCleanMerge(own, this.#changed.get(path) as Sides))) return true;
    if (own?.[0] === null) {
      const from = await this.#sourceOf(path, this.#base, this.#now);
      const [then = null, theirs = null] = [entryOf(receipt, from)?.[0], this.#changed.get(from ?? "")?.[0]];
      return this.#isCleanMerge([then, own[1]], [theirs, now]);
    }
    if (own || !receipt.base) return false;
    const earlier = await this.#trees.ofCommit(receipt.base).catch(() => undefined);
    const moved = earlier && entryOf(receipt, await this.#sourceOf(path, earlier, this.#base));
    return !!moved && (moved[1] === now || this.#isCleanMerge(moved, this.#changed.get(path) as Sides));
  }

  async #isCleanMerge([then, left]: Sides, [theirs, now]: Sides): Promise<boolean> {
    if (!then || !left || !theirs || !now || then === theirs) return false;
    const trees = this.#trees;
    if ((await trees.merged(left, then, theirs)) === now) return true;
    // After a rebase no commit has what the run left. Taking the base's later edits out again brings it back.
    return (await trees.merged(now, theirs, then)) === left && (await trees.merged(left, then, theirs)) === now;
  }

  /** Returns the path in `from` of a file that has been moved to `path` in `to`. */
  async #sourceOf(path: string, from: TreeId, to: TreeId): Promise<string | undefined> {
    const renames = this.#renames.get(from + to) ?? (await this.#trees.renames(from, to));
    this.#renames.set(from + to, renames);
    return [...renames].find(([, target]) => target === path)?.[0];
  }
}
