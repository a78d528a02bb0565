import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { builtinModules } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { connect } from "../support/mcp.ts";
import { CHECKOUT, Folder, pack, packedApp, TSC } from "../support/packed.ts";

const HOME = "node_modules/rsa-statecharts";
const INSTALL = { timeout: 900_000 };
const SQLITE_BINARY = "build/Release/better_sqlite3.node";

/** One name of each entry point. */
const ENTRIES = {
  compiler: "compileSkill",
  interpreter: "createInterpreter",
  adapters: "judgeActor",
  testing: "assertSound",
  refusals: "whyRefused",
  vite: "skills",
};
const importsOf = (entries: string[]) =>
  entries.map((entry) => `import { ${ENTRIES[entry]} } from "rsa-statecharts/${entry}";\n`).join("");

const USE = `${importsOf(Object.keys(ENTRIES))}
import schema from "rsa-statecharts/schemas/skill.schema.json" with { type: "json" };
const dir = "skills/ship-change";
assertSound(dir);
const run = await createInterpreter().open("ship-change");
console.log(JSON.stringify([
  compileSkill(dir).diagnostics, (await run.view()).state, typeof judgeActor().start, skills().name, schema.type,
]));`;

const TRUSTING = { NODE_EXTRA_CA_CERTS: process.env.RSA_REGISTRY_CA_CERTS };

const IN_JEST = `const { assertSound, assertWalks } = require("rsa-statecharts/testing");
test("sound", () => {
  expect(assertSound("skills/ship-change").witnessed).toBeGreaterThan(0);
  expect(() => assertWalks("skills/ship-change", () => false)).toThrow("The property fails");
});`;

/** Drives a generated module and a skill's folder. */
const SERVER = `import { createInterpreter } from "rsa-statecharts/interpreter";
import { skill } from "./out put/ship-change/skill.machine.ts";
async function main() {
  for (const one of [skill, "ship-change"]) {
    const run = await createInterpreter().start(one, { input: { goal: "Add" } });
    console.log((await run.emit({ type: "PLAN_READY", payload: { plan: ["Add it"] } })).transitioned);
  }
}
void main();`;

/** yaml is CommonJS, so an ES bundle that reads a skill's folder needs this. */
const DEFINE_REQUIRE = "const require = process.getBuiltinModule('module').createRequire(import.meta.url);";

async function expectCompiler(app: Folder) {
  // The skill has file gates.
  await app.output("git", ["init", "-q"]);
  app.write(".gitignore", "node_modules\n");
  app.copy(app.path(HOME, "skills/ship-change"), "skills/ship-change");
  await app.output(app.bin("rsa-compile"), ["skills", "--strict", "--svg", "--out", "out put"]);
  expect(app.read("out put/ship-change/skill.machine.ts")).toContain("export const machine");
  expect(app.read("out put/ship-change/STATECHART.svg")).toContain("<svg");
}

async function expectRunsAndImports(app: Folder) {
  const rsa = (verb, ...args) => app.output(app.bin("rsa"), [verb, "ship-change", "--json", ...args]).then(JSON.parse);
  await rsa("invoke", "--payload", '{"goal":"Add"}');
  const { view } = await rsa("emit", "PLAN_READY", "--payload", '{"plan":["Add it"]}');
  app.write("use.mjs", USE);
  const used = JSON.parse(await app.output(process.execPath, ["use.mjs"]));
  expect(used).toEqual([[], view.state, "function", "rsa-statecharts", "object"]);
}

describe("the tarball", () => {
  const textsOf = async (pattern: RegExp) => {
    const app = await packedApp();
    const files = (await pack()).files.filter((file) => pattern.test(file));
    expect(files).not.toEqual([]);
    return files.map((file) => ({ file, text: app.read(`${HOME}/${file}`) }));
  };

  test("holds the build, the schemas, the skills and the manual, and no more", async () => {
    const { files } = await pack();
    const wanted = [
      /^(package\.json|README\.md|CHANGELOG\.md|LICENSE)$/,
      /^dist\/\w+\/([\w.-]+\.(c?js|d\.c?ts|css)|THIRD-PARTY-LICENSES\.txt)$/,
      /^dist\/bin\/package\.json$/,
      /^schemas\/[\w-]+\.schema\.json$/,
      /^skills\/.*\.(md|yaml|json|hbs|machine\.ts|[cm]js)$/,
      /^docs\/.*\.(md|svg|png)$/,
    ];
    expect(files.filter((file) => !wanted.some((pattern) => pattern.test(file)))).toEqual([]);
    expect(files).toEqual(expect.arrayContaining(["LICENSE", "docs/apps.md", "skills/ship-change/SKILL.md"]));
  });

  function importsIn(file, text) {
    const names = [];
    const visit = (node) => {
      const isLoad =
        ts.isCallExpression(node) &&
        (node.expression.kind === ts.SyntaxKind.ImportKeyword || node.expression.text === "require");
      const named = isLoad
        ? node.arguments[0]
        : ts.isImportTypeNode(node)
          ? node.argument.literal
          : node.moduleSpecifier;
      if (named && ts.isStringLiteralLike(named)) names.push(named.text);
      ts.forEachChild(node, visit);
    };
    visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
    return names;
  }

  test("imports only Node, itself and what it declares, even lazily", async () => {
    const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
    const known = [...builtinModules, ...Object.keys({ ...dependencies, ...peerDependencies })];
    const { files } = await pack();
    for (const { file, text } of await textsOf(/^dist\/.*\.c?[jt]s$/)) {
      const missing = importsIn(file, text).filter((name) =>
        name.startsWith(".")
          ? !files.includes(join(file, "..", file.endsWith(".ts") ? name.replace(/js$/, "d.ts") : name))
          : !name.startsWith("node:") && !known.includes(/^(@[^/]+\/)?[^/]+/.exec(name)[0]),
      );
      expect(missing, file).toEqual([]);
    }
  });

  test("carries the licence of each library that the commands bundle", async () => {
    const [notices] = await textsOf(/^dist\/commands\/THIRD-PARTY/);
    const regions = (await textsOf(/^dist\/commands\/.*\.cjs$/)).flatMap(({ text }) => [
      ...text.matchAll(/^\/\/#region .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm),
    ]);
    const listed = [...notices.text.matchAll(/^(\S+) \d\S* \(.+\)$/gm)];
    const namesOf = (matches) => matches.map(([, name]) => name);
    expect(namesOf(listed)).toEqual(expect.arrayContaining(["yaml", ...new Set(namesOf(regions))]));
    expect(notices.text).not.toContain("holds no licence file");
  });

  test("bundles no package into the library, so that an audit sees each one", async () => {
    const bundling = (await textsOf(/^dist\/(lib|commonjs)\/.*\.c?js$/)).filter(({ text }) =>
      /#region .*node_modules/.test(text),
    );
    expect(bundling.map(({ file }) => file)).toEqual([]);
  });

  test("has no `any` in its types", async () => {
    const hasAny = (node) => node.kind === ts.SyntaxKind.AnyKeyword || ts.forEachChild(node, hasAny);
    const typed = await textsOf(/\.d\.ts$/);
    const loose = typed.filter(({ file, text }) => hasAny(ts.createSourceFile(file, text, ts.ScriptTarget.Latest)));
    expect(loose.map(({ file }) => file)).toEqual([]);
  });

  test.each([
    ["on a server", "--module nodenext --lib es2023 --types node", ["compiler", "interpreter", "adapters", "testing"]],
    ["under nodenext", "--module nodenext --types node", Object.keys(ENTRIES)],
    ["under a bundler", "--module preserve --moduleResolution bundler --types node", Object.keys(ENTRIES)],
    ["in a browser", "--module preserve --customConditions browser", ["adapters", "refusals"]],
  ])("has types that pass strict tsc %s, with no skipLibCheck", async (_, options, entries) => {
    const app = await packedApp(options.includes("--types node") ? ["@types/node", "vite"] : []);
    app.write("use.ts", importsOf(entries));
    const args = [TSC, "--strict", "--noEmit", "--skipDefaultLibCheck", ...options.split(" "), "use.ts"];
    expect(await app.run(process.execPath, args)).toMatchObject({ status: 0, stdout: "" });
  });

  test("runs both commands and every import, in a path with spaces", async () => {
    const app = await packedApp();
    await expectCompiler(app);
    await expectRunsAndImports(app);
    // No optional peer is installed here.
    const launcher = { command: app.bin("rsa"), args: ["mcp", "--workspace", app.dir] };
    const { call } = await connect({ dir: app.dir, env: { PATH: process.env.PATH } }, { launcher });
    expect(await call("list_jobs", { skill: "ship-change" })).toHaveLength(1);
  });
});

describe.runIf(process.env.RSA_TEST_INSTALLS === "1")("an installation", () => {
  const { version } = JSON.parse(readFileSync(join(CHECKOUT, "node_modules/better-sqlite3/package.json"), "utf8"));

  /** It takes the version of better-sqlite3 that the checkout has built, since compiling another takes minutes. */
  async function install(source: string, flags: string[], env = {}) {
    const app = new Folder();
    app.write("package.json", JSON.stringify({ type: "module", overrides: { "better-sqlite3": version } }));
    await app.output("npm", ["install", "--no-audit", "--no-fund", ...flags, source], { ...TRUSTING, ...env });
    return app;
  }

  test("of the tarball compiles skills without SQLite's binary, and runs them with it", INSTALL, async () => {
    const app = await install((await pack()).tarball, ["--ignore-scripts"]);
    const binary = `node_modules/better-sqlite3/${SQLITE_BINARY}`;
    expect(existsSync(app.path(binary))).toBe(false);
    await expectCompiler(app);
    const refused = await app.run(app.bin("rsa"), ["invoke", "ship-change"]);
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("npm rebuild better-sqlite3") });

    cpSync(join(CHECKOUT, binary), app.path(binary));
    await expectRunsAndImports(app);

    const { packages } = JSON.parse(app.read("node_modules/.package-lock.json"));
    expect(Object.keys(packages).length).toBeLessThanOrEqual(90);
    const size = await app.output("du", ["-sm", "--exclude=*.node", "--exclude=.cache", "node_modules"]);
    expect(Number.parseInt(size, 10)).toBeLessThanOrEqual(50);
  });

  test("with pnpm gets a driver for this Node, and works in Jest and in a bundled server", INSTALL, async () => {
    const app = new Folder();
    app.write("package.json", "{}");
    const pnpm = (...args) => app.output("npx", ["--yes", "pnpm@10", ...args], TRUSTING);
    await pnpm("add", "--ignore-scripts", (await pack()).tarball, "esbuild@0.27", "jest@29", "xstate@5");
    const driver = realpathSync(join(realpathSync(app.path(HOME)), "../better-sqlite3"));
    expect(JSON.parse(readFileSync(join(driver, "package.json"), "utf8")).version).toMatch(/^12\./);
    cpSync(join(CHECKOUT, "node_modules/better-sqlite3", SQLITE_BINARY), join(driver, SQLITE_BINARY));
    await expectCompiler(app);
    await expectRunsAndImports(app);

    app.write("sound.test.js", IN_JEST);
    await app.output(app.bin("jest"), ["--runInBand", "sound.test.js"]);

    app.write("server.ts", SERVER);
    for (const [format, file] of Object.entries({ esm: "server.mjs", cjs: "server.cjs" })) {
      const host = new Folder().copy(app.path("skills"), "skills");
      await host.output("git", ["init", "-q"]);
      const flags = ["--bundle", "--platform=node", `--format=${format}`, `--outfile=${host.path(file)}`];
      if (format === "esm") flags.push(`--banner:js=${DEFINE_REQUIRE}`);
      await app.output(app.bin("esbuild"), ["server.ts", ...flags]);
      const alone = await host.run(process.execPath, [file]);
      expect(alone.stderr).toContain("Run `npm install better-sqlite3@12` where the bundle runs");
      mkdirSync(host.path("node_modules"));
      symlinkSync(driver, host.path("node_modules/better-sqlite3"));
      // The folder of ship-change extends a skill of the package.
      symlinkSync(realpathSync(app.path(HOME)), host.path("node_modules/rsa-statecharts"));
      expect(await host.output(process.execPath, [file])).toBe("true\ntrue\n");
    }
  });

  test("has nothing that publint or attw finds fault with", INSTALL, async () => {
    const { tarball } = await pack();
    const check = (...args) => new Folder().output("npx", ["--yes", ...args], TRUSTING);
    await check("publint@0.3.25", "run", "--strict", tarball);
    // `./cli` is run, and exports nothing.
    await check("@arethetypeswrong/cli@0.18.5", tarball, "--profile=esm-only", "--exclude-entrypoints=cli");
  });

  test("of a git URL, global, builds the same files as the tarball holds, and they work", INSTALL, async () => {
    const repository = new Folder().copy(CHECKOUT);
    const git = (...args) => repository.output("git", ["-c", "user.name=test", "-c", "user.email=test", ...args]);
    await git("init");
    await git("add", ".");
    await git("commit", "--no-gpg-sign", "--message=Copy");

    // Building needs scripts, so better-sqlite3's own script is handed the binary that it would download.
    const prebuilds = new Folder();
    const archive = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
    await prebuilds.output("tar", [
      "-czf",
      archive,
      "-C",
      join(CHECKOUT, "node_modules/better-sqlite3"),
      SQLITE_BINARY,
    ]);
    const env = { npm_config_better_sqlite3_local_prebuilds: prebuilds.dir };

    const [prefix, app] = [new Folder(), new Folder()];
    const flags = /^npm install (--global.*) git\+/m
      .exec(readFileSync(join(CHECKOUT, "README.md"), "utf8"))[1]
      .split(" ");
    const source = `git+${pathToFileURL(repository.dir)}`;
    await app.output("npm", ["install", ...flags, "--prefix", prefix.dir, "--no-audit", source], {
      ...TRUSTING,
      ...env,
    });
    mkdirSync(app.path("node_modules"));
    symlinkSync(prefix.path("bin"), app.path("node_modules/.bin"));
    symlinkSync(prefix.path("lib", HOME), app.path(HOME));
    await expectCompiler(app);
    await expectRunsAndImports(app);
    // A fresh build has no stale chunk.
    const built = readdirSync(app.path(HOME, "dist"), { recursive: true }).map((file) => `dist/${file}`);
    expect((await pack()).files.filter((file) => file.startsWith("dist/") && !built.includes(file))).toEqual([]);
  });
});
