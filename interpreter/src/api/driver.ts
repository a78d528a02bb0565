import { LIBRARY_NAMES, type StepNames } from "@rsa/schemas";
import type { Head } from "../history/head.ts";
import type { ViewData } from "../views/view.ts";

/** The front end through which a run is driven, as far as the run needs to know of it. */
export interface Driver {
  /** Its words for the steps that a notice advises. */
  names: StepNames;
  /** Stops the gate or the action that is at work. A stopped action stays owed. */
  cancelled?: AbortSignal;
  /** Returns where a new run acts, in its stored form. */
  treeOfNewRun?(): string | undefined;
  /** Is told that the caller has started this run, forked it, or switched to it. */
  adopt?(head: Head): void;
  /** Returns the view as the caller should see it. */
  present?(view: ViewData, head: Head): ViewData;
}

export const LIBRARY: Driver = { names: LIBRARY_NAMES };
