import type { Model } from "@rsa/schemas";
import type { Document } from "../1-parse/document.ts";
import type { SkillFiles } from "../1-parse/files.ts";
import type { Templates } from "../2-resolve/templates.ts";

/** A skill that was read without an error. */
export interface ReadSkill {
  model: Model;
  document: Document;
  files: SkillFiles;
  templates: Templates;
  /** Its folder, unless it was given in memory. */
  dir?: string;
}

/** Adds notes to the document's report. */
export type NoteRule = (skill: ReadSkill) => void;
