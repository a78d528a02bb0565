import type { PrimitiveSchemaDefinition } from "@modelcontextprotocol/server";
import { type JsonObject, RsaError } from "@rsa/schemas";
import type { WantedField } from "../../views/contracts.ts";
import type { Gate, GateWay, Question } from "../../views/question.ts";
import { labelOf, onlyValueOf, valueTyped } from "../wording/answer-fields.ts";
import { printable } from "../wording/text.ts";

type Properties = Record<string, PrimitiveSchemaDefinition>;

/** What a person filled in. A client need not have held it against the form. */
export type Filled = Record<string, unknown>;

export interface Form {
  message: string;
  requestedSchema: { type: "object"; properties: Properties; required: string[] };
}

const formOf = (paragraphs: (string | false | undefined)[], properties: Properties, required: string[]): Form => ({
  message: printable(paragraphs.filter(Boolean).join("\n\n")),
  requestedSchema: { type: "object", properties, required },
});

/** Some hosts start the cursor on the first choice, so that one opens nothing. */
export const NO_ANSWER = "(No answer yet)";

export function answersTo(question: Question): string[] {
  if (question.kind === "gate") return question.ways.map(({ option, signal }) => option ?? signal);
  return question.labels ? [...question.labels, "None of these"] : ["Yes", "No"];
}

/** The answer has no default, so that accepting an untouched form approves nothing. */
export function questionForm(question: Question, offered: JsonObject, feedback?: string): Form {
  const properties: Properties = {
    answer: { type: "string", title: "Your answer", enum: [NO_ANSWER, ...answersTo(question)] },
    feedback: {
      type: "string",
      title: question.kind === "gate" && question.type === "text" ? "Your text" : "Feedback",
      default: feedback,
    },
  };
  if (question.kind !== "gate") {
    const payload = question.payload && `Payload: ${JSON.stringify(question.payload, null, 2)}`;
    return formOf([question.text.trim(), payload], properties, ["answer"]);
  }
  const ways = question.ways.filter(({ description }) => description).map(labelOf);
  const data = Object.keys(offered).length > 0 && `The agent's data: ${JSON.stringify(offered, null, 2)}`;
  if (data) properties.attach = { type: "boolean", title: "Send the agent's data with my answer", default: true };
  return formOf([question.text.trim(), ways.join("\n"), data], properties, ["answer"]);
}

/** Forms hold only flat values, so each is typed as at a terminal. */
function propertyOf({ name, type, hint }: WantedField, attached: JsonObject): PrimitiveSchemaDefinition {
  const given = Object.hasOwn(attached, name) ? attached[name] : undefined;
  const text = typeof given === "string" && type === "string" ? given : JSON.stringify(given);
  return { type: "string", title: name, description: hint ?? type, default: text };
}

const openFields = ({ fields }: GateWay): WantedField[] => fields.filter((field) => onlyValueOf(field) === undefined);

/** What else the way that a person chose asks of them, if anything. */
export function detailsForm({ options }: Gate, way: GateWay, attached: JsonObject): Form | undefined {
  const fields = openFields(way);
  const properties: Properties = Object.fromEntries(fields.map((field) => [field.name, propertyOf(field, attached)]));
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  if (way.readsChoice) {
    properties.choice = { type: "string", title: "Your choice", enum: [NO_ANSWER, ...options] };
    required.push("choice");
  }
  return Object.keys(properties).length > 0 ? formOf([labelOf(way)], properties, required) : undefined;
}

/** The index of the item that a person picked. */
export function picked(items: string[], value: unknown): number {
  const index = items.indexOf(value as string);
  if (index >= 0) return index;
  throw new RsaError(
    "bad-answer",
    `The form came back with none of ${items.join(", ")}. Nothing has changed: ask again.`,
  );
}

export function fieldsFrom({ fields }: GateWay, filled: Filled): JsonObject {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const given = Object.hasOwn(filled, field.name) ? String(filled[field.name]) : "";
      const value = given === "" ? onlyValueOf(field) : valueTyped(field, given);
      return value === undefined ? [] : [[field.name, value]];
    }),
  );
}
