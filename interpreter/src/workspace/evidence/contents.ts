import { isDeepStrictEqual } from "node:util";
import type { TraceEntry } from "@rsa/compiler/machine";
import type { EvidenceSlot, JsonObject } from "@rsa/schemas";
import { badEvidence, claimsReference, isBadEvidence } from "./reference.ts";
import type { ReadEvidence, Registry } from "./registry.ts";
import { needsFile, valueIn, withValue } from "./slots.ts";

/** Turns references into their contents for one step of the machine, and the contents that it keeps back into them. */
export class Contents {
  readonly #registry: Registry;
  readonly #known: ReadEvidence[] = [];

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  /** Throws `bad-evidence` for a reference that does not verify. `name` is what the message calls the values. */
  async resolve(values: JsonObject, slots: EvidenceSlot[], name: string): Promise<JsonObject> {
    let resolved = values;
    for (const { pointer, mediaType } of slots) {
      const given = valueIn(values, pointer);
      if (!claimsReference(given)) continue;
      const read = await this.#registry.read(given).catch((error: unknown) => {
        throw isBadEvidence(error) ? badEvidence(`At ${pointer} of the ${name}: ${error.message}`) : error;
      });
      const { media_type: imported } = read.reference.$evidence;
      if (imported !== mediaType)
        throw badEvidence(`${pointer} of the ${name} takes ${mediaType}, and the file was imported as ${imported}.`);
      this.#known.unshift(read);
      resolved = withValue(resolved, pointer, read.content);
    }
    return resolved;
  }

  /** Puts references into the moves' updates. Gives an objection if a move would store one that nobody verified. */
  refer(trace: TraceEntry[], slots: EvidenceSlot[]): string | undefined {
    for (const move of trace.filter((entry) => entry.kind === "move")) {
      for (const { pointer, mediaType, required } of slots) {
        const value = valueIn(move.updates, pointer);
        const known = this.#known.find(
          ({ reference, content }) => reference.$evidence.media_type === mediaType && isDeepStrictEqual(content, value),
        );
        if (known) move.updates = withValue(move.updates, pointer, known.reference);
        else if (claimsReference(value))
          return `A reference would reach ${pointer} of the context unverified. Send it at a pointer that the skill's evidence declares.`;
        // A skill may still empty the place.
        else if (required && (value ?? "") !== "") return needsFile(pointer, "context");
      }
    }
    return undefined;
  }
}
