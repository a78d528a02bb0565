// The first manifest for a plain skill. It enforces nothing yet, and tells the agent all that the original does.

import { readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fencedStart } from "@rsa/compiler/reader";
import { RsaError } from "@rsa/schemas";
import { parseDocument } from "yaml";
import { BOOTLOADER_START, bootloaderSection, ENTRY_FILE, entryPointOf } from "./entry-point.ts";
import type { Heads } from "./scaffold.ts";

const manifestOf = (
  name: string,
  description: string,
  original: string,
  heads: Heads,
): string => `${heads.manifest}name: ${JSON.stringify(name)}
description: ${JSON.stringify(description)}
initial_state: WORK
${heads.module}context_updates: false
context_keys: [summary]

# List each rule of the original as { says: SENTENCE, gate: STATE.SIGNAL } or as
# { says: SENTENCE, unenforced: REASON }. \`rsa rules\` shows those that are missing.
original:
  skill: ${JSON.stringify(original)}
  rules: []

states:
  WORK:
    # The prompt is the original, as it is when a run starts. To split it into states, list headings here.
    quotes: true
    description: When all of that is done, send FINISHED with a summary.
    transitions:
      FINISHED:
        target: DONE
        payload_contract:
          fields:
            summary: { type: string, min: 1 }

  DONE:
    description: Tell the user what was done.
`;

const TEST = `- name: a run ends with a summary
  steps:
    - { emit: FINISHED, refused: summary }
    - { emit: FINISHED, payload: { summary: It is done }, expect: DONE }
`;

function textOf(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    throw new RsaError("bad-skill", `${file} cannot be read as UTF-8 text. Save it as that.`, { cause });
  }
}

/** Returns the files of a skill in `dir` that enforces the plain skill in `original`, which may be the same folder. */
export function plainScaffoldOf(name: string, dir: string, original: string, heads: Heads): Record<string, string> {
  const written = textOf(join(original, ENTRY_FILE));
  const text = written.replaceAll("\r\n", "\n");
  const { inner = "", end = 0 } = fencedStart(text) ?? {};
  const given: unknown = parseDocument(inner).get("description");
  const description = (typeof given === "string" && given.trim()) || `Run the ${name} workflow.`;
  const path = relative(dir, original).replaceAll(sep, "/") || ".";
  const files = { "skill.yaml": manifestOf(name, description, path, heads), "skill.test.yaml": heads.tests + TEST };
  if (path !== ".") {
    const onFiles = `look for the files that they name in \`${path}\`, from this folder`;
    return { ...files, [ENTRY_FILE]: entryPointOf(name, description, onFiles) };
  }
  if (text.includes(BOOTLOADER_START)) return files;
  const section = bootloaderSection(name, "take the steps below only as the run gives them to you");
  const entry = `${text.slice(0, end)}${section}\n\n${text.slice(end)}`;
  return { ...files, [ENTRY_FILE]: written.includes("\r\n") ? entry.replaceAll("\n", "\r\n") : entry };
}
