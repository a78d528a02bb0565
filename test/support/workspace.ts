import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createInterpreter } from "@rsa/interpreter";
import { onTestFinished } from "vitest";

export const RSA = fileURLToPath(new URL("../../dist/bin/rsa.js", import.meta.url));

/** A scratch workspace, with a space in its path, whose skill `skills/demo` has these states and starts in A. */
export function workspaceWith(states: string, top = "", files: Record<string, string> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rsa test ")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  mkdirSync(join(dir, ".git"));
  const env: Record<string, string | undefined> = { PATH: process.env.PATH, HOME: dir };

  function write(file: string, text: string | Uint8Array) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  }
  function launch(command: string, args: string[]) {
    const child = spawn(command, args, { cwd: dir, env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const)
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    const ended = once(child, "close").then(([code]) => ({ code, ...output, json: () => JSON.parse(output.stdout) }));
    return { child, output, ended };
  }
  function interpreter(options = {}) {
    const opened = createInterpreter({ workspace: dir, ...options });
    onTestFinished(() => opened.close());
    return opened;
  }

  write("skills/demo/skill.yaml", `name: demo\ninitial_state: A\n${top}\nstates:${states}\n`);
  for (const [file, text] of Object.entries(files)) write(`skills/demo/${file}`, text);
  return {
    dir,
    env,
    write,
    launch,
    interpreter,
    read: (file: string) => readFileSync(join(dir, file), "utf8"),
    has: (file: string) => existsSync(join(dir, file)),
    /** Starts `rsa VERB demo …`, and leaves it running. */
    spawnRsa: (verb: string, ...args: string[]) => launch(process.execPath, [RSA, verb, "demo", ...args]),
    rsa: (verb: string, ...args: string[]) => launch(process.execPath, [RSA, verb, "demo", ...args]).ended,
    start: (options = {}) => interpreter().start("demo", options),
  };
}

export async function payloadsOf(run, type: string) {
  return (await run.events({ types: [type] })).map(({ payload }) => payload);
}

export function isAlive(pid: number) {
  // A process that has died but is not yet reaped still answers a signal.
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

/** Makes a scratch workspace a real repository with these files committed, and gives a way to run git in it. */
export function repository({ dir, write }: ReturnType<typeof workspaceWith>, files: Record<string, string>) {
  const identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"];
  const env = { PATH: process.env.PATH, HOME: dir };
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: dir, env, stdio: "pipe" }).toString();
  for (const [file, text] of Object.entries(files)) write(file, text);
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "start");
  return git;
}
