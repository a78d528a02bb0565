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
  addRunCommand(program, "invoke <skill> [payload]", "Start a run, and print its first prompt")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--ask-person", "if no judge can decide, wait for a person to run `rsa approve`")
    .option("--base <ref>", "the branch that this one is stacked on")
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

  addRunCommand(program, "state <skill>", "Print a run's state, prompt and open signals")
    .option("--schemas", "with --json: add the open signals as JSON Schema")
    .action(
      perform<{ schemas?: boolean }>(async ({ open, options: { schemas } }) =>
        viewResult(await (await open("take-up")).view({ schemas })),
      ),
    );

  addRunCommand(program, "emit <skill> <signal> [payload]", "Send a signal to move a run on")
    .option(...PAYLOAD_FLAG)
    .option(...TREE_FLAG)
    .option("--evidence <json|@file>", 'fill payload fields from files, as in {"/notes": {"path": …, "media_type": …}}')
    .option("--idempotency-key <key>", "make a retry safe: a key that was used before returns its first reply")
    .option("--expect-seq <n>", "refuse the signal unless the run's last event is still number n", wholeNumber)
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

  addRunCommand(program, "evidence <skill>", "Store a file in a run, or read a stored one back")
    .addArgument(new Argument("<action>", "what to do").choices(["import", "read"]))
    .argument(
      "<path|json>",
      "for import, the file's path in the workspace; for read, the reference that import printed",
    )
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

  addRunCommand(program, "resume <skill>", "Go on with a run that was interrupted or paused")
    .option(...TREE_FLAG)
    .action(perform(async ({ open }) => viewResult(await (await open("act")).resume())));
}
