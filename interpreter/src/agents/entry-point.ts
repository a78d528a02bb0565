import { RsaError } from "@rsa/schemas";

export const ENTRY_FILE = "SKILL.md";
export const BOOTLOADER_START = "<!-- REACTIVE BOOTLOADER -->";
export const LONGEST_DESCRIPTION = 1024;

/** Agents pass over a skill whose name breaks the Agent Skills rule. */
export function checkSkillName(name: string): string {
  if (/^[a-z0-9]+(-[a-z0-9]+)*$/.test(name) && name.length <= 64) return name;
  throw new RsaError(
    "bad-name",
    `${JSON.stringify(name)} cannot name a skill. Use up to 64 lower-case letters, digits and single hyphens, as in review-change.`,
  );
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
