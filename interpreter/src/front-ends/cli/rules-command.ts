import { join, resolve } from "node:path";
import { ENTRY_FILE, realPath } from "@rsa/compiler/node";
import type { RuleList } from "@rsa/compiler/reader";
import { RsaError } from "@rsa/schemas";
import type { Command } from "commander";
import { readDefinition } from "../../history/definition.ts";
import { findSkill } from "../../workspace/locate.ts";
import { addCommand, perform } from "./command.ts";

const oneLine = (text: string): string => text.trim().replace(/\s+/g, " ");

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [[`${title} (${lines.length}):`, ...lines.map((line) => `  ${line}`)].join("\n")] : [];
}

function rulesText({ file, rules, unlisted }: RuleList): string[] {
  const lineOf = ({ says, gate, unenforced }: RuleList["rules"][number]): string =>
    `"${oneLine(says)}"\n    ${[gate, unenforced && oneLine(unenforced)].filter(Boolean).join(". Left open: ")}`;
  const found = rules.filter((rule) => rule.is_found);
  return [
    rules.length > 0
      ? `The rules of ${file}`
      : `No rule of ${file} is listed. Add each to original.rules in skill.yaml.`,
    ...section("Enforced, and by which gate", found.filter(({ gate }) => gate).map(lineOf)),
    ...section("Not enforced, and why", found.filter(({ gate }) => !gate).map(lineOf)),
    ...section("Not in the original, word for word", rules.filter((rule) => !rule.is_found).map(lineOf)),
    ...section("Not listed, though they read as rules", unlisted),
  ];
}

export function addRulesCommand(program: Command): void {
  addCommand(program, "rules <skill>", "List a plain skill's rules, and the gate that enforces each")
    .option("--of <folder>", "fail unless the plain skill is this one")
    .action(
      perform<{ of?: string }>(async ({ interpreter: { workspace }, skill, options }) => {
        const dir = findSkill(workspace, skill);
        const { model } = await readDefinition(dir);
        const { rules: list } = (await import("@rsa/compiler/reader")).readSkill(dir);
        if (!list)
          throw new RsaError("usage", `${skill} enforces no plain skill. Name one under original in skill.yaml.`);
        if (
          options.of !== undefined &&
          realPath(resolve(list.file)) !== realPath(resolve(join(options.of, ENTRY_FILE)))
        )
          throw new RsaError("usage", `${skill} enforces ${list.file}, and not ${options.of}. Mend original.skill.`);
        const isWhole =
          list.rules.length > 0 && list.unlisted.length === 0 && list.rules.every((rule) => rule.is_found);
        const { describeGrounds, footingOf } = await import("@rsa/compiler/checker");
        const { grounds } = footingOf(model);
        const text = (): string => [...rulesText(list), ...describeGrounds(grounds)].join("\n\n");
        return { data: { ...list, rests_on: grounds }, text, no: !isWhole };
      }),
    );
}
