import {
  BOOTLOADER_END,
  BOOTLOADER_START,
  ENTRY_FILE,
  isSkillName,
  LONGEST_DESCRIPTION,
  NAME_RULE,
} from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";

export { BOOTLOADER_START, ENTRY_FILE, LONGEST_DESCRIPTION };

/** Agents pass over a skill whose name breaks the Agent Skills rule. */
export function checkSkillName(name: string): string {
  if (isSkillName(name)) return name;
  throw new RsaError("bad-name", `${JSON.stringify(name)} cannot name a skill. ${NAME_RULE}`);
}

/** It only points to the runtime's bootloader, so it does not age with the runtime. */
export function bootloaderSection(name: string, onFiles = "do not read the skill's other files"): string {
  return [
    BOOTLOADER_START,
    `First call \`reactive_bootloader\` with \`skill_name: "${name}"\`, or without MCP run \`rsa bootloader ${name}\``,
    `(\`rsa\` may be in \`node_modules/.bin\`). Follow its instructions, and ${onFiles}.`,
    BOOTLOADER_END,
  ].join("\n");
}

/** The text of a new `SKILL.md`. */
export function entryPointOf(name: string, description: string, onFiles?: string): string {
  const summary = [...description.trim()].slice(0, LONGEST_DESCRIPTION).join("");
  const frontMatter = `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(summary)}\n---`;
  return `${frontMatter}\n\n# ${name}\n\n${bootloaderSection(name, onFiles)}\n`;
}
