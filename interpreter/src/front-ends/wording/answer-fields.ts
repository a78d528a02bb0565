import { type Json, orNothing, RsaError } from "@rsa/schemas";
import type { WantedField } from "../../views/contracts.ts";
import type { GateWay } from "../../views/question.ts";

const parsed = (text = ""): Json | undefined => orNothing(() => JSON.parse(text));

/** The one value that a field can have, so that a person need not type it. */
export const onlyValueOf = ({ required, hint }: WantedField): Json | undefined => (required ? parsed(hint) : undefined);

/** What a person typed for a field. Text is text, unless it is JSON and the field is not known to be a string. */
export function valueTyped({ name, type }: WantedField, text: string): Json {
  const value = parsed(text);
  if (type === "string") return typeof value === "string" ? value : text;
  if (type === "boolean" && /^(y|yes|n|no)$/i.test(text)) return /^y/i.test(text);
  if (value !== undefined) return value;
  if (type === undefined && !/^[[{]/.test(text)) return text;
  throw new RsaError("bad-payload", `${name} needs ${type === undefined ? "valid JSON" : `a JSON ${type}`}.`);
}

/** Returns a way out of a gate as a person's menu shows it. */
export const labelOf = ({ option, signal, description }: GateWay): string =>
  (option ?? signal) + (description ? ` — ${description}` : "");
