// The folders in which coding agents keep a person's own settings, skills and plugins.

import { homedir } from "node:os";
import { join } from "node:path";

export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
export const codexHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");
export const geminiHome = (): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
export const copilotHome = (): string => process.env.COPILOT_HOME || join(homedir(), ".copilot");
export const opencodeHome = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");

/** The variables that move those folders. */
export const HOME_VARIABLES = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"];
