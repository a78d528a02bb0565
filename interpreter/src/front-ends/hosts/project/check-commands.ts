// What `rsa doctor` finds out about the project's own commands and rules.

import { readSettings, SETTINGS_FILE } from "@rsa/adapters/settings";
import { countOf } from "@rsa/compiler/machine";
import { readDefinition } from "../../../history/definition.ts";
import { runCommand } from "../../../performers/command.ts";
import { failureExcerpt } from "../../../performers/failure-excerpt.ts";
import { findTestCommand } from "../../../performers/tests/find-command.ts";
import { readProjectFiles } from "../../../performers/tests/project-files.ts";
import type { Execute } from "../../../performers/tests/results.ts";
import { runSuite } from "../../../performers/tests/suite.ts";
import { failuresIn, nameOf } from "../../../performers/tests/test-runs.ts";
import { EXIT_CODE_ONLY, inLine, quoted, whyNoVerdict } from "../../../performers/tests/wording.ts";
import { listSkills } from "../../../workspace/locate.ts";
import { commandsUsedBy } from "../../../workspace/project.ts";
import { requiredSkills } from "../../../workspace/requirements.ts";
import { type Finding, note, ok, problem } from "../findings.ts";

const TIMEOUT_MS = 600_000;
const NAME_ONE = `Name the command in ${SETTINGS_FILE}: {"commands": {"test": ["PROGRAM", "ARGUMENT"]}}.`;

const execute: Execute = (command, { cwd, env }) =>
  runCommand(command, { cwd, env, timeoutMs: TIMEOUT_MS, lost: new AbortController().signal });

/** Tests that fail may be work under way, so only a command that shows nothing is a problem. */
async function tryTests(root: string, command: string[] | undefined, report: string | undefined): Promise<Finding> {
  if (!command) return problem(`No test command was found. ${NAME_ONE}`);
  const run = await runSuite({ root, command, report, execute });
  const noVerdict = whyNoVerdict(run, command);
  const excerpt = failureExcerpt(run.output);
  if (noVerdict) return problem([noVerdict, run.exitCode !== 0 && excerpt].filter(Boolean).join("\n"));
  const failed = failuresIn(run).map(nameOf);
  if (failed.length > 0)
    return note(`${quoted(command)} runs, and ${countOf(failed.length, "test")} failed: ${inLine(failed)}.`);
  if (run.exitCode !== 0)
    return note(
      `${quoted(command)} exits with code ${run.exitCode}, so no run can pass until that is mended.\n${excerpt}`,
    );
  if (run.runners.length === 0) return note(`${quoted(command)} passes. ${EXIT_CODE_ONLY}`);
  return ok(
    `${quoted(command)} passes ${countOf(run.tests.filter(({ status }) => status === "passed").length, "test")}.`,
  );
}

export async function checkProject(workspace: string): Promise<Finding[]> {
  const { commands = {}, tests, require: rules = [] } = readSettings(workspace);
  const skills = listSkills(workspace);
  const definitions = await Promise.allSettled([...skills.values()].map((dir) => readDefinition(dir)));
  const used = definitions.flatMap((one) => (one.status === "fulfilled" ? commandsUsedBy(one.value.model) : []));
  const findings = [
    ...Object.keys(commands)
      .filter((name) => !used.includes(name))
      .map((name) =>
        note(
          `No skill uses commands.${name} of ${SETTINGS_FILE}.${used.length > 0 ? ` They use ${[...new Set(used)].join(", ")}.` : ""}`,
        ),
      ),
    ...requiredSkills(rules)
      .filter((name) => !skills.has(name))
      .map((name) => problem(`"require" names ${name}, which is not installed. Run \`rsa install ${name}\`.`)),
  ];
  if (!used.includes("test")) return findings;
  const command = commands.test ?? findTestCommand(await readProjectFiles(workspace));
  return [await tryTests(workspace, command, tests?.report), ...findings];
}
