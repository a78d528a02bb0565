// Holds a change to the rules of its base, as CI does for a pull request. It opens no ledger, and leaves no file behind.

import { join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import type { Actor } from "@rsa/schemas";
import { withTemporaryFolder } from "../../performers/tests/temporary.ts";
import { textAt } from "../../workspace/files/committed.ts";
import { allEnded } from "../../workspace/files/git.ts";
import { withSite } from "../../workspace/files/working-files.ts";
import { type Requirement, requiredSkills, requirementsIn } from "../../workspace/requirements.ts";
import { mergeBasesOf, tipOf } from "./bases.ts";
import { CheckoutTrees } from "./checkout-trees.ts";
import { Coverage, type Uncovered } from "./coverage.ts";
import { type HeldReceipt, holdToSkill, isAgreedAt, receiptsOfChange } from "./receipts.ts";
import type { Review } from "./reviews.ts";
import { reviewsIn } from "./reviews.ts";
import { type Rerun, runAgain } from "./run-again.ts";
import { TrustedSkills } from "./skills.ts";

export interface ReceiptFinding {
  path: string;
  committed: boolean;
  skill?: string;
  run_id?: string;
  /** Why it does not count. That fails the change only if a file needed it. */
  fault?: string;
  /** Set for a receipt of no run, which holds only this person's yes. */
  agreed_by?: Actor;
  reviews: Review[];
}

export interface ChangeVerification {
  verified: boolean;
  /** The base as the caller named it. */
  base: string;
  /** Without any, nothing else was looked at. */
  rules: Requirement[];
  /** The governed files that the change touches. */
  governed: string[];
  uncovered: Uncovered[];
  receipts: ReceiptFinding[];
  tests?: Rerun;
}

const findingOf = ({ path, isCommitted, receipt, agreement, fault }: HeldReceipt): ReceiptFinding => ({
  path,
  committed: isCommitted,
  skill: receipt?.skill,
  run_id: receipt?.run_id,
  fault,
  agreed_by: agreement?.by,
  reviews: receipt && !fault ? reviewsIn(receipt) : [],
});

/** `tree` is the checkout, and `ref` names the branch that its change goes into. */
export async function verifyChange(tree: string, ref: string): Promise<ChangeVerification> {
  const tip = await tipOf(tree, ref);
  const rules = requirementsIn(await textAt(tree, tip, SETTINGS_FILE), `${SETTINGS_FILE} of ${ref}`);
  if (rules.length === 0) return { verified: true, base: ref, rules, governed: [], uncovered: [], receipts: [] };
  const { base, fork } = await mergeBasesOf(tree, ref, tip);

  return withTemporaryFolder(async (scratch) => {
    const skills = new TrustedSkills(tree, [tip, base, fork], join(scratch, "skills"));
    async function heldReceipts(): Promise<HeldReceipt[]> {
      const found = await receiptsOfChange(tree, base);
      for (const one of found)
        if (one.receipt) Object.assign(one, await holdToSkill(one.receipt, requiredSkills(rules), skills, ref));
      return found;
    }
    // A store of its own keeps the results of earlier runs out.
    const folders = { workspace: join(scratch, "store"), tree };
    return withSite(folders, async (site) => {
      const trees = new CheckoutTrees(site);
      const ofChange = allEnded([trees.ofCommit(tip), trees.ofCommit(base), trees.snapshot()]);
      const [receipts, [tipTree, baseTree, now]] = await allEnded([heldReceipts(), ofChange]);
      const { governed, uncovered } = await new Coverage(trees, baseTree, now).check(rules, receipts);

      const valid = receipts.filter(({ fault }) => fault === undefined);
      const agreed = new Set(valid.flatMap(({ receipt, agreement }) => (receipt ?? agreement)?.agreed ?? []));
      const isAgreed = async (digest: string): Promise<boolean> => agreed.has(digest) || isAgreedAt(tree, tip, digest);
      const models = valid.flatMap(({ skill }) => skill?.model ?? []);
      const tests = await runAgain({ folders, trees, ref, tip: tipTree, base, now, isAgreed }, models);
      const verified = uncovered.length === 0 && tests.passed;
      return { verified, base: ref, rules, governed, uncovered, receipts: receipts.map(findingOf), tests };
    });
  });
}
