import type { Model, Transition } from "@rsa/schemas";
import type { Finding } from "../../diagnostics/catalogue.ts";
import { branchesOf } from "../../machine/model/chart.ts";
import type { BareMove } from "../moves.ts";
import { type Renaming, renamed } from "./renaming.ts";

/** The place of the edit that is likeliest to have opened a run: a move that is new, or else one that has changed. */
export function blameIn(before: Model, after: Model, names: Renaming, moves: BareMove[]): Pick<Finding, "at" | "on"> {
  const olds = before.states.flatMap(({ transitions }) => transitions);
  const earlierOf = ({ transition, branch }: BareMove): Transition[] =>
    olds.filter(
      (old) =>
        names.state(old.from) === transition?.from &&
        names.signal(old.from, old.signal) === transition?.signal &&
        branchesOf(old).some(
          ({ to, via, label }) => names.state(to) === branch?.to && via === branch?.via && label === branch?.label,
        ),
    );
  const termsOf = ({ guard, assign = [] }: Transition): string =>
    JSON.stringify([guard?.ast, assign.map(([, { ast }]) => ast)]);
  const own = moves.filter(({ transition }) => transition);
  const added = own.findLast((move) => earlierOf(move).length === 0);
  const changed = own.findLast((move) =>
    earlierOf(move).every((old) => termsOf(renamed(old, names)) !== termsOf(move.transition as Transition)),
  );
  const isOtherStart = names.state(before.initial) !== after.initial;
  const at = (added ?? changed)?.transition?.at ?? (isOtherStart ? undefined : own.at(-1)?.transition?.at);
  return { at: at ?? "/initial_state", on: "key" };
}
