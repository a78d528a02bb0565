import { orNothing, type Pointer, type Question } from "@rsa/schemas";
import type { ManifestJudgment, ManifestQuestion } from "@rsa/schemas/manifest";
import { childOf } from "../machine/model/pointer.ts";
import { countOf, quote, suggest } from "../machine/model/wording.ts";
import { defined, invalid, type Scope, unique } from "./scope.ts";

const [FEWEST_LEVELS, MOST_LEVELS] = [2, 10];

export function resolveQuestions(scope: Scope, judgment: ManifestJudgment, at: Pointer): Question[] {
  const ask = (id: string, question: ManifestQuestion, questionAt: Pointer): Question => {
    const criterion = question.criterion?.trim();
    if (criterion === "") {
      const message = "`criterion` is empty.";
      const help = "Write the question, in quotes if it starts with `!`.";
      scope.document.complain({ code: "guard-syntax", message, help, at: `${questionAt}/criterion` });
    }
    return defined({
      id,
      criterion: criterion ?? "",
      options: judgment.type === "categorical" ? resolveOptions(scope, judgment, at) : undefined,
      ...(judgment.type === "evaluation" && resolveScale(scope, question, questionAt)),
    });
  };
  if (!judgment.criteria) return [ask("verdict", judgment, at)];
  return scope.document
    .entries(judgment.criteria)
    .map(([id, question = {}]) => ask(id, question, childOf(`${at}/criteria`, id)));
}

function resolveOptions(scope: Scope, { options, routes }: ManifestJudgment, at: Pointer): string[] {
  const labels = scope.document.entries(routes).map(([label]) => label);
  if (!options) return labels;
  if (options.length === 0) invalid(scope, `${at}/options`, "`options` is empty.", "List the labels to choose from.");
  for (const label of labels.filter((one) => !options.includes(one))) {
    const message = `The route ${quote(label)} is not one of the \`options\`.`;
    const help = suggest(label, unique(options));
    scope.document.complain({ code: "invalid-value", message, help, at: childOf(`${at}/routes`, label), on: "key" });
  }
  return unique(options);
}

function resolveScale(scope: Scope, question: ManifestQuestion, at: Pointer): Pick<Question, "rubric" | "minScore"> {
  const minScore = question.min_score;
  const rubric = typeof question.rubric === "string" ? splitRubric(question.rubric) : question.rubric;
  if (!rubric) return { minScore };
  if (rubric.length < FEWEST_LEVELS || rubric.length > MOST_LEVELS) {
    const message = `A rubric has ${FEWEST_LEVELS} to ${MOST_LEVELS} levels, and this has ${rubric.length}.`;
    invalid(scope, `${at}/rubric`, message, "List the levels from low to high, as in `[poor, fair, good]`.");
  } else if (minScore !== undefined && minScore > rubric.length - 1) {
    const message = `No score reaches ${minScore}: ${countOf(rubric.length, "level")} score 0 to ${rubric.length - 1}.`;
    invalid(scope, `${at}/min_score`, message, "Lower `min_score`. The first level scores 0.");
  }
  return { rubric, minScore };
}

function splitRubric(text: string): string[] {
  const separator = ["|", "\n"].find((one) => text.trim().includes(one)) ?? ",";
  return (jsonLevels(text) ?? text.split(separator)).map((level) => level.trim()).filter(Boolean);
}

function jsonLevels(text: string): string[] | undefined {
  const levels: unknown = orNothing(() => JSON.parse(text));
  if (!Array.isArray(levels)) return undefined;
  return levels.map((level) => (typeof level === "string" ? level : JSON.stringify(level)));
}
