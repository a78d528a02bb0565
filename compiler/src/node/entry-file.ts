// The rules of Agent Skills for the file by which a host offers a skill.
export const ENTRY_FILE = "SKILL.md";
export const LONGEST_DESCRIPTION = 1024;
export const NAME_RULE = "Use up to 64 lower-case letters, digits and single hyphens, as in review-change.";

export const isSkillName = (name: string): boolean => /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name) && name.length <= 64;

/** These enclose the part of the file that leads an agent to the runtime. */
export const BOOTLOADER_START = "<!-- REACTIVE BOOTLOADER -->";
export const BOOTLOADER_END = "<!-- END REACTIVE BOOTLOADER -->";
