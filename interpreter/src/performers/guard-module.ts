import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { ActorAnswer, GateInput, GateVerdict } from "@rsa/compiler/machine";
import { guardScope } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import { isJsonObject, type Json, type JsonObject, LIMITS, messageOf } from "@rsa/schemas";
import { resolveInside } from "../workspace/paths.ts";
import { checkPayload } from "../workspace/payload.ts";
import hostSource from "./module-host.cjs?raw";
import { spawnGroup } from "./process-group.ts";

type Reply = { result: Json; context: Json } | { error: string } | { loadError: string } | { noExport: true };

/** A process of its own can be stopped even in an endless loop, and what it prints stays out of our results. */
function ask(file: string, args: object, cwd: string, timeoutMs: number, cancelled?: AbortSignal): Promise<Reply> {
  const group = spawnGroup(process.execPath, ["--input-type=commonjs", "-e", hostSource], {
    cwd,
    stdio: ["ignore", 2, 2, "ipc"],
  });
  let timer: NodeJS.Timeout;
  cancelled?.addEventListener("abort", group.kill);
  return new Promise<Reply>((resolve) => {
    timer = setTimeout(() => resolve({ error: `it was stopped after ${timeoutMs / 1000} s` }), timeoutMs);
    group.child
      .once("message", (reply) => resolve(reply as Reply))
      .on("error", (error) => resolve({ error: error.message }))
      .on("close", (code, signal) =>
        resolve({ error: `it ended (${signal ?? `exit code ${code}`}) without an answer` }),
      )
      .send({ file, args });
  }).finally(() => {
    clearTimeout(timer);
    cancelled?.removeEventListener("abort", group.kill);
    group.kill();
    return group.release();
  });
}

function mendFor(cause: string): string {
  if (/(require|module|exports|__dirname) is not defined/.test(cause)) {
    return 'Node reads it as an ES module. Rename it to .cjs, or put a package.json with {"type": "commonjs"} in the skill folder.';
  }
  return /import statement|Unexpected token 'export'/.test(cause)
    ? "Node reads it as CommonJS. Rename it to .mjs."
    : "Mend the module, and send the signal again.";
}

function verdictOf(result: Json, before: Record<string, unknown>, after: JsonObject, module: string): GateVerdict {
  const { passed, reason } = isJsonObject(result) ? result : { passed: result, reason: undefined };
  if (passed !== true) {
    const given = typeof reason === "string" && reason !== "" ? reason : undefined;
    return {
      passed: false,
      reason: given ?? (passed === false ? undefined : `${module} returned neither a boolean nor {passed, reason}.`),
    };
  }
  const changed = Object.entries(after).filter(
    ([key, value]) => key !== "__proto__" && !isDeepStrictEqual(before[key], value),
  );
  const removed = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  return { passed, updates: checkPayload(Object.fromEntries(changed)), removed };
}

/** Asks a guard module, as it is on disk now. `digest` records which text of it answered. */
export async function askGuardModule(
  input: GateInput & { module: string },
  where: { skillDir: string; workspace: string; cancelled?: AbortSignal },
  timeoutMs: number = LIMITS.guardModuleMs,
): Promise<ActorAnswer & { digest?: string }> {
  const { module, context, state } = input;
  const { skillDir, workspace } = where;
  try {
    const file = resolveInside(skillDir, module, "the skill folder");
    const digest = sha256(readFileSync(file));
    const args = { event: guardScope(input).event, context, currentState: state, skillDir };
    const reply = await ask(file, args, workspace, timeoutMs, where.cancelled);
    if ("noExport" in reply)
      return { digest, error: `${module} exports no function. Export one as default, guard or check.` };
    if ("loadError" in reply)
      return { digest, error: `${module} could not be loaded: ${reply.loadError}\n${mendFor(reply.loadError)}` };
    if ("error" in reply) return { digest, error: `The guard module ${module} failed: ${reply.error}` };
    return {
      digest,
      output: verdictOf(
        reply.result,
        context,
        isJsonObject(reply.context) ? reply.context : (context as JsonObject),
        module,
      ),
    };
  } catch (error) {
    return { error: `The guard module ${module} could not be used: ${messageOf(error)}` };
  }
}
