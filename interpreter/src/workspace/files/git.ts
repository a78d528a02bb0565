import { execFile } from "node:child_process";
import { RsaError } from "@rsa/schemas";
import { inheritedEnv } from "../environment.ts";

/** A path as git prints it, one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

/** A file's mode and the blob id of its bytes on disk, as git prints them: `100644 e69de2…`. */
export type Digest = string;

export const toRaw = (text: string): RawPath => Buffer.from(text).toString("latin1");
export const toText = (raw: RawPath): string => (/[\x80-\xff]/.test(raw) ? Buffer.from(raw, "latin1").toString() : raw);

/** Runs git, and gives the records of its output, which end in NUL, as those of `input` will. */
export type Git = (args: string[], input?: string[]) => Promise<string[]>;

/** The other `GIT_` variables change how git reads paths, or what it prints. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_|EXEC_PATH|CEILING_|DISCOVERY_)/i;
/** Git passes over a file that it may not look at, and succeeds. */
const UNREADABLE = /^(?!warning: ).*: Permission denied$/m;
const QUERY = /^(config|check-ignore|rev-parse --quiet) /;
const SETTINGS = ["core.fsmonitor=false", "core.hooksPath=/dev/null", "core.splitIndex=false", "core.ignoreStat=false"];

export function gitIn(cwd: string, variables: NodeJS.ProcessEnv = {}): Git {
  const inherited = Object.entries(inheritedEnv()).filter(([name]) => INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), LC_ALL: "C", GIT_NO_REPLACE_OBJECTS: "1", ...variables };
  const options = { cwd, env, encoding: "latin1", maxBuffer: Number.POSITIVE_INFINITY } as const;
  return (args, input = []) =>
    new Promise((resolve, reject) => {
      const all = [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args];
      const { stdin } = execFile("git", all, options, (error, stdout, stderr) => {
        const saysNo = error?.code === 1 && stderr === "" && QUERY.test(args.join(" "));
        const failed = error ? !saysNo : UNREADABLE.test(stderr);
        if (!failed) return resolve(stdout === "" ? [] : stdout.slice(0, -1).split("\0"));
        reject(
          new RsaError("scan-failed", `git ${args[0]} failed in ${cwd}: ${toText(stderr).trim() || error?.message}`),
        );
      });
      // If git ends before it has read all, its exit code tells why.
      stdin?.on("error", () => {}).end(input.map((record) => `${record}\0`).join(""), "latin1");
    });
}

/** Like `Promise.all`, but no git is still at work on scratch files when it rejects. */
export async function allEnded<T extends readonly unknown[] | []>(work: T): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** What `git diff-*` prints in its raw form: each path's digest on the left side and on the right. */
export function sidesOf(records: string[]): Map<RawPath, (Digest | undefined)[]> {
  const sides = new Map<RawPath, (Digest | undefined)[]>();
  for (let at = 0; at < records.length; at += 2) {
    const fields = (records[at] as string).slice(1).split(" ");
    const digests = [0, 1].map((side) =>
      fields[side] === "000000" ? undefined : `${fields[side]} ${fields[side + 2]}`,
    );
    sides.set(records[at + 1] as RawPath, digests);
  }
  return sides;
}
