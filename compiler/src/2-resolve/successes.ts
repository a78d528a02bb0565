import type { Model, Pointer, StatePath } from "@rsa/schemas";
import { chartOf } from "../machine/model/chart.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import { invalid, type Scope, unique } from "./scope.ts";

/** The finished leaves of `model` that the `succeeds_in` under `at` names, by path or by name. `owner` is for messages. */
export function resolveSuccesses(
  scope: Scope,
  names: string[] | undefined,
  model: Model,
  at: Pointer,
  owner: string,
): StatePath[] {
  const chart = chartOf(model);
  if (!names) return chart.successes();
  const finished = chart.leaves.filter(({ path }) => chart.isFinished(path));
  const paths = finished.map(({ path }) => path);
  return unique(
    names.flatMap((written, index) => {
      if (paths.includes(written)) return written;
      const meant = finished.flatMap(({ name, path }) => (name === written ? path : []));
      const help = suggest(written, paths) ?? "Name a state without transitions, or one with `final: true`.";
      if (meant.length === 0)
        invalid(scope, `${at}/succeeds_in/${index}`, `${owner} has no finished state ${quote(written)}.`, help);
      return meant;
    }),
  );
}
