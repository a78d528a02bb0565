import { checkWritable } from "../history/journal.ts";
import { recordResumption } from "../step/causes.ts";
import { withContents } from "../step/evidence.ts";
import type { Request } from "../step/request.ts";
import { recover } from "../work/worker.ts";

/** Lets a paused fork, action or call go on, and does all that the run then owes. */
export async function resume(request: Request): Promise<void> {
  checkWritable(request.head);
  await request.commit(async (journal) => {
    const { isPausedFork, actionStopped } = journal.head.checkpoint;
    if (isPausedFork) journal.add("FORK_RESUMED", {});
    if (actionStopped !== undefined)
      recordResumption(journal, (await withContents(request.store, journal.head)).checkpoint.context);
  });
  await recover(request, "wait");
}
