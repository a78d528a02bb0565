import { ENTRY_FILE, isSkillName, LONGEST_DESCRIPTION, NAME_RULE } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";

export { ENTRY_FILE, LONGEST_DESCRIPTION };
export const BOOTLOADER_START = "<!-- REACTIVE BOOTLOADER -->";

/** Agents pass over a skill whose name breaks the Agent Skills rule. */
export function checkSkillName(name: string): string {
  if (isSkillName(name)) return name;
  throw new RsaError("bad-name", `${JSON.stringify(name)} cannot name a skill. ${NAME_RULE}`);
}

/** It only points to the runtime's bootloader, so it does not age with the runtime. */
export function bootloaderSection(name: string): string {
  return [
    BOOTLOADER_START,
    `First call \`reactive_bootloader\` with \`skill_name: "${name}"\`, or without MCP run \`rsa bootloader ${name}\``,
    "(`rsa` may be in `node_modules/.bin`). Follow its instructions, and do not read the skill's other files.",
    "<!-- END REACTIVE BOOTLOADER -->",
  ].join("\n");
}

/** The text of a new `SKILL.md`. */
export function entryPointOf(name: string, description: string): string {
  const summary = [...description.trim()].slice(0, LONGEST_DESCRIPTION).join("");
  const frontMatter = `---\nname: ${JSON.stringify(name)}\ndescription: ${JSON.stringify(summary)}\n---`;
  return `${frontMatter}\n\n# ${name}\n\n${bootloaderSection(name)}\n`;
}
