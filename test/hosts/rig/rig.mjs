// Drives a real coding agent, headless and offline, with a scripted model. See ../README.md.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import claude from "./claude.mjs";
import codex from "./codex.mjs";
import copilot from "./copilot.mjs";
import gemini from "./gemini.mjs";
import { startModel } from "./model.mjs";
import opencode from "./opencode.mjs";

export const HOSTS_DIR =
  process.env.RSA_HOSTS_DIR || fileURLToPath(new URL("../../../node_modules/.cache/rsa-hosts", import.meta.url));

const hosts = { claude, codex, gemini, copilot, opencode };
const binOf = (host, hostsDir) => resolve(hostsDir, "node_modules/.bin", host);

export const installedHosts = (hostsDir = HOSTS_DIR) =>
  Object.keys(hosts).filter((host) => existsSync(binOf(host, hostsDir)));

let scratch;

/** A new folder that holds `files`, and lasts until this process ends. */
export function tempDir(files = {}) {
  if (!scratch) {
    scratch = realpathSync(mkdtempSync(join(tmpdir(), "rsa-hosts-")));
    process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
    // A signal would skip the exit handlers, and leave a host retrying against no model.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  }
  return writeFiles(mkdtempSync(join(scratch, "d")), files);
}

/** Writes `{path: text or JSON}` under `dir`. */
export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
  return dir;
}

/** A new git repository, with `files` committed. */
export function tempProject(files) {
  const cwd = tempDir(files);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) => execFileSync("git", args, { cwd, env, stdio: "pipe" });
  git("init");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.invalid");
  git("add", "--all");
  git("commit", "--allow-empty", "--message", "Start");
  return cwd;
}

export async function runHost(options) {
  const { host: name, script, hostsDir = HOSTS_DIR, resume, timeout = 90_000 } = options;
  if (!installedHosts(hostsDir).includes(name)) throw new Error(`No host "${name}" in ${hostsDir}; see install.mjs.`);
  const host = hosts[name];
  const project = realpathSync(options.project);
  const cwd = resolve(project, options.cwd ?? ".");
  const home = options.home ?? resume?.home ?? tempDir();
  if (dirname(home) !== scratch) throw new Error("`home` must come from tempDir, since the rig writes settings there.");
  const model = await startModel(host, script, cwd, options.aside);
  try {
    const launch = host.launch({
      prompt: "Do the task.",
      args: [],
      ...options,
      project,
      cwd,
      home,
      url: model.url,
      session: resume?.sessionId,
    });
    // A skill's `npm test` would look for a newer npm. A file, since Codex hands its servers few variables.
    writeFiles(home, { ".npmrc": "update-notifier=false\noffline=true\n" });
    for (const [path, settings] of Object.entries(launch.files)) configure(home, path, settings);
    const env = { ...options.env, ...isolation(home, model.url), ...launch.env };
    const bin = binOf(name, hostsDir);
    // A host that is asked to judge must be the rig's, and never the developer's own.
    env.PATH = [dirname(bin), options.path ?? [], env.PATH].flat().join(delimiter);
    for (const args of options.plugin ? host.addPlugin(options.plugin) : []) {
      const { code, output } = await run(bin, args, { cwd, env }, timeout);
      if (code !== 0) throw new Error(`${name} ${args.join(" ")} failed: ${output}`);
    }
    if (options.trustHooks) await host.trustHooks?.(bin, { cwd, env });
    const { code, output } = await run(bin, launch.args, { cwd, env }, timeout);
    const { errors, ...seen } = model.seen;
    if (errors.length) throw errors[0];
    // The last, since Claude Code starts `--continue` under an id that it then drops.
    const sessionId = [...output.matchAll(host.sessionId)].at(-1)?.[1];
    return { code, output, ...seen, home, sessionId };
  } finally {
    model.close();
  }
}

// Adds to what a test, or an earlier run, has put in the home.
function configure(home, path, settings) {
  const old = existsSync(join(home, path)) ? readFileSync(join(home, path), "utf8") : "";
  if (typeof settings === "function") return writeFiles(home, { [path]: settings(old) });
  // Copilot heads its JSON with comments.
  return writeFiles(home, { [path]: { ...JSON.parse(old.replace(/^\/\/.*/gm, "") || "{}"), ...settings } });
}

// Built from nothing, so that no key or setting of the developer's reaches a host.
function isolation(home, url) {
  const env = {
    HOME: home,
    TMPDIR: tempDir(),
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    DO_NOT_TRACK: "1",
  };
  const proxies = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: "127.0.0.1" };
  for (const [key, value] of Object.entries(proxies)) env[key] = env[key.toLowerCase()] = value;
  return env;
}

async function run(bin, args, options, timeout) {
  // In a process group of its own, so that its servers and hooks can be ended with it.
  const child = spawn(bin, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const end = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {}
  };
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (data) => (output += data));
  const timer = setTimeout(end, timeout);
  child.on("exit", end);
  process.prependListener("exit", end);
  try {
    const [code] = await once(child, "close");
    return { code, output };
  } finally {
    clearTimeout(timer);
    process.off("exit", end);
  }
}
