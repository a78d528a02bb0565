import type { HumanGate } from "@rsa/schemas";
import type { ManifestHumanGate } from "@rsa/schemas/manifest";
import { inspectTemplate } from "../1-parse/template.ts";
import { readsVariable } from "../1-parse/template-paths.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote, suggest } from "../machine/model/wording.ts";
import type { Declared } from "./outline.ts";
import { defined, ignored, invalid, type Scope, unique } from "./scope.ts";
import { checkSignalIsOpen } from "./signals.ts";

export function resolveHumanGate(scope: Scope, gate: ManifestHumanGate, state: Declared): HumanGate {
  const { document } = scope;
  const at = `${state.at}/human_gate`;
  const signals = document.entries(gate.signals).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const options = gate.options?.length ? unique(gate.options) : signals.map(([option]) => option);
  const offered = new Set(options);

  for (const [option, signal] of signals) {
    const signalAt = childOf(`${at}/signals`, option);
    checkSignalIsOpen(scope, signal, signalAt, state);
    if (offered.has(option) || document.report.isFull) continue;
    const message = `${quote(option)} is not one of the gate's \`options\`.`;
    document.complain({ code: "invalid-value", message, help: suggest(option, options), at: signalAt, on: "key" });
  }
  if (gate.require_person && document.entries(state.body.transitions).length === 0) {
    const message = `\`require_person\` covers the transitions of ${quote(state.path)} itself, and it has none.`;
    ignored(scope, `${at}/require_person`, message, "Move the transitions that need a person into this state.");
  }
  const requirePerson = gate.require_person ?? false;
  const { type, prompt, tool, approves } = gate;
  if (approves && !requirePerson)
    invalid(
      scope,
      `${at}/approves`,
      "Only a person can agree to a change of the tests.",
      "Add `require_person: true`.",
    );
  return defined({
    type,
    prompt,
    isTemplate: isTemplate(scope, prompt),
    options,
    signals,
    requirePerson,
    approves,
    tool,
  });
}

/** The first release showed any prompt as written, so one that is no valid template still is. */
function isTemplate({ templates }: Scope, prompt = ""): true | undefined {
  const { faults, paths } = inspectTemplate(prompt);
  if (!prompt.includes("{{") || faults.length > 0) return undefined;
  templates.readsManifest ||= readsVariable(paths, "manifest");
  return true;
}
