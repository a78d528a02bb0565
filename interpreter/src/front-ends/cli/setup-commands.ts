import { withProgress } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { type Command, InvalidArgumentError, Option } from "commander";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts/hosts.ts";
import type { InstallOptions } from "../hosts/install.ts";
import { addCommand, perform } from "./command.ts";

function hostsOption(byDefault: string): Option {
  return new Option("--host <hosts>", `any of ${HOST_NAMES.join(",")} (default: ${byDefault})`).argParser(
    (text, earlier: HostName[] = []) => {
      const names = text.split(",").map((name) => name.trim()) as HostName[];
      if (names.every((name) => HOST_NAMES.includes(name))) return [...new Set([...earlier, ...names])];
      throw new InvalidArgumentError(`Allowed choices are ${HOST_NAMES.join(", ")}.`);
    },
  );
}

/** In `--host claude codex`, the second host is taken for the skill. */
function explainHostAsSkill(error: unknown, skill: string, hosts: HostName[] | undefined): never {
  if (!hosts || !Object.hasOwn(HOSTS, skill) || !(error instanceof RsaError && error.code === "no-skill")) throw error;
  const mend = `Join several hosts with commas: --host ${[...hosts, skill].join(",")}.`;
  throw new RsaError("usage", `${skill} was taken for a skill, and there is none of that name. ${mend}`);
}

const labelled = (label: string, lines: string[]): string[] => lines.map((line) => `${label} ${line}`);

/** The commands that set coding agents up. Each loads its own work, which a signal should not pay for. */
export function addSetupCommands(program: Command): void {
  addCommand(program, "install [skill]", "Set up this project's coding agents to use a skill")
    .alias("setup")
    .addOption(hostsOption("those that are found"))
    .option("--allow", "approve the server's tools beforehand, which lets an agent run any skill's commands")
    .option("--enforce", "add hooks that hold an agent to its run")
    .option("--review", "have Claude Code or Codex review each change, on your own login")
    .option("--env <names...>", "pass these environment variables on to a run's commands")
    .option("--shared", "write settings that a team can commit, with no path of this machine")
    .option("--require [globs...]", "let these files change only in a run of the skill (default: the code); adds hooks")
    .option("--workflow", "write a GitHub workflow that checks the skills and verifies each pull request")
    .option("--checks", "have runs use the format, lint and typecheck commands that are found")
    .option(
      "--plugin <folder>",
      "write the skill, the server and the hooks there, as a plugin for Claude Code and Codex",
    )
    .action(
      perform<InstallOptions & { plugin?: string }>(
        async ({ interpreter: { workspace }, skill, options, sayDoubt }) => {
          if (options.plugin !== undefined) {
            const data = await (await import("../hosts/plugin.ts")).writePlugin(
              workspace,
              skill,
              options.plugin,
              options,
            );
            const lines = [
              ...labelled("Wrote", data.changed),
              ...labelled("Note:", data.notes),
              ...labelled("Left for you:", data.steps),
            ];
            return { data, text: () => lines.join("\n") };
          }
          sayDoubt();
          const installed = await (await import("../hosts/install.ts"))
            .installSkill(workspace, skill, options)
            .catch((error) => explainHostAsSkill(error, skill, options.host));
          const { changed, found, notes, grants, steps, hosts } = installed;
          const titles = hosts.map((host) => HOSTS[host].title).join(", ");
          const lines = [
            ...labelled("Wrote", changed),
            ...found,
            ...labelled("Granted:", grants),
            ...labelled("Note:", notes),
            ...labelled("Left for you:", steps),
            changed.length > 0 ? `Restart ${titles} to use ${installed.skill ?? "the server"}.` : "Nothing to change.",
          ];
          return { data: installed, text: () => lines.join("\n") };
        },
      ),
    );

  addCommand(program, "uninstall [skill]", "Remove what install wrote, for one skill or all. The runs stay")
    .addOption(hostsOption("all"))
    .action(
      perform<{ host?: HostName[] }>(async ({ interpreter: { workspace }, skill, options }) => {
        const data = await (await import("../hosts/uninstall.ts"))
          .uninstall(workspace, skill, options.host)
          .catch((error) => explainHostAsSkill(error, skill, options.host));
        const lines = [...labelled("Uninstalled from", data.changed), ...labelled("Note:", data.notes)];
        return { data, text: () => lines.join("\n") || "Nothing to change." };
      }),
    );

  addCommand(program, "doctor", "Try the setup as an agent would, and say how to mend it")
    .addOption(hostsOption("those that are set up"))
    .action(
      perform<{ host?: HostName[] }>(async ({ interpreter: { workspace }, options }) => {
        const { diagnose } = await import("../hosts/doctor.ts");
        const findings = await withProgress("Trying the setup", () => diagnose(workspace, options.host));
        const healthy = findings.every(({ status }) => status !== "problem");
        const lines = findings.map(({ host, status, message }) =>
          `${status.padEnd(9)}${host ? `${HOSTS[host].title}: ` : ""}${message}`.replaceAll("\n", `\n${" ".repeat(9)}`),
        );
        return { data: { healthy, findings }, text: () => lines.join("\n"), no: !healthy };
      }),
    );

  program
    .command("hook <host>")
    .description("Answer a host's hook on standard input. `install --enforce` sets this up")
    .action(async (host: string) => (await import("../hooks/main.ts")).answerHook(host));
}
