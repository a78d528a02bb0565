// The only code that knows earlier formats of the model. Everything else sees today's.
import { type Model, RsaError } from "@rsa/schemas";
import { branchesOf, Chart } from "./chart.ts";

/** Returns a model that was just parsed in today's format, behaving as it did in its own. It may change its argument. */
export function upgradeModel(model: Model): Model {
  const format: unknown = model?.format;
  if (format === 1) spellOutFormat1(model);
  else if (format !== 2 && format !== 3) {
    const message = `This skill was compiled to format ${format} by a newer rsa-statecharts. Upgrade the package.`;
    throw new RsaError("storage", message);
  }
  // Format 3 differs from 2 in how called skills are stored, which `loadModel` sees to.
  return { ...model, format: 3 };
}

/** Writes into the model the three rules in which format 1 differed. */
function spellOutFormat1(model: Model): void {
  const chart = new Chart(model);
  // Any caller could set the keys of an answer.
  if (chart.guardsAnswers) model.openAnswers = true;

  // A leaf that could only loop was finished.
  for (const leaf of chart.leaves) {
    const branches = chart.openTransitions(leaf.path).flatMap(branchesOf);
    if (!chart.isFinished(leaf.path) && branches.every(({ to }) => chart.entryLeaf(to) === leaf.path))
      leaf.final = true;
  }

  // An action's success was closed to other leaves only in the nearest state that takes it.
  const successes = chart.leaves.map(({ path }) => chart.successTransitions(path));
  const nearest = new Set(successes.flatMap((all) => all.filter(({ from }) => from === all[0]?.from)));
  for (const transition of successes.flat()) if (!nearest.has(transition)) transition.openToSiblings = true;
}
