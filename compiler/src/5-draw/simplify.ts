import type { State } from "@rsa/schemas";
import { type Chart, isWithin } from "../machine/model/chart.ts";
import { type Arrow, append } from "./arrows.ts";
import type { Picture } from "./diagram.ts";
import { mermaidText } from "./escape.ts";

/** The same picture with fewer lines to follow. Its arrows no longer match transitions one to one. */
export function simplify(chart: Chart, scope: State | undefined, picture: Picture): Picture {
  const open = new Set(picture.states.map(({ parent }) => parent));
  const closed = new Set(picture.states.filter(({ path }) => !open.has(path)));
  const endAtFold = (arrow: Arrow): Arrow => {
    const fold = chart.lineage(arrow.to).find((state) => closed.has(state));
    if (!fold || fold.path === arrow.to) return arrow;
    const inside = mermaidText(`→${arrow.to.slice(fold.path.length + 1)}`);
    return { ...arrow, to: fold.path, label: [...arrow.label, inside] };
  };
  const arrows = (scope ? hoistSharedExits(chart, scope, picture.arrows) : picture.arrows).map(endAtFold);
  const bundles = groupBy(arrows, ({ from, to }) => [from, to]);
  return { ...picture, arrows: bundles.map(joinParallel) };
}

function joinParallel(bundle: [Arrow, ...Arrow[]]): Arrow {
  const label = bundle.flatMap(({ label: [first, ...rest] }, index) => [`${index > 0 ? "or " : ""}${first}`, ...rest]);
  return { ...bundle[0], label };
}

/** An exit that every substate has is drawn once, from the composite's border. */
function hoistSharedExits(chart: Chart, scope: State, arrows: Arrow[]): Arrow[] {
  const children = chart.children(scope.path);
  return groupBy(arrows, ({ to, label }) => [to, label]).flatMap((group) => {
    const sources = new Set(group.map(({ from }) => from));
    const isShared = children.every(({ path }) => sources.has(path)) && !isWithin(group[0].to, scope.path);
    return isShared && group.every(({ move }) => move) ? [{ ...group[0], from: scope.path }] : group;
  });
}

/** The branch of a judgment is always alone in its group. */
function groupBy(arrows: Arrow[], keyOf: (arrow: Arrow) => unknown): [Arrow, ...Arrow[]][] {
  const groups = new Map<Arrow | string, [Arrow, ...Arrow[]]>();
  for (const arrow of arrows) append(groups, arrow.stem ? arrow : JSON.stringify(keyOf(arrow)), arrow);
  return [...groups.values()];
}
