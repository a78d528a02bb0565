import { execFile } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const EXAMPLE = join(CHECKOUT, "examples/release-note");
export const TSC = join(CHECKOUT, "node_modules/typescript/bin/tsc");
export const VITE = join(CHECKOUT, "node_modules/vite/bin/vite.js");

/** A user's environment, without what npm and Vitest add, and without a key or a database of the person who tests. */
export const PLAIN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) =>
      !/^(TYPESAFE_|RSA_|REACTIVE_|VITEST|NODE_(ENV|PATH)$|npm_(?!config_)|npm_config_local_prefix)/.test(name),
  ),
);

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "rsa packed ")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A folder outside the checkout, with a space in its path. It is deleted after the test file. */
export class Folder {
  readonly dir = mkdtempSync(join(scratch, "app "));

  path(...parts: string[]): string {
    return join(this.dir, ...parts);
  }

  read(file: string): string {
    return readFileSync(this.path(file), "utf8");
  }

  write(file: string, text: string): void {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), text);
  }

  /** Copies a folder's content in, without what was installed, cached or stored there. */
  copy(from: string, to = "."): this {
    const filter = (path: string) => !["node_modules", ".git", ".turbo", ".rsa"].includes(basename(path));
    cpSync(from, this.path(to), { recursive: true, filter });
    return this;
  }

  run(command: string, args: string[], env = {}): Promise<{ status: unknown; stdout: string; stderr: string }> {
    const options = { cwd: this.dir, env: { ...PLAIN_ENV, NO_COLOR: "1", ...env }, maxBuffer: 2 ** 26 };
    return new Promise((resolve) => {
      execFile(command, args, options, (error, stdout, stderr) =>
        resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
    });
  }

  /** What a command prints. It throws, with all the output, unless the command succeeds. */
  async output(command: string, args: string[], env = {}): Promise<string> {
    const { status, stdout, stderr } = await this.run(command, args, env);
    if (status !== 0) throw new Error(`${command} ${args.join(" ")} ended with ${status}:\n${stdout}${stderr}`);
    return stdout;
  }

  bin(name: string): string {
    return this.path("node_modules/.bin", name);
  }
}

let packed: Promise<{ tarball: string; files: string[] }> | undefined;

/** Packs a copy of the built checkout, less its `prepare`: npm 10 runs that even with --ignore-scripts. */
export function pack() {
  packed ??= (async () => {
    const copy = new Folder().copy(CHECKOUT);
    copy.write("package.json", JSON.stringify({ ...JSON.parse(copy.read("package.json")), scripts: {} }));
    const [{ filename, files }] = JSON.parse(await copy.output("npm", ["pack", "--json", "--offline"]));
    return { tarball: copy.path(filename), files: files.map(({ path }) => path) };
  })();
  return packed;
}

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

/**
 * An app with the tarball unpacked in it. Only the package's declared dependencies and `others` are linked beside it,
 * so an undeclared import fails as it would for a user.
 */
export async function packedApp(others: string[] = []): Promise<Folder> {
  const app = new Folder();
  const home = "node_modules/rsa-statecharts";
  app.write("package.json", '{ "type": "module" }');
  mkdirSync(app.path(".git"));
  mkdirSync(app.path(home), { recursive: true });
  await app.output("tar", ["-xzf", (await pack()).tarball, "--strip-components=1", "-C", home]);
  const { dependencies, bin } = JSON.parse(app.read(`${home}/package.json`));
  for (const name of [...Object.keys(dependencies), ...others]) {
    link(join(CHECKOUT, "node_modules", name), app.path("node_modules", name));
  }
  for (const [name, file] of Object.entries<string>(bin)) link(app.path(home, file), app.bin(name));
  return app;
}
