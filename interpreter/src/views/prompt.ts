import { chartOf } from "@rsa/compiler/machine";
import { type JsonObject, type Model, messageOf, type Notice } from "@rsa/schemas";
import type { Checkpoint } from "../history/checkpoint.ts";

/** How published prompts call the runtime that they were written for. It would not know this run. */
const OTHER_RUNTIME =
  /\b(?:npx|bunx|pnpm dlx|yarn dlx) (?:(?:-y|--yes) )?@reactive-skills\/axi(?:@[\w.^~-]*\w)?(?![\w/-])|(?<![\w/.-])reactive-skills-axi(?![\w/-])/g;

/** The keys that the active states' `context_scope` shows. Undefined means all. */
export function scopeOf(model: Model, leaf: string): Set<string> | undefined {
  const scoping = chartOf(model)
    .lineage(leaf)
    .filter(({ contextScope }) => contextScope);
  return scoping.length > 0 ? new Set(scoping.flatMap(({ contextScope = [] }) => contextScope)) : undefined;
}

export function visibleContext(model: Model, { state, context }: Checkpoint): JsonObject {
  const scope = scopeOf(model, state);
  if (!scope) return { ...context };
  return Object.fromEntries(Object.entries(context).filter(([key]) => scope.has(key) || key.startsWith("_")));
}

/** Fills in a state's or a human gate's prompt. If that fails it is given as written, and `notices` is told. */
export async function fillPrompt(
  written: string,
  { model, checkpoint }: { model: Model; checkpoint: Checkpoint },
  notices: Notice[] = [],
): Promise<string> {
  const template = written.replace(OTHER_RUNTIME, "rsa");
  if (!template.includes("{{")) return template;
  const { renderTemplate } = await import("../workspace/templates/render.ts");
  const [{ state }, context] = [checkpoint, visibleContext(model, checkpoint)];
  try {
    const variables = { ...context, state, activeStatePath: state.split("."), context, manifest: model.manifest };
    return renderTemplate(template, variables, "none");
  } catch (error) {
    notices.push({
      code: "prompt-failed",
      message: `The prompt is shown as written, since it could not be filled in: ${messageOf(error)}`,
    });
    return template;
  }
}

export async function gatePrompt(
  run: Parameters<typeof fillPrompt>[1],
  notices?: Notice[],
): Promise<string | undefined> {
  const { prompt, isTemplate } = chartOf(run.model).gateState(run.checkpoint.state)?.humanGate ?? {};
  return prompt && isTemplate ? fillPrompt(prompt, run, notices) : prompt;
}
