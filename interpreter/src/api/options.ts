import { closest } from "@rsa/compiler/machine";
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
