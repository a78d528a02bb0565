import { declaredKeys } from "../2-resolve/declared-keys.ts";
import type { VariableRead } from "../2-resolve/templates.ts";
import { closest, quote } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";

/** What the runtime gives a template beside the context's keys. */
const GIVEN = {
  prompt: ["context", "state", "activeStatePath", "manifest"],
  deliverable: [
    "context",
    "skillName",
    "currentState",
    "current_state",
    "jobId",
    "events",
    "transitions",
    "lastUpdated",
    "timestamp",
  ],
};
/** Each unknown name is held against each declared one, and a hostile skill has thousands of both. */
const MOST_COMPARISONS = 200_000;

/** A caller may set any key, so an undeclared name is suspect only if it looks like a slip or like code. */
export function unknownVariable({ model, document, templates }: ReadSkill): void {
  const keys = declaredKeys(model);
  let comparisons = 0;
  for (const read of templates.reads) {
    const { kind, path, source, span } = read;
    const isInContext = path[0] === "context";
    const name = path[isInContext ? 1 : 0];
    const given = isInContext ? [] : GIVEN[kind];
    if (name === undefined || keys.has(name) || given.includes(name)) continue;
    comparisons += keys.size;
    if (comparisons > MOST_COMPARISONS) return;
    const meant = closest(name, [...keys, ...given]);
    if (meant !== undefined) {
      const message = `Nothing declares ${quote(name)}. Did you mean ${quote(meant)}?`;
      document.report.add(source.diagnose({ code: "unknown-variable", message }, span));
    } else if (!isInContext && looksForeign(read)) {
      const message = `The braces around ${quote(path.join("."))} make it a variable, and nothing declares it.`;
      document.report.add(source.diagnose({ code: "foreign-braces", message }, span));
    }
  }
}

/** `${{x}}` as in GitHub Actions, `={{x}}` as in JSX, and `{{ x }}` as in Jinja and Vue. */
function looksForeign({ source, span: [start, end] }: VariableRead): boolean {
  const before = source.text.slice(Math.max(0, start - 4), start);
  return /([$=]\{\{|\{\{ )$/.test(before) && /^ ?\}\}/.test(source.text.slice(end, end + 3));
}
