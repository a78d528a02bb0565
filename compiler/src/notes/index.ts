import { openGate } from "./open-gate.ts";
import { orphanedPrompt } from "./orphaned-prompt.ts";
import type { NoteRule } from "./rule.ts";
import { sharedTree } from "./shared-tree.ts";
import { shellCommand } from "./shell-command.ts";
import { skillMd } from "./skill-md.ts";
import { unknownSkill } from "./unknown-skill.ts";
import { unknownVariable } from "./unknown-variable.ts";
import { unreadFile } from "./unread-file.ts";

/** Likely mistakes in a skill that is legal. */
export const NOTE_RULES: NoteRule[] = [
  openGate,
  shellCommand,
  unknownVariable,
  unknownSkill,
  sharedTree,
  unreadFile,
  orphanedPrompt,
  skillMd,
];
