import type { Actor } from "@rsa/schemas";
import { gitIn, toText } from "../../workspace/files/git.ts";
import { bindingsOf } from "../../workspace/session-bindings.ts";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts/hosts.ts";

/** Who makes a call and from where, as far as their host tells. */
export interface Caller {
  host?: HostName;
  session?: string;
  /** Set for a subagent. */
  agent?: string;
  /** Whether a subagent would have had `agent` set. */
  namesAgents?: boolean;
  /** Where the host says that they are. */
  dir: string;
  /** How closely `dir` follows them: a command's is where it ran, a hook's moves with the agent, a server's may be stale. */
  dirFrom: "command" | "hook" | "server";
  /** The folder that they say they work in, which settles any doubt. */
  tree?: string;
  /** They named the workspace, so where they happen to stand moves nothing. */
  isPinned?: boolean;
  cancelled?: AbortSignal;
}

/** A host that another started has the variables of both. The session that has a run is the one that is meant. */
export function shellCaller(): Caller {
  const { env } = process;
  const dir = process.cwd();
  const found = HOST_NAMES.toReversed().flatMap((host) => {
    const session = env[HOSTS[host].sessionVariable ?? ""];
    return session ? { host, session } : [];
  });
  const known = (found.length > 1 && found.find(({ session }) => bindingsOf(session, [dir]).length > 0)) || found[0];
  const thread = known?.host === "codex" ? env.CODEX_THREAD_ID : undefined;
  const agent = thread === known?.session ? undefined : thread;
  return { ...known, agent, namesAgents: thread !== undefined, dir, dirFrom: "command" };
}

/** Returns the caller as events record them. Their folder is left out, since events are copied to other machines. */
export function actorOf({ host, session, agent, namesAgents }: Caller): Actor | undefined {
  if (session === undefined) return undefined;
  const named = agent ?? (namesAgents ? "main" : undefined);
  return { ...(host && { host }), session, ...(named !== undefined && { agent: named }) };
}

/** Returns the person who answers, by the name that git has for them in this folder. */
export async function personIn(dir: string): Promise<Actor> {
  const [name = ""] = await gitIn(dir)(["config", "--null", "user.name"]).catch(() => []);
  return { person: toText(name) || "unnamed" };
}
