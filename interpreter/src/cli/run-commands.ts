import { type JsonObject, RsaError } from "@rsa/schemas";
import type { Command } from "commander";
import type { Reply } from "../run.ts";
import { replyText, viewText } from "../views/text.ts";
import type { View } from "../views/view.ts";
import { addRunCommand, perform, type Result, type RunOptions, wholeNumber } from "./command.ts";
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
    .option("--ask-person", "let an undecided judgment wait for `rsa approve`")
    .action((skill: string, options: RunOptions & { payload?: string; askPerson?: boolean }) =>
      perform(options, async (interpreter, job) => {
        const run = await interpreter.start(skill, {
          job,
          input: await readPayload(options.payload),
          askPerson: options.askPerson,
        });
        return viewResult(await run.view());
      }),
    );

  addRunCommand(program, "state <skill>", "Print the view of a run").action((skill: string, options: RunOptions) =>
    perform(options, async (interpreter, job) => viewResult(await (await interpreter.open(skill, { job })).view())),
  );

  addRunCommand(program, "emit <skill> <signal>", "Send a signal")
    .option(...PAYLOAD_FLAG)
    .option("--idempotency-key <key>", "a retry with this key returns the first result")
    .option("--expect-seq <n>", "refuse unless the run is still at this seq", wholeNumber)
    .action(
      (
        skill: string,
        type: string,
        options: RunOptions & { payload?: string; idempotencyKey?: string; expectSeq?: number },
      ) =>
        perform(options, async (interpreter, job) => {
          const payload = await readPayload(options.payload);
          const run = await interpreter.open(skill, { job });
          const { idempotencyKey, expectSeq } = options;
          return replyResult(await run.emit({ type, payload }, { idempotencyKey, expectSeq }), payload);
        }),
    );

  addRunCommand(program, "approve <skill>", "Ask the person at this terminal what the run is waiting to hear")
    .option(...PAYLOAD_FLAG)
    .action((skill: string, options: RunOptions & { payload?: string }) =>
      perform(options, async (interpreter, job) => {
        if (!process.stdin.isTTY || !process.stderr.isTTY) {
          throw new RsaError(
            "no-terminal",
            `rsa approve asks a person, so it needs a terminal. Ask them to run \`rsa approve ${skill}${job === undefined ? "" : ` --job ${job}`}\` in their own.`,
          );
        }
        const { askAtTerminal } = await import("./approve.ts");
        return replyResult(
          await askAtTerminal(await interpreter.open(skill, { job }), await readPayload(options.payload)),
        );
      }),
    );

  addRunCommand(program, "resume <skill>", "Run an interrupted or paused runtime action again").action(
    (skill: string, options: RunOptions) =>
      perform(options, async (interpreter, job) => viewResult(await (await interpreter.open(skill, { job })).resume())),
  );
}
