import { createInterface } from "node:readline";
import { advice, type JsonObject, messageOf, RsaError } from "@rsa/schemas";
import type { Reply, Run } from "../../api/run.ts";
import type { WantedField } from "../../views/contracts.ts";
import type { Gate, Question } from "../../views/question.ts";
import { labelOf, onlyValueOf, valueTyped } from "../wording/answer-fields.ts";
import { printable } from "../wording/text.ts";

const say = (text: string): void => void process.stderr.write(`${printable(text)}\n`);

/** Questions at a terminal. No question has a default: Enter alone never approves. */
class Terminal {
  readonly #readline = createInterface({ input: process.stdin, output: process.stderr });
  readonly #lines = this.#readline[Symbol.asyncIterator]();

  async line(prompt: string): Promise<string> {
    this.#readline.setPrompt(printable(prompt));
    this.#readline.prompt();
    const { value, done } = await this.#lines.next();
    if (done) throw new RsaError("cancelled", "No answer was given, and nothing has changed.");
    return String(value).trim();
  }

  /** The index of the item that the person picks, by its number or its first word. */
  async pick(items: string[]): Promise<number> {
    say(items.map((item, index) => `  ${index + 1}. ${item}`).join("\n"));
    for (;;) {
      const typed = (await this.line(`Choose 1 to ${items.length}: `)).toLowerCase();
      const named = items.flatMap((item, index) =>
        [item, item.split(" ")[0]].some((name) => name?.toLowerCase() === typed) ? index : [],
      );
      const index = /^\d+$/.test(typed) ? Number(typed) - 1 : named.length === 1 ? (named[0] as number) : -1;
      if (index in items) return index;
    }
  }

  async confirm(): Promise<boolean> {
    for (;;) {
      const typed = await this.line("Answer yes or no: ");
      if (/^(y|yes|n|no)$/i.test(typed)) return /^y/i.test(typed);
    }
  }

  async fields(fields: WantedField[]): Promise<JsonObject> {
    const payload: JsonObject = {};
    for (const field of fields) {
      let value = onlyValueOf(field);
      while (value === undefined) {
        const notes = [field.hint ?? field.type, !field.required && "optional"].filter(Boolean).join(", ");
        const typed = await this.line(`${field.name}${notes && ` (${notes})`}: `);
        if (typed === "" && !field.required) break;
        try {
          if (typed !== "") value = valueTyped(field, typed);
        } catch (error) {
          say(messageOf(error));
        }
      }
      if (value !== undefined) payload[field.name] = value;
    }
    return payload;
  }

  close(): void {
    this.#readline.close();
  }
}

async function answerGate(terminal: Terminal, run: Run, gate: Gate, given: JsonObject): Promise<Reply> {
  const { id, options, ways } = gate;
  const isText = gate.type === "text";
  const way = ways[isText && ways.length === 1 ? 0 : await terminal.pick(ways.map(labelOf))];
  if (!way) throw new RsaError("no-question", "This gate has no open signal.");
  const option = way.readsChoice ? options[await terminal.pick(options)] : way.option;
  const missing = way.fields.filter(({ name }) => !Object.hasOwn(given, name));
  const payload = { ...given, ...(await terminal.fields(missing)) };
  // Where there is a choice of ways, one may be to give no answer.
  const mayBeEmpty = ways.length > 1 && !way.readsFeedback;
  const prompt = isText ? "Your answer" : "Feedback";
  const isOptional = isText ? mayBeEmpty : !way.readsFeedback;
  let feedback: string | undefined;
  do feedback = (await terminal.line(`${prompt}${isOptional ? " (optional)" : ""}: `)) || undefined;
  while (isText && !isOptional && feedback === undefined);
  const answer = {
    choice: option ?? (isText ? feedback : undefined) ?? way.signal,
    signal: way.signal,
    feedback,
    payload,
  };
  return run.respond(answer, { fromPerson: true, questionId: id });
}

async function giveVerdict(terminal: Terminal, run: Run, question: Exclude<Question, Gate>): Promise<Reply> {
  const { id, labels, payload } = question;
  if (payload) say(`Payload: ${JSON.stringify(payload, null, 2)}`);
  const label = labels?.[await terminal.pick([...labels, "None of these"])];
  const approved = labels ? label !== undefined : await terminal.confirm();
  return run.decide({ approved, label }, { questionId: id });
}

/** `given` holds fields for a gate's answer that are too long to type, or that only a guard module asks for. */
export async function askAtTerminal(run: Run, given: JsonObject): Promise<Reply> {
  const question = await run.question();
  const { state } = await run.view();
  if (!question || (question.kind === "gate" && question.ways.length === 0)) {
    const next = advice`${{ do: "view", skill: run.skill, runId: run.id }} shows what comes next.`;
    throw new RsaError("no-question", `The run is in ${state}, and waits for no person.`, { next });
  }
  const hasGiven = Object.keys(given).length > 0;
  if (hasGiven && question.kind !== "gate") {
    const message = "--payload is for a human gate. A verdict is on the payload that was sent, so leave it out.";
    throw new RsaError("usage", message);
  }
  const terminal = new Terminal();
  try {
    say(`${run.skill}, run ${run.id}, in ${state}\n${question.text.trim()}`);
    if (hasGiven) say(`Your answer will carry: ${JSON.stringify(given, null, 2)}`);
    return await (question.kind === "gate"
      ? answerGate(terminal, run, question, given)
      : giveVerdict(terminal, run, question));
  } finally {
    terminal.close();
  }
}

export async function confirmAtTerminal(text: string): Promise<boolean> {
  const terminal = new Terminal();
  try {
    say(text);
    return await terminal.confirm();
  } finally {
    terminal.close();
  }
}
