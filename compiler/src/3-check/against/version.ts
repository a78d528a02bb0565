import type { Model } from "@rsa/schemas";
import type { SourceText } from "../../diagnostics/source-text.ts";

/** A skill as it is, or as it was. */
export interface Version {
  model: Model;
  folderName: string;
  /** A file by its path from the skill's folder. Undefined if there is none, or it is no text. */
  textOf(path: string): SourceText | undefined;
  /** The version of a skill that this one calls. */
  childOf(model: Model): Version;
}
