import { type JsonObject, RsaError } from "@rsa/schemas";
import { Argument, type Command } from "commander";
import type { Reply } from "../../api/run.ts";
import type { View } from "../../views/view.ts";
import type { Attachments } from "../../workspace/evidence/attach.ts";
import type { EvidenceReference } from "../../workspace/evidence/reference.ts";
import { replyText, viewText } from "../wording/text.ts";
import { addRunCommand, perform, type Result, TREE_FLAG, wholeNumber } from "./command.ts";
import { PAYLOAD_FLAG, readPayload } from "./payload-option.ts";

export const viewResult = (view: View): Result => ({ data: view, text: () => viewText(view) });

export const replyResult = (reply: Reply, payload?: JsonObject): Result => ({
  data: reply,
  text: () => replyText(reply, payload),
  no: reply.refusal_reason !== undefined,
});

type EmitFlags = { payload?: string; evidence?: string; idempotencyKey?: string; expectSeq?: number };

/** Published skills give the payload as the last argument. */
function eitherOf(flag: string | undefined, last: string | undefined): string | undefined {
  if (flag === undefined || last === undefined) return flag ?? last;
  throw new RsaError(
    "usage",
    "There is a payload both in --payload and as the last argument. Give one, in single quotes.",
  );
}

/** The commands that drive a run. */
export function addRunCommands(program: Command): void {
  addRunCommand(program, "invoke <skill> [payload]", "Start a run and print its view")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--ask-person", "let an undecided judgment wait for `rsa approve`")
    .option("--base <ref>", "hold the change against this branch, as for a stacked one")
    .action(
      perform<{ payload?: string; askPerson?: boolean; base?: string }>(async ({ session, skill, options }, last) => {
        const { job, payload, askPerson, base } = options;
        const run = await session.start(skill, {
          job,
          input: await readPayload(eitherOf(payload, last)),
          askPerson,
          base,
        });
        return viewResult(await run.view());
      }),
    );

  addRunCommand(program, "state <skill>", "Print the view of a run")
    .option("--schemas", "with --json: add the open signals as JSON Schema")
    .action(
      perform<{ schemas?: boolean }>(async ({ open, options: { schemas } }) =>
        viewResult(await (await open("take-up")).view({ schemas })),
      ),
    );

  addRunCommand(program, "emit <skill> <signal> [payload]", "Send a signal")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--evidence <json|@file>", 'files or references by JSON Pointer: {"/notes": {"path": …, "media_type": …}}')
    .option("--idempotency-key <key>", "a retry with this key returns the first result")
    .option("--expect-seq <n>", "refuse unless the run is still at this seq", wholeNumber)
    .action(
      perform<EmitFlags>(async ({ open, options }, type, last) => {
        const { idempotencyKey, expectSeq } = options;
        const payload = await readPayload(eitherOf(options.payload, last));
        const evidence =
          options.evidence === undefined ? undefined : await readPayload(options.evidence, "The evidence");
        return replyResult(
          await (await open("act")).emit(
            { type, payload },
            { idempotencyKey, expectSeq, evidence: evidence as Attachments | undefined },
          ),
          payload,
        );
      }),
    );

  addRunCommand(program, "evidence <skill>", "Import a file into a run and print its reference, or read one back")
    .addArgument(new Argument("<action>").choices(["import", "read"]))
    .argument("<path|json>", "the file, from the workspace; or the reference")
    .option("--media-type <type>", "text/plain, text/markdown or application/json")
    .action(
      perform<{ mediaType?: string }>(async ({ open, options: { mediaType } }, action, operand) => {
        if (action === "read") {
          const data = await (await open()).readEvidence(
            (await readPayload(operand, "The reference")) as EvidenceReference,
          );
          const { content } = data;
          return { data, text: () => (typeof content === "string" ? content : JSON.stringify(content)) };
        }
        if (mediaType === undefined)
          throw new RsaError("usage", "Say what the file is, as in --media-type text/markdown.");
        const reference = await (await open("take-up")).importEvidence({ path: operand, media_type: mediaType });
        return { data: { reference }, text: () => JSON.stringify(reference) };
      }),
    );

  addRunCommand(program, "resume <skill>", "Run an interrupted or paused runtime action again")
    .option(...TREE_FLAG)
    .action(perform(async ({ open }) => viewResult(await (await open("act")).resume())));
}
