import { resolve } from "node:path";
import type { Command } from "commander";
import { RunHandle } from "../../api/run-handle.ts";
import { findSkill } from "../../workspace/locate.ts";
import { addCommand, addRunCommand, perform } from "./command.ts";

export function addExportCommands(program: Command): void {
  addRunCommand(program, "export <skill>", "Write a run, with its definition and its payloads, to a file")
    .requiredOption("--out <file>", "the JSON file to write")
    .action(
      perform<{ out: string }>(async ({ open, options: { out } }) => {
        const { store, head } = await RunHandle.stored(await open());
        const faults = await (await import("../../operations/export/export.ts")).exportRun(store, head, resolve(out));
        const lines = [
          `Wrote the run ${head.runId}, ${head.seq} events, to ${out}. It holds every payload: read it before you share it.`,
          ...faults.map((fault) => `It will not verify. ${fault}`),
        ];
        return {
          data: { file: resolve(out), run_id: head.runId, events: head.seq, faults },
          text: () => lines.join("\n"),
        };
      }),
    );

  addCommand(
    program,
    "verify <file>",
    "Check that an exported run of a skill ended well, on the files of this checkout",
  )
    .requiredOption("--skill <path>", "the skill that the run must have used")
    .option("--succeeds-in <state...>", "the finished states that count (default: DONE, COMPLETED or SUCCESS)")
    .addHelpText("after", "\nIt catches mistakes, not forgery: whoever can write the file can make it verify.")
    .action(
      perform<{ skill: string; succeedsIn?: string[] }>(async ({ store: { workspace }, skill: file, options }) => {
        const { verificationText, verify } = await import("../../operations/export/verify.ts");
        const dir = findSkill(workspace, options.skill);
        const data = await verify(resolve(file), { dir, workspace, succeedsIn: options.succeedsIn });
        return { data, text: () => verificationText(data), no: !data.verified };
      }),
    );
}
