import { closest } from "@rsa/compiler/machine";
import type { Actor } from "@rsa/schemas";
import { isJsonObject, RsaError } from "@rsa/schemas";

/** Throws for an option that `method` does not take, since a misspelt `idempotencyKey` would apply a signal twice. */
export function checkOptions<Options extends object>(
  method: string,
  given: Options | undefined,
  known: (keyof NoInfer<Options> & string)[],
): void {
  if (given === undefined) return;
  const takes = `It takes ${known.join(", ")}.`;
  if (!isJsonObject(given)) throw new RsaError("bad-option", `The options of ${method} must be an object. ${takes}`);
  const unknown = Object.keys(given).find((key) => given[key] !== undefined && !(known as string[]).includes(key));
  if (unknown === undefined) return;
  const near = closest(unknown, known);
  throw new RsaError("bad-option", `${method} has no option ${unknown}. ${near ? `Did you mean ${near}?` : takes}`);
}

/** Returns the actor that an app has named, if it has. */
export function actorNamed(name: string | undefined): Actor | undefined {
  if (name === undefined) return undefined;
  if (typeof name === "string" && name.trim() !== "") return { name };
  throw new RsaError(
    "bad-option",
    "The option actor must be a name or an id, as text. Leave it out for an unknown caller.",
  );
}
