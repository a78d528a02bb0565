import type { ManifestCall } from "@rsa/schemas/manifest";
import { quote } from "../machine/model/wording.ts";
import { checkName } from "./names.ts";
import type { Declared } from "./outline.ts";
import { invalid, type Scope } from "./scope.ts";
import { checkSignalIsOpen } from "./signals.ts";
import { checkIsNoVariable } from "./variables.ts";

/** What a runtime action and a call have in common. */
export function checkOutcomes(
  scope: Scope,
  action: Pick<ManifestCall, "on_success" | "on_failure" | "record_as">,
  state: Declared,
  key: "runtime_action" | "call",
): void {
  const at = `${state.at}/${key}`;
  if (state.children.length > 0) {
    const message = `${quote(state.path)} has substates, so it cannot have a ${quote(key)}.`;
    invalid(scope, at, message, `Move the ${key === "call" ? key : "action"} into one of its substates.`);
  }
  if (action.on_success === action.on_failure) {
    const message = "Success and failure send the same signal, so a failure would pass.";
    invalid(scope, `${at}/on_failure`, message, "Give each a signal of its own. Both may lead to the same state.");
  }
  checkSignalIsOpen(scope, action.on_success, `${at}/on_success`, state);
  checkSignalIsOpen(scope, action.on_failure, `${at}/on_failure`, state);
  checkName(scope.document, "context key", action.record_as, `${at}/record_as`);
  checkIsNoVariable(scope, action.record_as, `${at}/record_as`);
}
