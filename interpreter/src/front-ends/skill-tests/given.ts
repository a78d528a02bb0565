import { ACTOR_NAMES, type ActorAnswer, kindOf, listOf, quote } from "@rsa/compiler/machine";
import { isJsonObject, type Json, type Model, messageOf } from "@rsa/schemas";
import { outage } from "./memory-run.ts";
import type { Answers, Question } from "./test-run.ts";

/** Why a test fails. `at` is a pointer from the step. */
export class StepFailure extends Error {
  readonly at: string;
  readonly help: string;

  constructor(at: string, message: string, help: string) {
    super(message);
    this.at = at;
    this.help = help;
  }
}

/** What a value under `given` answers. Any gate can fail with `{error}`. */
export async function answerOf(model: Model, { actor, input, state }: Question, value: Json): Promise<ActorAnswer> {
  const kind = kindOf(actor);
  const { key, forms, read } = kind.given;
  const help = `Write ${listOf(forms(input), "or")}.`;
  if ("verb" in kind && isJsonObject(value) && typeof value.error === "string") return { error: value.error };
  let why = "";
  try {
    const answer = await read(value, input, { model, outage });
    if (answer) return answer;
  } catch (error) {
    why = ` ${messageOf(error)}`;
  }
  throw new StepFailure(`/given/${key}`, `${quote(JSON.stringify(value))} is no answer in ${state}.${why}`, help);
}

/** The answers of one step, each used once. */
export class GivenAnswers implements Answers {
  readonly #model: Model;
  readonly #left = new Map<string, Json[]>();

  constructor(model: Model, given: Record<string, Json> = {}) {
    this.#model = model;
    for (const actor of ACTOR_NAMES) {
      const value = given[kindOf(actor).given.key];
      if (value !== undefined) this.#left.set(actor, Array.isArray(value) ? [...value] : [value]);
    }
  }

  has({ actor }: Question): boolean {
    return !!this.#left.get(actor)?.length;
  }

  async to(question: Question): Promise<ActorAnswer> {
    const { actor, input, state, about } = question;
    const value = this.#left.get(actor)?.shift();
    if (value !== undefined) return answerOf(this.#model, question, value);
    const { key, forms } = kindOf(actor).given;
    const isAgain = this.#left.has(actor);
    const [first] = forms(input);
    throw new StepFailure(
      isAgain ? `/given/${key}` : "",
      `${state} needs ${isAgain ? "one more" : "an"} answer for ${quote(key)}, which the step does not give: ${quote(about)}.`,
      isAgain
        ? `Give a list, with one answer for each time that it is asked: ${quote(`${key}: [${first}, ${first}]`)}.`
        : `Add ${quote(`given: {${key}: ${first}}`)}. It takes ${listOf(forms(input), "or")}.`,
    );
  }

  checkAllAsked(): void {
    for (const [actor, [value]] of this.#left) {
      const { key } = kindOf(actor).given;
      if (value === undefined) continue;
      throw new StepFailure(
        `/given/${key}`,
        `Nothing in this step asks for ${quote(`${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`)}.`,
        "Remove it, or move it to the step that asks. Nothing is asked after a false guard, and expressions, scripts and schemas are evaluated.",
      );
    }
  }
}
