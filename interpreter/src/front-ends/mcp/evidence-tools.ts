import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECTIONS } from "@rsa/compiler/machine";
import { MANIFEST_FILE } from "@rsa/compiler/node";
import { orNothing } from "@rsa/schemas";
import { z } from "zod";
import type { EvidenceReference } from "../../workspace/evidence/reference.ts";
import { listSkills } from "../../workspace/locate.ts";
import { PAYLOAD, RUN, type Toolbox } from "./toolbox.ts";

/** Only searches the manifest's text, since compiling every skill would slow the server's start. */
function mayDeclareEvidence(dir: string): boolean {
  return /(^|[{,])\s*["']?evidence["']?\s*:/m.test(
    orNothing(() => readFileSync(join(dir, MANIFEST_FILE), "utf8")) ?? "",
  );
}

/** Each listed tool costs tokens in every turn, so these are there only where a skill may need them. */
export function addEvidenceTools(tools: Toolbox): void {
  if (![...listSkills(tools.workspace).values()].some(mayDeclareEvidence)) return;

  tools.add("reactive_import_evidence", {
    description: "Stores a workspace file in the run. Send the reference where the skill takes evidence.",
    takes: { ...RUN, path: z.string(), media_type: z.enum(Object.keys(PROJECTIONS)) },
    does: "files",
    call: async (args, { open }) => ({ reference: await (await open(args, "take-up")).importEvidence(args) }),
  });

  tools.add("reactive_read_evidence", {
    description: "The content behind a reference.",
    takes: { ...RUN, reference: PAYLOAD },
    does: "reads",
    call: async (args, { open }) => (await open(args, "read")).readEvidence(args.reference as EvidenceReference),
  });
}
