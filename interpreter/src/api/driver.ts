import type { Head } from "../history/head.ts";
import type { View } from "../views/view.ts";

/** Whoever drives runs through a front end, as far as a run needs to know of them. */
export interface Driver {
  /** Ends a running action, which the run then still owes. */
  cancelled?: AbortSignal;
  /** Where a new run acts, in its stored form. */
  treeOfNewRun(): string | undefined;
  /** They started this run, forked it, or switched to it. */
  adopt(head: Head): void;
  /** The view as they should see it. */
  present(view: View, head: Head): View;
}
