import { randomUUID } from "node:crypto";
import { fileURLToPath } from "node:url";
import {
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type Implementation,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type McpServer,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { worktreeAround, worktreesOf } from "../../workspace/worktrees.ts";
import type { HookedCaller } from "../hooks/protocol.ts";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts/hosts.ts";
import type { Caller } from "../sessions/caller.ts";

export const HOOKED_CALLER: z.ZodType<HookedCaller | undefined> = z
  .object({ session: z.string(), agent: z.string().optional(), dir: z.string() })
  .optional();

const CODEX_META = z
  .object({
    sessionId: z.string().optional(),
    threadId: z.string().optional(),
    "x-codex-turn-metadata": z.object({ workspaces: z.record(z.string(), z.unknown()).optional() }).optional(),
  })
  .catch({});

const ROOTS = "roots";

/** The other end of a connection. Newer clients describe themselves with each request, older ones once. */
export class Client {
  readonly #server: McpServer;
  readonly #startedIn: string;
  readonly #host: HostName | undefined;
  /** Stands for the session on a host that names none, since each session starts its own server. */
  readonly #connection = randomUUID();

  constructor(server: McpServer, startedIn: string, host?: HostName) {
    this.#server = server;
    this.#startedIn = startedIn;
    this.#host = host;
  }

  capabilities({ mcpReq }: ServerContext): ClientCapabilities {
    const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined;
    return envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? this.#server.server.getClientCapabilities() ?? {};
  }

  host({ mcpReq }: ServerContext): HostName | undefined {
    const envelope = mcpReq.envelope as Record<string, Implementation | undefined> | undefined;
    const { name = "" } = envelope?.[CLIENT_INFO_META_KEY] ?? this.#server.server.getClientVersion() ?? {};
    return HOST_NAMES.find((host) => HOSTS[host].client.test(name)) ?? this.#host;
  }

  /** Roots follow an agent into a worktree. They cost a round trip, which only a repository with worktrees is worth. */
  askForRoots(context: ServerContext, workspace: string): InputRequiredResult | undefined {
    const isWorthIt = context.mcpReq.inputResponses === undefined && worktreesOf(workspace).length > 1;
    if (!isWorthIt || !this.capabilities(context).roots) return undefined;
    return inputRequired({ inputRequests: { [ROOTS]: inputRequired.listRoots() } });
  }

  callerOf(context: ServerContext, home: string, hooked: HookedCaller | undefined): Caller {
    const host = this.host(context);
    if (hooked) return { host, ...hooked, namesAgents: true, dirFrom: "hook" };
    const { sessionId, threadId, "x-codex-turn-metadata": turn } = CODEX_META.parse(context.mcpReq._meta);
    const answer = inputResponse(context.mcpReq.inputResponses, ROOTS);
    const roots = answer.kind === "roots" ? answer.roots.filter(({ uri }) => uri.startsWith("file:///")) : [];
    const [workspace, another] = Object.keys(turn?.workspaces ?? {});
    // A program may well serve a worktree from the main checkout. An agent that starts there works there.
    const isTelling = host !== undefined || worktreeAround(worktreesOf(home), this.#startedIn)?.gitDir !== undefined;
    const dir =
      (roots[0] ? fileURLToPath(roots[0].uri) : !another && workspace) || (isTelling ? this.#startedIn : home);
    // A host that another started has that one's variable too, so only its own counts.
    const session = host && (sessionId ?? (process.env[HOSTS[host].sessionVariable ?? ""] || this.#connection));
    const agent = threadId === sessionId ? undefined : threadId;
    return { host, session, agent, namesAgents: threadId !== undefined, dir, dirFrom: "server" };
  }
}
