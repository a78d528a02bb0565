import { sortRemarks } from "../diagnostics/report.ts";
import { readFolder, readSkill } from "../read.ts";
import { weakeningsOf } from "../weakenings.ts";
import type { Built } from "./build.ts";
import { Revision } from "./revision.ts";

/** Adds to a skill's result how it is weaker than at a git revision. */
export function heldAgainst(built: Built, dir: string, name: string): Built {
  const earlier = new Revision(dir, name).skillAt(dir);
  if (!earlier) return built;
  const remarks = weakeningsOf(readFolder(earlier), readSkill(dir), name);
  return { ...built, ...sortRemarks([...built.diagnostics, ...built.notes, ...remarks]) };
}
