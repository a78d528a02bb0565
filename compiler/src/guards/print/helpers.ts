import access from "../runtime/access.ts?raw";
import automaton from "../runtime/automaton.ts?raw";
import budget from "../runtime/budget.ts?raw";
import calls from "../runtime/calls.ts?raw";
import loose from "../runtime/loose.ts?raw";
import regexCost from "../runtime/regex-cost.ts?raw";
import { HELPERS_NAME } from "./printer.ts";

/** The evaluator's own runtime, by declaration. The machine declares `Loose` itself. */
function declarations(): Map<string, string> {
  const texts = [loose, access, budget, automaton, regexCost, calls].flatMap((file) => file.split(/\r?\n\r?\n(?=\S)/));
  return new Map(
    texts.flatMap((text): [string, string][] => {
      const [, name] = /^(?:export )?(?:function|const|interface) (\w+)/m.exec(text) ?? [];
      return name ? [[name, text.replace(/^export /m, "").trimEnd()]] : [];
    }),
  );
}

/** Declares the helpers that printed guards call, and nothing that they do not need. Empty if there are none. */
export function printGuardHelpers(helpers: Iterable<string>): string {
  const called = [...new Set(helpers)].sort();
  if (called.length === 0) return "";
  const all = declarations();
  const needed = new Set(called);
  for (const name of needed) {
    const code = all.get(name)?.replace(/\/\*\*.*?\*\/|\/\/ .*|"[\w ]*"|(?<!\.)\.\w+/g, "") ?? "";
    for (const [word] of code.matchAll(/\w+/g)) if (all.has(word)) needed.add(word);
  }
  const body = [...all].flatMap(([name, text]) => (needed.has(name) ? [text] : []));
  const indented = [...body, `return { ${called.join(", ")} };`].join("\n\n").replace(/^(?=.)/gm, "  ");
  const comment = "/** Keeps guards to their data, and within bounds of time and memory. */";
  return `${comment}\nconst ${HELPERS_NAME} = (() => {\n${indented}\n})();\n`;
}
