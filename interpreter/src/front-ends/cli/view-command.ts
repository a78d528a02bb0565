import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import { createInterpreter } from "../../api/interpreter.ts";
import { printText } from "../wording/stdout.ts";
import { addRunCommand, type CommonOptions, wholeNumber, workspaceOf } from "./command.ts";

const HIGHEST_PORT = 65_535;

function portNumber(text: string): number {
  const port = wholeNumber(text);
  if (port > HIGHEST_PORT) throw new InvalidArgumentError(`It must be at most ${HIGHEST_PORT}.`);
  return port;
}

export function addViewCommand(program: Command): void {
  addRunCommand(
    program,
    "view [skill]",
    "Serve a page that shows what waits for a person, watches runs and simulates skills",
  )
    .option("--port <n>", "the port on 127.0.0.1 (default: a free one)", portNumber)
    .action(async (skill: string | undefined, options: CommonOptions & { port?: number }) => {
      const { workspace } = createInterpreter({ workspace: workspaceOf(options) });
      const { startSimulator } = await import("../simulator/server.ts");
      const { url, close } = await startSimulator({ workspace, skill, job: options.job, port: options.port });
      const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
      printText(`${options.json ? JSON.stringify({ url }) : url}\n`);
      if (!options.json) process.stderr.write("Open it in a browser. Ctrl+C stops the simulator.\n");
      await stopped;
      await close();
    });
}
