import type { JudgmentGate, Pointer, StatePath } from "@rsa/schemas";
import type { ManifestJudgment } from "@rsa/schemas/manifest";
import { isExpression } from "../machine/guards/parse.ts";
import { childOf } from "../machine/model/pointer.ts";
import { quote } from "../machine/model/wording.ts";
import { resolveFields } from "./contracts.ts";
import { resolveExpression } from "./expressions.ts";
import { resolveDiff } from "./file-gates.ts";
import { checkName } from "./names.ts";
import type { Declared } from "./outline.ts";
import { resolveQuestions } from "./questions.ts";
import { defined, ignored, invalid, type Scope, unique } from "./scope.ts";
import { resolveTarget } from "./targets.ts";
import { checkIsNoVariable } from "./variables.ts";

const DEFAULT_CONFIDENCE = 0.75;
const DEFAULT_TIMEOUT_MS = 2500;

type Key = keyof ManifestJudgment;

/** Keys that would seem to hold a gate shut in a judgment of any other type. */
const ONLY_FOR: [Key, ManifestJudgment["type"][]][] = [
  ["routes", ["categorical"]],
  ["min_score", ["evaluation"]],
  ["criteria", ["evaluation"]],
  ["optional", ["predicate"]],
  ["min_probability", ["predicate", "categorical"]],
  ["escalate", ["predicate", "categorical"]],
];

const EXCLUSIVE: [Key, Key][] = [
  ["min_confidence", "min_probability"],
  ["script", "optional"],
  ["criteria", "criterion"],
  ["criteria", "rubric"],
  ["criteria", "min_score"],
];

export function resolveJudgment(scope: Scope, judgment: ManifestJudgment, at: Pointer, from: Declared): JudgmentGate {
  const isScripted = judgment.criterion !== undefined && isExpression(judgment.criterion);
  const scriptKey = isScripted ? "criterion" : "script";
  const adapter = judgment.adapter_hint ?? (isScripted ? "script" : "jev");
  checkConflicts(scope, judgment, at, isScripted);
  checkNeeds(scope, judgment, at, adapter);
  checkIdleKeys(scope, judgment, at);
  checkName(scope.document, "context key", judgment.record_as, `${at}/record_as`);
  checkIsNoVariable(scope, judgment.record_as, `${at}/record_as`);

  return defined({
    ask: defined({
      type: judgment.type,
      questions: resolveQuestions(scope, judgment, at),
      adapter,
      fallbackAdapter: judgment.fallback_adapter ?? "script",
      script: resolveExpression(scope, judgment[scriptKey], `${at}/${scriptKey}`),
      minConfidence:
        judgment.min_probability === undefined ? (judgment.min_confidence ?? DEFAULT_CONFIDENCE) : undefined,
      minProbability: judgment.min_probability,
      escalateFrom: judgment.escalate?.min_probability,
      timeoutMs: judgment.timeout_ms ?? DEFAULT_TIMEOUT_MS,
      totalTimeoutMs: judgment.total_timeout_ms,
      attemptsPerAdapter: judgment.retry_policy?.max_attempts_per_adapter ?? 1,
      contextPaths: judgment.context_paths,
      payloadPaths: judgment.payload_paths,
      includePayload: judgment.include_payload ?? true,
      diff: resolveDiff(scope, judgment.diff, `${at}/diff`, from),
      optional: judgment.optional || undefined,
    }),
    routes: scope.document
      .entries(judgment.routes)
      .flatMap(([label, target]): [string, StatePath][] =>
        target === undefined ? [] : [[label, resolveTarget(scope, target, childOf(`${at}/routes`, label), from)]],
      ),
    fallbackTarget: resolveTarget(scope, judgment.fallback_target, `${at}/fallback_target`, from),
    escalateTarget: resolveTarget(scope, judgment.escalate?.target, `${at}/escalate/target`, from),
    recordAs: judgment.record_as,
    requiredContextPaths: unique(judgment.required_context_paths),
    requiredPayload: resolveFields(scope, judgment.precondition?.payload_schema, `${at}/precondition/payload_schema`),
  });
}

function checkConflicts(scope: Scope, judgment: ManifestJudgment, at: Pointer, isScripted: boolean): void {
  for (const [key, types] of ONLY_FOR) {
    if (judgment[key] === undefined || types.includes(judgment.type)) continue;
    const message = `${quote(key)} does not apply to a judgment of type ${quote(judgment.type)}.`;
    invalid(scope, `${at}/${key}`, message, `Remove it, or make the type ${types.map(quote).join(" or ")}.`);
  }
  for (const [first, second] of EXCLUSIVE) {
    if (judgment[first] === undefined || judgment[second] === undefined) continue;
    invalid(scope, `${at}/${second}`, `${quote(second)} cannot stand beside ${quote(first)}.`, "Keep one of the two.");
  }
  if (isScripted && judgment.script !== undefined) {
    const message = "`script` would never be evaluated, since the criterion is an expression itself.";
    invalid(scope, `${at}/script`, message, "Join the two with `&&`, or write the criterion as prose.");
  }
  if (judgment.diff && (isScripted || judgment.adapter_hint === "script")) {
    const message = "A script cannot read the diff, and no model is asked here.";
    invalid(scope, `${at}/diff`, message, "Write the criterion as prose for a model, or use a file gate.");
  }
  const { escalate, min_probability: outer } = judgment;
  if (escalate && outer !== undefined && escalate.min_probability >= outer) {
    const message = `Nothing can escalate, since a probability of ${outer} already passes.`;
    invalid(scope, `${at}/escalate/min_probability`, message, `Set it below ${outer}.`);
  }
}

function checkNeeds(scope: Scope, judgment: ManifestJudgment, at: Pointer, adapter: string): void {
  const lacks = (...keys: Key[]): boolean => !keys.some((key) => scope.document.declares(judgment, key));
  if (lacks("criterion", "criteria")) {
    invalid(scope, at, "`judgment` needs `criterion`.", "Add the question, in prose or as an expression.");
  }
  if (judgment.type === "categorical" && lacks("options", "routes")) {
    invalid(scope, at, "A categorical judgment needs `options` or `routes`.", "List the labels to choose from.");
  }
  // A script computes its score, and needs no levels described to it.
  if (judgment.type === "evaluation" && adapter !== "script" && lacks("rubric", "criteria")) {
    const help = "List its levels from low to high, as in `[poor, fair, good]`.";
    invalid(scope, at, "An evaluation needs `rubric`.", help);
  }
}

function checkIdleKeys(scope: Scope, judgment: ManifestJudgment, at: Pointer): void {
  if (judgment.options && judgment.type !== "categorical") {
    ignored(scope, `${at}/options`, "`options` has an effect only in a categorical judgment.");
  }
  if (judgment.rubric && judgment.type !== "evaluation") {
    ignored(scope, `${at}/rubric`, "`rubric` has an effect only in an evaluation.");
  }
  if (judgment.payload_paths && judgment.include_payload === false) {
    ignored(scope, `${at}/payload_paths`, "`payload_paths` has no effect, since `include_payload` is false.");
  }
  if ((judgment.timeout_ms ?? 0) > DEFAULT_TIMEOUT_MS) {
    const message = `Each attempt may take ${judgment.timeout_ms} ms, which is more than ${DEFAULT_TIMEOUT_MS}.`;
    scope.document.complain({ code: "slow-judgment", message, at: `${at}/timeout_ms` });
  }
}
