// What `rsa install` does for the project itself, whichever hosts it has.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS_FILE } from "@rsa/adapters/settings";
import { commandLine } from "@rsa/compiler/machine";
import { MANIFEST_FILE } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { findCheckCommands, findTestCommand, type ProjectFiles } from "../../../performers/tests/find-command.ts";
import { listSkills } from "../../../workspace/locate.ts";
import { storedPath } from "../../../workspace/paths.ts";
import type { ProjectSettings } from "../setup/project-settings.ts";
import { addRequirement } from "./require.ts";
import { WORKFLOW_FILE, workflowFor } from "./workflow.ts";

export interface ProjectOptions {
  /** The files to require a run for. `true` stands for the project's code. */
  require?: string[] | true;
  workflow?: boolean;
  /** Write the format, lint and typecheck commands that were found. */
  checks?: boolean;
}

export interface ProjectReport {
  /** What was learnt of the project. */
  found: string[];
  notes: string[];
  /** What only a person can do. */
  steps: string[];
}

const quoted = (command: string[]): string => `\`${commandLine(command)}\``;

/** Says which test command a run will use, and offers or writes the other commands that the project has. */
export function offerCommands(
  project: ProjectSettings,
  files: ProjectFiles,
  isWanted: boolean,
  into: ProjectReport,
): void {
  const settings = project.file(SETTINGS_FILE);
  const named = settings.list("commands", "test").map(String);
  const test = named.length > 0 ? named : findTestCommand(files);
  if (test) into.found.push(`The tests run with ${quoted(test)}${test === named ? `, as ${SETTINGS_FILE} says` : ""}.`);
  else
    into.steps.push(
      `No test command was found. Name one in ${SETTINGS_FILE}: {"commands": {"test": ["PROGRAM", "ARGUMENT"]}}.`,
    );

  const unset = Object.entries(findCheckCommands(files)).filter(
    ([name]) => settings.get("commands", name) === undefined,
  );
  if (unset.length === 0) return;
  const list = unset.map(([name, command]) => `${name} ${quoted(command)}`).join(", ");
  into.found.push(
    isWanted ? `Runs will use ${list}.` : `The project has ${list}. To have runs use that, add --checks.`,
  );
  if (!isWanted) return;
  for (const [name, command] of unset) settings.set(["commands", name], command);
  if (unset.some(([name]) => name === "format"))
    into.notes.push(
      `The format command counts once ${SETTINGS_FILE} is on the default branch, or a person has agreed to it.`,
    );
}

export function requireRuns(
  project: ProjectSettings,
  files: ProjectFiles,
  skill: string | undefined,
  globs: string[] | true,
  into: ProjectReport,
): void {
  if (skill === undefined)
    throw new RsaError("usage", "--require needs a skill before it: rsa install ship-change --require 'src/**'.");
  const paths = addRequirement(project.file(SETTINGS_FILE), skill, globs === true ? undefined : globs, files.paths);
  into.found.push(`A change to ${paths.join(", ")} needs a run. One of ${skill} counts.`);
  into.steps.push(
    `Commit ${SETTINGS_FILE} and the skill to the default branch. Pull requests are held to them from then on.`,
  );
}

/** Call this once the skills are in place. The workflow is the user's to edit, so it is written only once. */
export function addWorkflow(project: ProjectSettings, files: ProjectFiles, into: ProjectReport): void {
  const { workspace } = project;
  if (!existsSync(join(workspace, ".git")))
    throw new RsaError("usage", `GitHub reads workflows only at a repository's root, and ${workspace} is none.`);
  // A clone has only the skills that git does not ignore. A link is one entry.
  const skills = [...listSkills(workspace).values()]
    .map((dir) => storedPath(workspace, dir))
    .filter((dir) => files.paths.includes(dir) || files.paths.includes(`${dir}/${MANIFEST_FILE}`));
  const text = workflowFor(files, skills);
  const file = project.file(WORKFLOW_FILE);
  if (file.text === "") {
    file.text = text;
    into.steps.push(
      `Read ${WORKFLOW_FILE}, which guesses how your packages are installed, and make its job a required check.`,
    );
  } else if (file.text.replaceAll("\r\n", "\n") !== text)
    into.notes.push(`${WORKFLOW_FILE} was kept as it is. To have it written anew, remove it and install again.`);
}
