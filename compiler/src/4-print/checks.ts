import { allOf } from "../machine/guards/build.ts";
import { pathsRead } from "../machine/guards/walk.ts";
import { camelCase, Names } from "../machine/lower/checks.ts";
import type { Check } from "../machine/lower/config.ts";
import { quote, SOFT } from "./literals.ts";
import { printArrow } from "./rules.ts";

const readsPlace = ([root, key = "state"]: string[]): boolean =>
  root === "state" || root === "currentState" || (root === "event" && key === "state");

function printCheck({ transition, leaf, conditions, afterModule }: Check, used: Set<string>): string {
  for (const name of ["when", ...(afterModule ? ["afterModule"] : [])]) used.add(name);
  const test = allOf(conditions.map(({ ast }) => ast));
  const where = pathsRead(test).some(readsPlace) ? [...new Set([transition.from, leaf])].map(quote) : [];
  const guard = `when(${[printArrow(test, used), ...where].join(`,${SOFT}`)})`;
  return afterModule ? `afterModule(${guard})` : guard;
}

/** The named guards. States that ask the same of a signal share one, and `aliases` gives each its name. */
export function printChecks(
  all: Map<string, Check>,
  used: Set<string>,
): { checks: string[]; aliases: Map<string, string> } {
  const groups = new Map<string, { code: string; signal: string; members: string[] }>();
  const names = new Names();
  for (const [name, check] of all) {
    const [code, { signal }] = [printCheck(check, used), check.transition];
    const group = groups.get(`${signal}\n${code}`) ?? { code, signal, members: [] };
    groups.set(`${signal}\n${code}`, group);
    group.members.push(names.take(name));
  }
  const aliases = new Map<string, string>();
  const checks = [...groups.values()].map(({ code, signal, members }) => {
    const name = members.length > 1 ? names.take(camelCase("can send", signal)) : (members[0] as string);
    for (const member of members) aliases.set(member, name);
    return `${name}:${SOFT}${code}`;
  });
  return { checks, aliases };
}
