import { type Chart, chartOf } from "@rsa/compiler/machine";
import { referencedName } from "@rsa/compiler/node";
import type { StatePath } from "@rsa/schemas";
import { hasOutcome, isUnstarted, running } from "../../history/call-progress.ts";
import { owedCall } from "../../history/checkpoint.ts";
import { callOf } from "../../history/head.ts";
import type { Request } from "../../step/request.ts";
import { findChild } from "../../work/family.ts";
import { unfit } from "./placing.ts";

const nameOf = (reference: string): string => referencedName("", reference);

/**
 * Returns true if the run waits for children, and can go on waiting for them in the state `to` of the edited skill.
 * Throws if it cannot. Children that have started keep their own definition, and the others get the edited one.
 */
export async function keepsCall({ store, head }: Request, after: Chart, to: StatePath): Promise<true | undefined> {
  const owed = owedCall(head.checkpoint);
  if (!owed || hasOutcome(owed)) return undefined;
  const [old, call] = [callOf(head), after.state(to).call];
  const refusal = (why: string): Error =>
    unfit(
      `The run waits for its children of ${owed.skill}, and ${why}. Let them finish, or leave the call by a signal.`,
    );
  if (!call || nameOf(call.skill) !== nameOf(old.skill)) throw refusal(`${to} of the edited skill does not call that`);
  if (!call.forEach !== !old.forEach) throw refusal("the edit adds or removes the call's for_each");

  if (owed.marks.some((_, index) => isUnstarted(owed, index))) {
    const child = after.childOf(call);
    const given = old.input.map(([name]) => name);
    const lacking = Object.entries(child.variables ?? {}).find(
      ([name, { initial }]) => initial === undefined && !given.includes(name),
    );
    if (lacking) throw refusal(`those yet to start have no value for the new input ${lacking[0]}`);
    const dropped = given.find((name) => !chartOf(child).takesInput(name));
    if (dropped !== undefined) throw refusal(`those yet to start have the input ${dropped}, which is gone`);
  }
  for (const index of running(owed)) {
    const child = await findChild(store, owed, index);
    if (child && !child.model.states.some(({ path }) => call.succeedsIn.includes(path)))
      throw unfit(
        `The child ${child.runId} has no state ${call.succeedsIn.join(" or ")} to succeed in. Migrate it first.`,
      );
  }
  return true;
}
