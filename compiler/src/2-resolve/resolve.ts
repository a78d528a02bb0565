import type { ContextField, JsonObject, Model, Projection, Supervision } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import { innerPath } from "../1-parse/files.ts";
import { inspectTemplate } from "../1-parse/template.ts";
import type { SoundManifest } from "../1-parse/validate.ts";
import { hasError } from "../diagnostics/report.ts";
import { checkBraces } from "./braces.ts";
import { resolveEvidence } from "./evidence.ts";
import { resolveInvariants } from "./invariants.ts";
import { checkContextKeys, checkName } from "./names.ts";
import type { RuleList } from "./original.ts";
import { checkRules } from "./original.ts";
import { outlineOf } from "./outline.ts";
import { checkWorkspacePath } from "./paths.ts";
import { checkRelease } from "./release.ts";
import { defined, type Scope, unique } from "./scope.ts";
import { resolveStates } from "./states.ts";
import { resolveSuccesses } from "./successes.ts";
import { resolveInitialState, resolveTarget } from "./targets.ts";
import { resolveVariables } from "./variables.ts";
import { keepOutputsWhole } from "./whole-output.ts";

/** Applies defaults, resolves targets, parses guards and reads templates. The result is whole only if no error was reported. */
export function resolve(
  manifest: SoundManifest,
  document: Document,
  readers: Pick<Scope, "files" | "layers" | "original" | "templates" | "readChild">,
): { model: Model; rules?: RuleList } | undefined {
  const outline = outlineOf(document, manifest.states);
  if (!outline) return undefined;
  const scope: Scope = { document, manifest, outline, ...readers, children: new Map(), expressions: new Map() };

  manifest.context_keys?.forEach(
    (key, index) => void checkName(document, "context key", key, `/context_keys/${index}`),
  );
  checkContextKeys(document, manifest.default_context, "/default_context");
  checkContextKeys(document, manifest.context_schema, "/context_schema");
  checkRelease(scope);
  const states = resolveStates(scope);

  const model = defined<Model>({
    format: 3,
    name: manifest.name ?? "",
    description: manifest.description,
    version: manifest.version,
    internal: manifest.internal || undefined,
    bases: scope.layers.length > 1 ? scope.layers.slice(1).map(({ reference }) => reference) : undefined,
    initial: manifest.initial_state === undefined ? "" : resolveInitialState(scope, manifest.initial_state),
    states,
    contextKeys: unique(manifest.context_keys),
    defaultContext: manifest.default_context ?? {},
    contextSchema: resolveContextSchema(scope),
    variables: resolveVariables(scope),
    settingsFromBase: manifest.settings_from === "#base" || undefined,
    closedContext: manifest.context_updates === false || undefined,
    strict: manifest.strict_execution ?? false,
    projections: resolveProjections(scope),
    ...resolveInvariants(scope),
    requirements: defined({
      minRuntimeVersion: manifest.runtime_requirements?.min_runtime_version,
      capabilities: unique(manifest.runtime_requirements?.required_capabilities),
    }),
    declaresEvidence: manifest.evidence !== undefined,
    evidence: resolveEvidence(scope, states),
    supervision: resolveSupervision(scope),
    children: scope.children.size > 0 ? Object.fromEntries(scope.children) : undefined,
    manifest: scope.templates.readsManifest ? (manifest as unknown as JsonObject) : undefined,
  });
  // Only a whole model tells which states are finished.
  if (hasError(document.report.remarks.diagnostics)) return { model };
  checkBraces(scope, model);
  keepOutputsWhole(scope, model);
  const rules = scope.original && checkRules(scope, model, scope.original);
  if (!manifest.succeeds_in) return { model, rules };
  return {
    model: { ...model, succeedsIn: resolveSuccesses(scope, manifest.succeeds_in, model, "", "The skill") },
    rules,
  };
}

function resolveContextSchema({ document, manifest }: Scope): Record<string, ContextField> {
  const fields = document.entries(manifest.context_schema);
  return Object.fromEntries(
    fields.map(([key, { type, nullable, description } = {}]) => [key, defined({ type, nullable, description })]),
  );
}

function resolveProjections({ document, manifest, templates }: Scope): Projection[] {
  return (manifest.deliverable_projections ?? []).flatMap(({ template, output, trigger_on }, index) => {
    const at = `/deliverable_projections/${index}`;
    checkWorkspacePath(document, output, `${at}/output`);
    for (const fault of inspectTemplate(output).faults) document.complain({ ...fault, at: `${at}/output` });
    return {
      file: innerPath(template) ?? template,
      template: templates.read("deliverable", template, `${at}/template`) ?? "",
      output,
      triggerOn: unique(trigger_on),
    };
  });
}

function resolveSupervision(scope: Scope): Supervision | undefined {
  const { supervision } = scope.manifest;
  if (!supervision) return undefined;
  checkName(scope.document, "context key", supervision.task, "/supervision/task");
  return {
    task: supervision.task,
    narrowedTools: unique(supervision.narrowed_tools),
    preemptTarget: resolveTarget(scope, supervision.preempt_target, "/supervision/preempt_target"),
  };
}
