import type { Hook, Pointer, State, StatePath } from "@rsa/schemas";
import type { ManifestHook } from "@rsa/schemas/manifest";
import { childOf } from "../machine/model/pointer.ts";
import { resolveAction } from "./actions.ts";
import { resolveCall } from "./calls.ts";
import { resolveHumanGate } from "./human-gates.ts";
import { checkContextKeys, checkName } from "./names.ts";
import { promptWithQuotes } from "./original.ts";
import type { Declared } from "./outline.ts";
import { defined, ignored, type Scope, unique } from "./scope.ts";
import { resolveInitialSubstate, resolveTarget } from "./targets.ts";
import { resolveTimers } from "./timers.ts";
import { resolveTransitions } from "./transitions.ts";
import { checkIsNoVariable, resolveAssign } from "./variables.ts";

const DEFAULT_BYPASS = "BYPASS_DETECTED";

export function resolveStates(scope: Scope): State[] {
  const bypasses = new Map<Declared | undefined, StatePath | undefined>();
  bypasses.set(undefined, scope.outline.get(DEFAULT_BYPASS)?.path);

  return [...scope.outline.values()].map((state) => {
    const { path, name, at, body, parent, children } = state;
    const bypass = resolveTarget(scope, body.bypass_target, `${at}/bypass_target`, state) ?? bypasses.get(parent);
    bypasses.set(state, bypass);
    return defined({
      path,
      name,
      at,
      parent: parent?.path,
      initial: resolveInitialSubstate(scope, state),
      final: resolveFinal(scope, state),
      description: body.description,
      prompt: promptWithQuotes(scope, state),
      tools: unique(body.tools),
      contextScope: body.context_scope && unique(body.context_scope),
      modelHint: typeof body.model === "string" ? { tier: body.model } : body.model,
      transitions: resolveTransitions(scope, state),
      onEnter: resolveHooks(scope, body.on_enter, `${at}/on_enter`),
      onExit: resolveHooks(scope, body.on_exit, `${at}/on_exit`),
      humanGate: body.human_gate && resolveHumanGate(scope, body.human_gate, state),
      action: body.runtime_action && resolveAction(scope, body.runtime_action, state),
      call: body.call && resolveCall(scope, body.call, state),
      history: resolveHistory(scope, state),
      ...resolveTimers(scope, state),
      maxIdleTurns: body.max_idle_turns,
      maxViewRefetches: body.max_view_refetches,
      bypassTarget: scope.manifest.strict_execution && children.length === 0 ? bypass : undefined,
    });
  });
}

function resolveFinal(scope: Scope, { body, children, at }: Declared): boolean | undefined {
  if (body.final === undefined || children.length === 0) return body.final;
  ignored(scope, `${at}/final`, "`final` has an effect only on a state without substates.");
  return undefined;
}

function resolveHistory(scope: Scope, { body, children, at }: Declared): true | undefined {
  if (!body.history || children.length > 0) return body.history || undefined;
  ignored(scope, `${at}/history`, "`history` has an effect only on a state with substates.");
  return undefined;
}

function resolveHooks(scope: Scope, hooks: ManifestHook[] | undefined, listAt: Pointer): Hook[] {
  const { document } = scope;
  return (hooks ?? []).flatMap((hook, index) => {
    const at = childOf(listAt, index);
    checkName(document, "signal", hook.emit_signal, `${at}/emit_signal`);
    checkContextKeys(document, hook.set_context, `${at}/set_context`);
    for (const key of Object.keys(hook.set_context ?? {}))
      checkIsNoVariable(scope, key, childOf(`${at}/set_context`, key));
    const assign = resolveAssign(scope, hook.assign, `${at}/assign`, ["context"]);
    return defined({ at, setContext: hook.set_context, assign, emit: hook.emit_signal, label: hook.action });
  });
}
