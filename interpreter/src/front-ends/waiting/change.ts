// The diff of a run's change, for a person who is asked to accept it.
import { BASE, START } from "@rsa/compiler/machine";
import type { Judgment } from "@rsa/schemas";
import type { Head } from "../../history/head.ts";
import { projectOf } from "../../performers/base-settings.ts";
import { redactOutput } from "../../performers/command-output.ts";
import { FileGates } from "../../performers/file-gates.ts";
import { agreementsIn } from "../../store/agreements.ts";
import type { Store } from "../../store/store.ts";
import { treeOf } from "../../store/tree.ts";

type DiffRule = NonNullable<Judgment["diff"]>;

const MOST_CHARACTERS = 200_000;

/** Returns the diff that a judge could not pass, if that is why the run asks a person. */
export async function diffInQuestion(store: Store, head: Head): Promise<DiffRule | undefined> {
  const { awaiting, reviewReason } = head.checkpoint;
  let at = awaiting?.kind === "judgment" ? awaiting.transition : undefined;
  if (!awaiting && reviewReason !== undefined) {
    for (const { type, payload } of await store.events(head, { types: ["STATE_TRANSITION"] }))
      if (type === "STATE_TRANSITION" && payload.reviewReason !== undefined) at = payload.transition;
  }
  const transitions = head.model.states.flatMap((state) => state.transitions);
  return transitions.find((transition) => transition.at === at)?.judgment?.ask.diff;
}

/** Returns the whole change since the base or the start, if the run has a baseline of either. */
export function wholeChange({ checkpoint: { files } }: Head): DiffRule | undefined {
  const since = [BASE, START].find((point) => files?.baselines[point] !== undefined);
  return since === undefined ? undefined : { since };
}

/** Returns how the run's files differ now, as a judge would be shown them. */
export async function diffText(store: Store, head: Head, rule: DiffRule): Promise<string> {
  const { model, checkpoint } = head;
  if (!checkpoint.files) return "";
  const folders = { workspace: store.workspace, tree: treeOf(store, head) };
  const project = await projectOf(store, folders, head);
  const gates = new FileGates(folders, model, project, checkpoint.files, agreementsIn(store, checkpoint.agreed));
  const text = redactOutput((await gates.diff(rule)).files.map(({ patch }) => patch).join(""));
  return text.length > MOST_CHARACTERS
    ? `${text.slice(0, MOST_CHARACTERS)}\n[The diff is longer. Read the rest with git.]`
    : text;
}
