// Reads a manifest together with those that it extends, into one document and one set of files.

import { win32 } from "node:path";
import { isJsonObject, type JsonObject, LIMITS } from "@rsa/schemas";
import type { Code } from "../diagnostics/catalogue.ts";
import type { Report } from "../diagnostics/report.ts";
import { SourceText } from "../diagnostics/source-text.ts";
import { quote } from "../machine/model/wording.ts";
import { joinReferences } from "../node/skill-references.ts";
import { Document, readTree } from "./document.ts";
import type { SkillFiles } from "./files.ts";
import { folderNamed, helpForMissingSkill, type SkillFolder } from "./folders.ts";
import { mergeTrees } from "./merge.ts";
import { dropEntry, removeParts } from "./remove.ts";
import type { Tree } from "./tree.ts";

/** The skill itself, or one that it extends. */
export interface Layer {
  /** From the skill's own folder. */
  reference: string;
  source: SourceText;
  folder: SkillFolder;
}

export interface Layered {
  /** It has no data if a manifest could not be read. */
  document: Document;
  /** The skill itself, and then each that it extends, the nearest first. */
  layers: Layer[];
}

export function readLayers(own: SkillFolder, ownSource: SourceText, report: Report): Layered {
  const layers: Layer[] = [];
  const seen: string[] = [];

  function read(folder: SkillFolder, source: SourceText, reference: string): Tree | null {
    layers.push({ reference, source, folder });
    seen.push(folder.id);
    const tree = readTree(source, report);
    const data = tree?.data;
    if (!tree || !isJsonObject(data)) return tree;
    if (folder !== own) {
      report.ignores.excuse(source);
      for (const key of ["internal", "module"]) dropEntry(tree, data, key);
      moveCalls(data.states, reference);
    }
    const document = new Document(source, report, tree);
    const fail = (at: string, message: string, help: string, code: Code = "invalid-value"): null => {
      document.complain({ code, message, help, at });
      return null;
    };
    if (!Object.hasOwn(data, "extends")) {
      if (data.remove) fail("/remove", "`remove` has no effect without `extends`.", "Add `extends`.", "ignored-key");
      return tree;
    }

    const written = data.extends;
    const usage = "Name one skill, from this one's folder, as in `../review`, or a bundled one, as in `rsa:tdd`.";
    if (typeof written !== "string" || written === "" || win32.isAbsolute(written))
      return fail("/extends", "`extends` must be the relative path of one skill.", usage);
    const other = folderNamed(folder, joinReferences(".", written));
    if (!(other.source instanceof SourceText)) {
      const { code, message } = other.source;
      if (code !== "missing-file") return fail("/extends", message, "Mend the extended skill.", code);
      return fail("/extends", `There is no skill in ${quote(written)}.`, helpForMissingSkill(written, usage), code);
    }
    if (seen.includes(other.id))
      return fail("/extends", `${quote(written)} is this skill, or extends it: they go in a circle.`, usage);
    if (seen.length > LIMITS.callDepth)
      return fail("/extends", `Skills may extend each other ${LIMITS.callDepth} deep.`, usage, "limit-exceeded");

    const base = read(other, other.source, joinReferences(reference, written));
    if (!base) return null;
    if (!isJsonObject(base.data)) return fail("/extends", `The manifest of ${quote(written)} is no map.`, usage);
    removeParts(base, document);
    for (const key of ["extends", "remove"]) dropEntry(tree, data, key);
    return mergeTrees(base, tree);
  }

  return { document: new Document(ownSource, report, read(own, ownSource, ".")), layers };
}

/** A call in an extended skill names its child from that skill's folder. This names it from the extending one's. */
function moveCalls(states: unknown, reference: string): void {
  for (const state of isJsonObject(states) ? Object.values(states) : []) {
    const { call, substates } = isJsonObject(state) ? state : ({} as JsonObject);
    if (isJsonObject(call) && typeof call.skill === "string") call.skill = joinReferences(reference, call.skill);
    moveCalls(substates, reference);
  }
}

/** Returns the files of a skill, with those of the skills that it extends where it has none of the same path. */
export function layeredFiles(layers: Layer[]): SkillFiles {
  const all = layers.map(({ folder }) => folder.files);
  const own = all[0] as SkillFiles;
  const holderOf = (path: string): SkillFiles =>
    all.length === 1 ? own : (all.find((files) => files.check(path)?.code !== "missing-file") ?? own);
  return {
    get inputs() {
      return new Set(all.flatMap(({ inputs }) => [...inputs]));
    },
    // What is found by looking, such as SKILL.md, is the skill's own.
    list: own.list,
    check: (path) => holderOf(path).check(path),
    read: (path) => holderOf(path).read(path),
  };
}
