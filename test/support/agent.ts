import { rmSync } from "node:fs";
import { join } from "node:path";
import { repository, workspaceWith } from "./workspace.ts";

export const commands = (lists) => ({ "rsa.config.json": JSON.stringify({ commands: lists }) });

/** A repository with these files committed, and an agent that drives one bundled skill there. */
export function project(skill, files, options = {}) {
  const w = workspaceWith("");
  const git = repository(w, files);
  const agent = {
    ...w,
    git,
    run: undefined,
    reply: undefined,
    remove: (file) => rmSync(join(w.dir, file)),
    async start(input = {}) {
      agent.run = await w.interpreter(options).start(join(import.meta.dirname, "../../skills", skill), { input });
    },
    /** Gives the state that the run is then in, or "refused". */
    async send(type, payload = {}) {
      agent.reply = await agent.run.emit({ type, payload });
      return agent.reply.refusal_reason === undefined ? agent.reply.view.state : "refused";
    },
    asPerson: async (choice) => (await agent.run.respond({ choice }, { fromPerson: true })).view.state,
  };
  return agent;
}
