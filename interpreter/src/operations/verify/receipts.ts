import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "@rsa/compiler/node";
import packageJson from "../../../../package.json" with { type: "json" };
import { type Agreement, parseReceipt, type Receipt } from "../../work/receipts/format.ts";
import { filesAt, readBlobs } from "../../workspace/files/committed.ts";
import { gitIn, toText } from "../../workspace/files/git.ts";
import { isReceiptPath, RECEIPT_ENDING, RECEIPTS_FOLDER } from "../../workspace/receipt-names.ts";
import { replayFault } from "./replay-receipt.ts";
import type { TrustedSkill, TrustedSkills } from "./skills.ts";

/** A receipt of the change. It counts if it has no `fault`, and then has either its `skill` or an `agreement`. */
export interface HeldReceipt {
  path: string;
  isCommitted: boolean;
  receipt?: Receipt;
  skill?: TrustedSkill;
  agreement?: Agreement;
  fault?: string;
}

/** Returns the receipts that the change adds. Those that the base has are of earlier changes. */
export async function receiptsOfChange(tree: string, base: string): Promise<HeldReceipt[]> {
  const [earlier, committed, listed] = await Promise.all([
    filesAt(tree, base, [RECEIPTS_FOLDER]),
    filesAt(tree, "HEAD", [RECEIPTS_FOLDER]),
    gitIn(tree)(["ls-files", "-tz", "--", RECEIPTS_FOLDER]),
  ]);
  const onDisk = namesIn(join(tree, RECEIPTS_FOLDER)).map((name) => `${RECEIPTS_FOLDER}/${name}`);
  const sparse = listed.filter((entry) => entry.startsWith("S ")).map((entry) => toText(entry.slice(2)));
  const found: HeldReceipt[] = [];
  for (const path of [...new Set([...onDisk, ...sparse])]
    .filter((one) => isReceiptPath(one) && !earlier.has(one))
    .sort()) {
    const digest = committed.get(path);
    const isFile = statSync(join(tree, path), { throwIfNoEntry: false })?.isFile();
    const [bytes = ""] = isFile ? [readFileSync(join(tree, path))] : await readBlobs(tree, digest ? [digest] : []);
    const read = parseReceipt(bytes.toString());
    const held =
      typeof read === "string" ? { fault: read } : "agreed_to" in read ? { agreement: read } : { receipt: read };
    found.push({ path, isCommitted: digest !== undefined, ...held });
  }
  return found;
}

/** Holds a receipt to its skill, as `ref` or the merge base has it. */
export async function holdToSkill(
  receipt: Receipt,
  required: string[],
  skills: TrustedSkills,
  ref: string,
): Promise<Pick<HeldReceipt, "skill" | "fault">> {
  const { skill: name, written_by: version } = receipt;
  if (!required.includes(name)) return { fault: `It is of ${name}, which no rule at ${ref} names.` };
  let isKnown = false;
  for await (const skill of skills.named(name)) {
    isKnown = true;
    if (skill.digest === receipt.skill_digest) return { skill, fault: await replayFault(receipt, skill) };
  }
  if (!isKnown) return { fault: `${ref} has no skill ${name}. Commit the skill there first.` };
  const versions =
    version === packageJson.version
      ? ""
      : ` It was also made with rsa-statecharts ${version}, and this is ${packageJson.version}.`;
  return {
    fault: `Its run used another ${name} than that of ${ref}. An edit to a skill counts once it is merged, so run with the one that ${ref} has.${versions}`,
  };
}

/** Whether a receipt that was merged earlier holds this yes, as one to a test that has long been failing. */
export async function isAgreedAt(tree: string, commit: string, digest: string): Promise<boolean> {
  const args = ["grep", "-lF", "-e", `"${digest}"`, commit, "--", `${RECEIPTS_FOLDER}/*${RECEIPT_ENDING}`];
  return (await gitIn(tree).lines(args)).length > 0;
}
