// `rsa receipt --agree`: a person says yes to edited tests outside any run. `rsa verify` holds every change to its old
// tests, also where no required skill would ask about them.

import { sha256, writeAtomically } from "@rsa/compiler/node";
import packageJson from "../../../../package.json" with { type: "json" };
import { verifyChange } from "../../operations/verify/verify-change.ts";
import { keepAgreements } from "../../store/agreements.ts";
import type { Store } from "../../store/store.ts";
import { type Agreement, RECEIPT_FORMAT } from "../../work/receipts/format.ts";
import { howToCommit } from "../../work/receipts/issue.ts";
import { withoutFolders } from "../../work/receipts/turns.ts";
import { resolveInside } from "../../workspace/paths.ts";
import { RECEIPT_ENDING, RECEIPTS_FOLDER } from "../../workspace/receipt-names.ts";
import { confirmAtTerminal } from "../cli/approve.ts";
import { personIn } from "../sessions/caller.ts";

export interface Outcome {
  isDone: boolean;
  receipts: string[];
  lines: string[];
}

export const hasTerminal = (): boolean => process.stdin.isTTY && process.stderr.isTTY;

const withoutReceipt = (isDone: boolean, ...lines: string[]): Outcome => ({ isDone, receipts: [], lines });

/** Runs the tests as `rsa verify --base` will, and asks about all that it would find no yes for. */
export async function agreeToTests(store: Store, base: string): Promise<Outcome> {
  const tree = store.workspace;
  const { tests } = await verifyChange(tree, base);
  const { unagreed, error, excerpt } = tests ?? {};
  if (!unagreed && error) return withoutReceipt(false, error, ...(excerpt ? [excerpt] : []));
  if (!unagreed) return withoutReceipt(true, "No test needs a person's yes.");

  const { lines, diff, digests } = unagreed;
  if (!hasTerminal())
    return withoutReceipt(false, ...lines, "That needs your answer, so run `rsa receipt --agree` in a terminal.");
  const question = [diff, ...lines.map((line) => `- ${line}`), "Do you agree to this?"];
  if (!(await confirmAtTerminal(question.filter(Boolean).join("\n"))))
    return withoutReceipt(false, "Without a yes the change does not verify. Put those tests back, or mend them.");

  await keepAgreements(store, digests);
  const agreement: Agreement = {
    format: RECEIPT_FORMAT,
    version: 1,
    written_by: packageJson.version,
    by: await personIn(tree),
    agreed_to: lines.map(withoutFolders({ workspace: tree, tree })),
    agreed: digests,
  };
  const path = `${RECEIPTS_FOLDER}/agreed-${sha256(digests.join()).slice(0, 12)}${RECEIPT_ENDING}`;
  writeAtomically(resolveInside(tree, path), `${JSON.stringify(agreement, null, 2)}\n`);
  return { isDone: true, receipts: [path], lines: [`Your yes is in ${path}. ${await howToCommit(tree, path)}`] };
}
