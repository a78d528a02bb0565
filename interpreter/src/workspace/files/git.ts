import { execFile } from "node:child_process";
import { RsaError } from "@rsa/schemas";
import { inheritedEnv } from "../environment.ts";

/** A path as git prints it, one character for each byte, since a file's name need not be UTF-8. */
export type RawPath = string;

/** A file's mode and its blob id, as git prints them: `100644 e69de2…`. */
export type Digest = string;

export const toRaw = (text: string): RawPath => Buffer.from(text).toString("latin1");
export const toText = (raw: RawPath): string => (/[\x80-\xff]/.test(raw) ? Buffer.from(raw, "latin1").toString() : raw);

/** Runs git. Its input and output have one character for each byte. */
export interface Git {
  /** Returns the records of the output. They end in NUL, as those of `input` will. */
  (args: string[], input?: string[]): Promise<string[]>;
  /** The same, for records that end in a line break. */
  lines(args: string[], input?: string[]): Promise<string[]>;
  raw(args: string[], input?: string): Promise<string>;
}

/** Git takes this name on every system, and refuses the one that Node has for it on Windows. */
export const NO_FILE = "/dev/null";

/** The other `GIT_` variables change how git reads paths, or what it prints. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_|EXEC_PATH|CEILING_|DISCOVERY_)/i;
/** Git passes over a file that it may not look at, and succeeds. */
const UNREADABLE = /^(?!warning: ).*: Permission denied$/m;
/** These commands exit with 1, and print nothing, to say no. */
const QUERY = /^(config|grep|check-ignore|merge-base|(rev-parse|symbolic-ref) --quiet) /;
/** They overrule each setting that would have git overlook a file, refuse one, run a hook or fetch. */
const SETTINGS = [
  "core.fsmonitor=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
  "core.safecrlf=false",
  "core.protectNTFS=false",
  "core.protectHFS=false",
  "core.splitIndex=false",
  `core.hooksPath=${NO_FILE}`,
  "core.longpaths=true",
  "log.showSignature=false",
  "protocol.allow=never",
];
const VARIABLES = { LC_ALL: "C", GIT_NO_REPLACE_OBJECTS: "1", GIT_NO_LAZY_FETCH: "1" };

export function gitIn(cwd: string, variables: NodeJS.ProcessEnv = {}, settings: string[] = []): Git {
  const inherited = Object.entries(inheritedEnv()).filter(([name]) => INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), ...VARIABLES, ...variables };
  const options = { cwd, env, encoding: "latin1", maxBuffer: Number.POSITIVE_INFINITY, windowsHide: true } as const;
  const flags = [...SETTINGS, ...settings].flatMap((setting) => ["-c", setting]);
  const raw = (args: string[], input = ""): Promise<string> =>
    new Promise((resolve, reject) => {
      const { stdin } = execFile("git", [...flags, ...args], options, (error, stdout, stderr) => {
        const saysNo = error?.code === 1 && stderr === "" && QUERY.test(args.join(" "));
        const failed = error ? !saysNo : UNREADABLE.test(stderr);
        if (!failed) return resolve(stdout);
        reject(
          new RsaError("scan-failed", `git ${args[0]} failed in ${cwd}: ${toText(stderr).trim() || error?.message}`),
        );
      });
      // If git ends before it has read all, its exit code tells why.
      stdin?.on("error", () => {}).end(input, "latin1");
    });
  const endingIn =
    (end: string) =>
    async (args: string[], input: string[] = []): Promise<string[]> => {
      const output = await raw(args, input.map((record) => record + end).join(""));
      return output === "" ? [] : output.slice(0, -1).split(end);
    };
  return Object.assign(endingIn("\0"), { lines: endingIn("\n"), raw });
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

/** Returns the records of `ls-tree` or `ls-files --stage` by path. */
export function digestsIn(records: string[]): Map<RawPath, Digest> {
  const entries = records.map((record) => /^(\d+) (?:[a-z]+ )?(\w+)[^\t]*\t(.*)$/s.exec(record) ?? []);
  return new Map(entries.map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

export const idOf = (digest: Digest): string => digest.slice("100644 ".length);

/** Whether an entry is a submodule's commit, and no file. */
export const isGitlink = (digest: Digest): boolean => digest.startsWith("160000");
