import { type Effect, needsSensors, type Pointer, type Transition } from "@rsa/schemas";
import type { ManifestTransition } from "@rsa/schemas/manifest";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveContract } from "./contracts.ts";
import { resolveExpression } from "./expressions.ts";
import { resolveFileGate } from "./file-gates.ts";
import { resolveJudgment } from "./judgments.ts";
import { checkName } from "./names.ts";
import type { Declared } from "./outline.ts";
import { checkWorkspacePath, skillPath } from "./paths.ts";
import { defined, invalid, type Scope } from "./scope.ts";
import { checkHasSender, resolveSender } from "./senders.ts";
import { resolveTarget } from "./targets.ts";
import { resolveAssign } from "./variables.ts";

export function resolveTransitions(scope: Scope, from: Declared): Transition[] {
  return scope.document.entries(from.body.transitions).flatMap(([signal, written = []]) => {
    const signalAt = childOf(`${from.at}/transitions`, signal);
    checkName(scope.document, "signal", signal, signalAt, "key");
    const resolve = (one: string | ManifestTransition, at: Pointer): Transition => {
      if (typeof one === "string") return { at, from: from.path, signal, target: resolveTarget(scope, one, at, from) };
      if (one.sender) checkHasSender(scope, signal, `${at}/sender`, from);
      return defined({ at, from: from.path, signal, ...resolveBody(scope, one, at, from) });
    };
    return Array.isArray(written)
      ? written.flatMap((one, index) => resolve(one, childOf(signalAt, index)))
      : resolve(written, signalAt);
  });
}

function resolveBody(
  scope: Scope,
  body: ManifestTransition,
  at: Pointer,
  from: Declared,
): Omit<Transition, "at" | "from" | "signal"> {
  checkHasTarget(scope, body, at);
  checkWorkspacePath(scope.document, body.invoke, `${at}/invoke`);
  return {
    target: resolveTarget(scope, body.target, `${at}/target`, from),
    description: body.description,
    contract: body.payload_contract && resolveContract(scope, body.payload_contract, `${at}/payload_contract`),
    guard: resolveExpression(scope, body.guard, `${at}/guard`),
    guardMessage: body.guard_message || undefined,
    sender: body.sender && resolveSender(scope, body.sender, `${at}/sender`, from),
    files: body.files && resolveFileGate(scope, body.files, `${at}/files`, from),
    guardModule: body.guardFunction && resolveGuardModule(scope, body.guardFunction, `${at}/guardFunction`),
    judgment: body.judgment && resolveJudgment(scope, body.judgment, `${at}/judgment`, from),
    assign: resolveAssign(scope, body.assign, `${at}/assign`),
    effect: body.effect && resolveEffect(scope, body.effect, `${at}/effect`),
    invoke: body.invoke || undefined,
  };
}

function checkHasTarget(scope: Scope, body: ManifestTransition, at: Pointer): void {
  const { document } = scope;
  const mayHaveRoutes = body.judgment
    ? document.declares(body.judgment, "routes")
    : document.declares(body, "judgment");
  if (document.declares(body, "target") || mayHaveRoutes) return;
  invalid(scope, at, "This transition needs `target`.", "Add `target:` with the state that it leads to.");
}

function resolveGuardModule(scope: Scope, written: string, at: Pointer): string | undefined {
  const path = skillPath(scope.document, written, at);
  if (path === undefined) return undefined;
  const fault = scope.files.check(path);
  if (fault) scope.document.complain({ ...fault, at });
  else if (!/\.[cm]?js$/.test(path)) {
    invalid(scope, at, `${quote(written)} is not a JavaScript module.`, "Name a .js, .cjs or .mjs file.");
  }
  return path;
}

function resolveEffect(scope: Scope, effect: Effect, at: Pointer): Effect {
  if (needsSensors(effect) && !scope.document.declares(scope.manifest, "supervision")) {
    const message = `An effect of class ${effect.class} needs the sensors' allow, and this skill has no \`supervision\`.`;
    invalid(scope, `${at}/class`, message, "Add `supervision` at the top level, or lower the class to 2.");
  }
  return { kind: effect.kind, class: effect.class };
}
