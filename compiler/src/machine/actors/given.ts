// Helpers with which the kinds of actor read a test's `given` answers.
import { isJsonObject, type Json } from "@rsa/schemas";
import type { AnswerPayloads, GateVerdict, Given } from "./kind.ts";

const WORDS: Record<string, boolean> = { pass: true, yes: true, true: true, fail: false, no: false, false: false };

/** YAML 1.2 reads `yes` as text, and people write it. */
export const yesOrNo = (value: Json): boolean | undefined =>
  typeof value !== "object" && Object.hasOwn(WORDS, String(value)) ? WORDS[String(value)] : undefined;

/** For a gate that passes or not. */
export function givenVerdict(key: string): Given<unknown, GateVerdict, AnswerPayloads["GUARD_EVALUATED"]> {
  return {
    key,
    forms: () => ["pass", "fail", "{passed: false, reason: TEXT}"],
    read(value) {
      if (isJsonObject(value))
        return typeof value.passed === "boolean" ? { output: { ...value, passed: value.passed } } : undefined;
      const passed = yesOrNo(value);
      return passed === undefined ? undefined : { output: { passed } };
    },
    write({ passed, verdict: { updates = {}, removed = [] } = {} }) {
      const changes = { ...(Object.keys(updates).length > 0 && { updates }), ...(removed.length > 0 && { removed }) };
      return Object.keys(changes).length > 0 ? { passed, ...changes } : passed ? "pass" : "fail";
    },
  };
}
