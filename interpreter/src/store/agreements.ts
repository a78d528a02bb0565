// A person's yes to an edit of tests or of settings. It is kept in the ledger under a digest of what they were shown,
// so that it holds in every run and worktree for as long as that is the same.
import type { Store } from "./store.ts";

export type IsAgreed = (digest: string) => Promise<boolean>;

const keyOf = (digest: string): string => `agreed ${digest}`;

/** `inRun` are those that the run's own history holds. */
export const agreementsIn =
  (store: Store, inRun: string[] = []): IsAgreed =>
  async (digest) =>
    inRun.includes(digest) || (await (await store.existingLedger())?.readValue(keyOf(digest))) !== undefined;

export async function keepAgreements(store: Store, digests: string[]): Promise<void> {
  const ledger = await store.ledger();
  for (const digest of digests)
    await ledger.updateValue(keyOf(digest), (kept) => kept ?? { at: new Date().toISOString() });
}
