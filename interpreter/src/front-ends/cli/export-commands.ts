import { resolve } from "node:path";
import { withProgress } from "@rsa/compiler/node";
import type { Command } from "commander";
import { RunHandle } from "../../api/run-handle.ts";
import { addRunCommand, perform } from "./command.ts";

export function addExportCommands(program: Command): void {
  addRunCommand(program, "export <skill>", "Write a whole run, payloads included, to a file")
    .requiredOption("--out <file>", "the JSON file to write")
    .action(
      perform<{ out: string }>(async ({ open, options: { out } }) => {
        const { store, head } = await RunHandle.stored(await open());
        const { exportRun } = await import("../../operations/export/export.ts");
        const faults = await withProgress("Exporting", () => exportRun(store, head, resolve(out)));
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
}
