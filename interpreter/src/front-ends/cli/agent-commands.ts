import { existsSync } from "node:fs";
import { relative } from "node:path";
import { findWorkspace } from "@rsa/compiler/node";
import { type Command, Option } from "commander";
import { findSkill, isPath } from "../../workspace/locate.ts";
import { HOST_NAMES } from "../hosts/hosts.ts";
import type { ServerOptions } from "../mcp/toolbox.ts";
import { addCommand, addRunCommand, type CommonOptions, perform, table, workspaceOf } from "./command.ts";

/** The commands that bring an agent to a skill. Each loads its own work, which a signal should not pay for. */
export function addAgentCommands(program: Command): void {
  addCommand(program, "init <name>", "Create a skill, or add a manifest to a folder that has only a SKILL.md")
    .option("--from <skill>", "enforce this plain skill, and leave its folder as it is")
    .action(
      perform<{ from?: string }>(async ({ interpreter: { workspace }, skill, options, sayDoubt }) => {
        sayDoubt();
        const created = (await import("../hosts/init.ts")).initSkill(workspace, skill, options.from);
        const dir = relative("", created.path) || ".";
        const next = created.original
          ? `It enforces nothing yet. Add gates to skill.yaml, and see with \`rsa rules ${skill}\` which rules are left.`
          : `Edit skill.yaml and states/, run \`rsa-compile ${dir}\`, and try it with \`rsa invoke ${skill}\`.`;
        return {
          data: created,
          text: () =>
            `${created.original === created.path ? "Wrote in" : "Created"} ${dir}: ${created.files.join(", ")}\n${next}`,
        };
      }),
    );

  addCommand(program, "bootloader <skill>", "Print the instructions with which an agent starts on a skill").action(
    perform(async ({ interpreter: { workspace }, skill }) => {
      const model = await (await import("../hosts/catalogue.ts")).readModel(workspace, skill);
      const bootloader = (await import("../hosts/bootloader.ts")).bootloaderOf(
        skill,
        { model, dir: findSkill(workspace, skill) },
        "cli",
      );
      return { data: bootloader, text: () => bootloader.instructions };
    }),
  );

  addCommand(program, "validate [skill...]", "Check skills, as `rsa-compile --check` does")
    .option("--strict", "fail on warnings too")
    .action(async (skills: string[], options: CommonOptions & { strict?: boolean }) => {
      const workspace = workspaceOf(options) ?? findWorkspace(process.cwd());
      const isName = (skill: string): boolean => !isPath(skill) && !existsSync(skill);
      const paths = skills.map((skill) => (isName(skill) ? findSkill(workspace, skill) : skill));
      const { compilePaths } = await import("@rsa/compiler/command");
      await compilePaths(paths, { check: true, strict: options.strict, format: options.json ? "json" : "pretty" });
    });

  addCommand(
    program,
    "inspect <skill>",
    "List a skill's states and signals, and the gates on the way to success",
  ).action(
    perform(async ({ interpreter: { workspace }, skill }) => {
      const { outlineOf, readModel } = await import("../hosts/catalogue.ts");
      const { describeGrounds, footingOf } = await import("@rsa/compiler/checker");
      const model = await readModel(workspace, skill);
      const data = { ...outlineOf(model), rests_on: footingOf(model).grounds };
      const states = Object.entries(data.states).map(([state, signals]) => [state, ...signals].join("\n  "));
      return {
        data,
        text: () =>
          [`${data.name} starts in ${data.initial_state}.`, ...describeGrounds(data.rests_on), ...states].join("\n\n"),
      };
    }),
  );

  addCommand(program, "capabilities", "List the features that a skill may require").action(
    perform(async ({ interpreter: { workspace } }) => {
      const data = (await import("../hosts/capabilities.ts")).capabilitiesOf("cli", workspace);
      return { data, text: () => table(Object.entries(data).map(([key, value]) => [key, [value].flat().join(", ")])) };
    }),
  );

  addCommand(program, "preflight <skill>", "Check that the features a skill requires are here").action(
    perform(async ({ interpreter: { workspace }, skill }) => {
      const model = await (await import("../hosts/catalogue.ts")).readModel(workspace, skill);
      const report = (await import("../hosts/capabilities.ts")).preflight(model);
      const text = report.problems.join("\n") || `This runtime has all that ${skill} requires.`;
      return { data: { skill, ...report }, text: () => text, no: !report.compatible };
    }),
  );

  addRunCommand(program, "mcp", "Serve the workspace's skills over MCP, on standard input and output")
    .addOption(new Option("--host <host>", "which host this is, if it does not say so itself").choices(HOST_NAMES))
    .option("--sandbox", "run commands inside the host's sandbox, where it offers one")
    .action(async (options: CommonOptions & ServerOptions) =>
      (await import("../mcp/server.ts")).serve(workspaceOf(options), options),
    );
}
