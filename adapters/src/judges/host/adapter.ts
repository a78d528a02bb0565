// A coding agent as the judge. Its own command line is asked, headless and on the user's login, in a fresh context.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { resolveSettings, type Settings } from "../../settings-rules.ts";
import type { AdapterCall, Prepare } from "../cascade/types.ts";
import { Fault } from "../fault.ts";
import { promptOf, replyOf } from "../model/prompt.ts";
import { type Environment, KEY_VARIABLES, variableOf } from "../outgoing.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import type { HostProgram } from "./program.ts";

export const HOST_JUDGES = { claude, codex };
type HostName = keyof typeof HOST_JUDGES;

const DEFAULT_TIMEOUT_MS = 120_000;

/** What would tie the judge to the session that asks it, to its project, or to its run. */
const OF_THE_SESSION =
  /^(?:CLAUDECODE|CLAUDE_(?:PID|PROJECT_DIR|ENV_FILE)|CLAUDE_CODE_(?:.*SESSION.*|ENTRYPOINT|SSE_PORT|MESSAGING_.*)|CODEX_(?:SESSION|THREAD)_ID|GIT_.*|PWD|RSA_(?!PROCESS_GROUP).*)$/;

const ownEnvironment = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).filter(([name]) => !OF_THE_SESSION.test(name) && !KEY_VARIABLES.includes(name)),
  );

/** Names the cause in our own words, since the host's may hold the evidence or a key. */
function faultOf(name: HostName, { title, login }: HostProgram, failure: string): Fault {
  const says = (pattern: RegExp): boolean => pattern.test(failure);
  const ofAccount = (cause: string): Fault => new Fault("transport", cause, { of: "account" });
  if (says(/\b(?:402|429)\b|quota|(?:usage|rate|your \w*) ?limit|limit reached|credit|billing/i))
    return ofAccount(`${title}'s quota is used up, or it is rate limited (wait until it resets, or check the plan)`);
  if (says(/\b40[13]\b|log(?:ged)? ?in|sign(?:ed)? in|unauthori[sz]ed|authenticat|api.key|token.*(?:expired|revoked)/i))
    return ofAccount(`${title} is not logged in, or its login has expired (run \`${login}\`)`);
  if (says(/unknown option|unexpected argument/i)) return ofAccount(`this ${title} is too old to judge (update it)`);
  const status = /\bstatus:? ([45]\d\d)\b/.exec(failure)?.[1];
  const cause = status
    ? `got status ${status} from its service`
    : says(/connect|network|sending request/i)
      ? "cannot reach its service"
      : "failed";
  return new Fault(
    "transport",
    `${title} ${cause} (run \`${name}\` to see why; a sandbox may keep it from the network)`,
  );
}

export function prepareHost(name: HostName, settings: Settings | undefined, env: Environment): Prepare {
  const host = HOST_JUDGES[name];
  const resolved = resolveSettings(settings);
  return async (request) => {
    const prompt = promptOf(request, resolved, env);
    if ("declined" in prompt) return prompt;
    const timeoutMs = Number(variableOf(env, "RSA_JUDGE_TIMEOUT_MS") ?? DEFAULT_TIMEOUT_MS);
    if (!(timeoutMs > 0)) return { declined: "RSA_JUDGE_TIMEOUT_MS is no number of milliseconds (set it again)" };

    const call: AdapterCall = async (signal) => {
      const started = performance.now();
      const dir = await mkdtemp(join(tmpdir(), "rsa-judge-"));
      try {
        const said = await host.ask(prompt, { dir, env: ownEnvironment(env), signal });
        if ("failure" in said) throw faultOf(name, host, said.failure);
        return replyOf(said, prompt, request.judgment, resolved, {
          latencyMs: Math.round(performance.now() - started),
        });
      } catch (error) {
        if (error instanceof Fault) throw error;
        const { code, syscall, name: kind } = error as NodeJS.ErrnoException;
        if (code === "ENOENT" && syscall?.startsWith("spawn"))
          return {
            declined: `\`${name}\` is not on the PATH (install ${host.title}, or name another judge in rsa.config.json)`,
          };
        // The error's own message names folders of this machine.
        throw new Fault("transport", `${host.title} could not be run, or its settings not read (${code ?? kind})`);
      } finally {
        await rm(dir, { recursive: true, force: true, maxRetries: 3 });
      }
    };
    return Object.assign(call, { leastTimeoutMs: timeoutMs });
  };
}
