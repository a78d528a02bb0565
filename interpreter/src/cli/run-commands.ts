import { type JsonObject, RsaError } from "@rsa/schemas";
import type { Command } from "commander";
import type { Reply } from "../run.ts";
import { replyText, viewText } from "../views/text.ts";
import type { View } from "../views/view.ts";
import { addRunCommand, perform, type Result, TREE_FLAG, wholeNumber } from "./command.ts";
import { PAYLOAD_FLAG, readPayload } from "./payload-option.ts";

export const viewResult = (view: View): Result => ({ data: view, text: () => viewText(view) });

const replyResult = (reply: Reply, payload?: JsonObject): Result => ({
  data: reply,
  text: () => replyText(reply, payload),
  no: reply.refusal_reason !== undefined,
});

/** The commands that drive a run. */
export function addRunCommands(program: Command): void {
  addRunCommand(program, "invoke <skill>", "Start a run and print its view")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--ask-person", "let an undecided judgment wait for `rsa approve`")
    .action(
      perform<{ payload?: string; askPerson?: boolean }>(async ({ session, skill, options }) => {
        const { job, payload, askPerson } = options;
        const run = await session.start(skill, { job, input: await readPayload(payload), askPerson });
        return viewResult(await run.view());
      }),
    );

  addRunCommand(program, "state <skill>", "Print the view of a run").action(
    perform(async ({ open }) => viewResult(await (await open("take-up")).view())),
  );

  addRunCommand(program, "emit <skill> <signal>", "Send a signal")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--idempotency-key <key>", "a retry with this key returns the first result")
    .option("--expect-seq <n>", "refuse unless the run is still at this seq", wholeNumber)
    .action(
      perform<{ payload?: string; idempotencyKey?: string; expectSeq?: number }>(async ({ open, options }, type) => {
        const { idempotencyKey, expectSeq } = options;
        const payload = await readPayload(options.payload);
        return replyResult(await (await open("act")).emit({ type, payload }, { idempotencyKey, expectSeq }), payload);
      }),
    );

  addRunCommand(program, "approve <skill>", "Ask the person at this terminal what the run is waiting to hear")
    .option(...PAYLOAD_FLAG)
    .action(
      perform<{ payload?: string }>(async ({ open, skill, options: { job, payload } }) => {
        if (!process.stdin.isTTY || !process.stderr.isTTY) {
          const mend = `Ask them to run \`rsa approve ${skill}${job === undefined ? "" : ` --job ${job}`}\` in their own.`;
          throw new RsaError("no-terminal", `rsa approve asks a person, so it needs a terminal. ${mend}`);
        }
        const { askAtTerminal } = await import("./approve.ts");
        return replyResult(await askAtTerminal(await open(), await readPayload(payload)));
      }),
    );

  addRunCommand(program, "resume <skill>", "Run an interrupted or paused runtime action again")
    .option(...TREE_FLAG)
    .action(perform(async ({ open }) => viewResult(await (await open("act")).resume())));
}
