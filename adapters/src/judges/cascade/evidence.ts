import { valuesAt } from "@rsa/compiler/machine";
import type { JsonObject, JudgmentRequest } from "@rsa/schemas";
import { redact } from "../../redact.ts";

export function selectEvidence({ judgment, payload, context, state, diff }: JudgmentRequest): object {
  return {
    ...(judgment.includePayload && { event: valuesAt(payload, judgment.payloadPaths) }),
    context: valuesAt(context, judgment.contextPaths),
    currentState: state,
    ...(diff?.part && { diffPart: diff.part }),
    ...(diff && { diff: diff.files.map(({ patch }) => patch).join("") }),
  };
}

/** What a judgment lets a model see, redacted. For an app's own adapter, which is given the whole request. */
export function evidenceOf(request: JudgmentRequest): JsonObject {
  return redact(JSON.parse(JSON.stringify(selectEvidence(request)))) as JsonObject;
}
