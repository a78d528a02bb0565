import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { realPath, withProgress } from "@rsa/compiler/node";
import { RsaError } from "@rsa/schemas";
import { type Command, Option } from "commander";
import { findSkill } from "../../workspace/locate.ts";
import { storedPath } from "../../workspace/paths.ts";
import { repositoryAround } from "../../workspace/worktrees.ts";
import { addCommand, perform, type Result } from "./command.ts";

interface VerifyOptions {
  base?: string;
  format: "pretty" | "github";
  skill?: string;
  succeedsIn?: string[];
}

const USAGE = "Give either --base REF, for a change with its receipts, or an exported FILE and --skill PATH.";

async function ofChange(workspace: string, base: string, format: VerifyOptions["format"]): Promise<Result> {
  const { verifyChange } = await import("../../operations/verify/verify-change.ts");
  const { annotations, changeText, summaryOf } = await import("../wording/verification.ts");
  const data = await withProgress("Verifying the change", () => verifyChange(workspace, base));
  if (format === "pretty") return { data, text: () => changeText(data), no: !data.verified };
  const { GITHUB_STEP_SUMMARY: summary } = process.env;
  if (summary) appendFileSync(summary, summaryOf(data));
  const folder = storedPath(repositoryAround(workspace)?.root ?? workspace, realPath(workspace));
  return { data, text: () => annotations(data, folder && `${folder}/`), no: !data.verified };
}

async function ofExport(workspace: string, file: string, skill: string, succeedsIn?: string[]): Promise<Result> {
  const { verificationText, verify } = await import("../../operations/export/verify.ts");
  const dir = findSkill(workspace, skill);
  const data = await withProgress("Verifying the run", () => verify(resolve(file), { dir, workspace, succeedsIn }));
  return { data, text: () => verificationText(data), no: !data.verified };
}

export function addVerifyCommand(program: Command): void {
  addCommand(program, "verify [file]", "Check a pull request's receipts and tests, or an exported run")
    .option("--base <ref>", "the branch that the change goes into, such as origin/main")
    .addOption(
      new Option("--format <format>", "with --base: how to report; github also writes the job's summary")
        .choices(["pretty", "github"])
        .default("pretty"),
    )
    .option("--skill <path>", "with a file: the skill that the run must have used")
    .option("--succeeds-in <state...>", "with a file: the finished states that count (default: the skill's successes)")
    .addHelpText(
      "after",
      "\nWith --base it runs the project's tests. It catches mistakes, not forgery: nothing is signed.",
    )
    .action(
      perform<VerifyOptions>(({ store: { workspace }, skill: file, options: { base, format, skill, succeedsIn } }) => {
        if (base !== undefined && !file && !skill && !succeedsIn) return ofChange(workspace, base, format);
        if (base === undefined && file && skill) return ofExport(workspace, file, skill, succeedsIn);
        throw new RsaError("usage", USAGE);
      }),
    );
}
