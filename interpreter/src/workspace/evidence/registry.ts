import { isMediaType, PROJECTIONS } from "@rsa/compiler/machine";
import { canonicalJson, isJsonObject, type Json, type Ledger, type RunKey } from "@rsa/schemas";
import { badEvidence, claimsReference, type EvidenceReference, referencesIn, referenceTo } from "./reference.ts";
import { readSource } from "./source.ts";

export interface EvidenceSource {
  /** From the workspace. */
  path: string;
  media_type: string;
}

export interface ReadEvidence {
  reference: EvidenceReference;
  content: Json;
}

/** One run's evidence in a ledger. */
export class Registry {
  readonly #ledger: Ledger;
  readonly #run: RunKey & { token?: string };

  constructor(ledger: Ledger, { skill, runId, token }: RunKey & { token?: string }) {
    this.#ledger = ledger;
    this.#run = { skill, runId, token };
  }

  async import(folder: string, { path, media_type: mediaType }: EvidenceSource): Promise<EvidenceReference> {
    if (!isMediaType(mediaType))
      throw badEvidence(`The media type must be one of ${Object.keys(PROJECTIONS).join(", ")}, not ${mediaType}.`);
    const text = readSource(folder, path, mediaType);
    const reference = referenceTo(text, mediaType, this.#run.runId);
    await this.#ledger.storeEvidence(this.#run, reference.$evidence.id, text);
    return reference;
  }

  /** Throws unless the reference is, field for field, what importing the stored text gave. */
  async read(given: unknown): Promise<ReadEvidence> {
    const receipt = claimsReference(given) && isJsonObject(given.$evidence) ? given.$evidence : {};
    const { id, run_id: runId, media_type: mediaType } = receipt;
    const text = isId(id) ? await this.#ledger.evidence(this.#run, id) : undefined;
    if (text === undefined) {
      const whose = typeof runId === "string" && runId !== this.#run.runId ? "is another run's" : "is unknown";
      throw badEvidence(`The reference ${whose}. Import the file into the run ${this.#run.runId}.`);
    }
    const reference = isMediaType(mediaType) && typeof runId === "string" && referenceTo(text, mediaType, runId);
    if (!reference || canonicalJson(reference) !== canonicalJson(given))
      throw badEvidence("The reference was altered. Send it exactly as the import gave it.");
    return { reference, content: mediaType === "application/json" ? JSON.parse(text) : text };
  }

  /** Gives a fork the texts that its history refers to. */
  async copyTo(fork: RunKey, history: unknown): Promise<void> {
    for (const id of evidenceIdsIn(history)) {
      const text = await this.#ledger.evidence(this.#run, id);
      if (text !== undefined) await this.#ledger.storeEvidence(fork, id, text);
    }
  }
}

export function evidenceIdsIn(history: unknown): Set<string> {
  return new Set(
    referencesIn(history)
      .map(({ $evidence }) => isJsonObject($evidence) && $evidence.id)
      .filter(isId),
  );
}

const isId = (id: unknown): id is string => typeof id === "string" && /^[\da-f]{64}$/.test(id);
