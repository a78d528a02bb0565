import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";

const RAW = "?raw";

export const rawImports: Rolldown.Plugin = {
  name: "raw-imports",
  resolveId: { filter: { id: /\?raw$/ }, handler: (id, importer) => importer && resolve(dirname(importer), id) },
  load: {
    filter: { id: /\?raw$/ },
    handler(id) {
      const text = readFileSync(id.slice(0, -RAW.length), "utf8").replaceAll("\r\n", "\n");
      return { code: `export default ${JSON.stringify(text)}`, moduleType: "js" };
    },
  },
};

/** The descriptions in the schema of the settings are for editors, and would reach every browser bundle. */
const bareSettings: Rolldown.Plugin = {
  name: "bare-settings",
  transform: {
    filter: { id: /settings\.schema\.json$/ },
    handler: (json) => JSON.stringify(JSON.parse(json), (key, value) => (key === "description" ? undefined : value)),
  },
};

function noticeOf(folder: string): string {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
  const credit = `By ${author?.name ?? author}. Its package holds no licence file.`;
  return `${name} ${version} (${license})\n\n${texts.join("\n\n") || credit}\n`;
}

/** Ships the licence of each package whose code is bundled. */
const licenceNotices: Rolldown.Plugin = {
  name: "licence-notices",
  generateBundle(_options, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
    const folders = modules.flatMap((id) => /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []);
    const source = [...new Set(folders)]
      .sort()
      .map(noticeOf)
      .join(`\n${"-".repeat(80)}\n\n`);
    if (source) this.emitFile({ type: "asset", fileName: "THIRD-PARTY-LICENSES.txt", source });
  },
};

/** The bundler's helpers import `node:module` for nothing, and the entries for browsers share them. */
const noIdleImport: Rolldown.Plugin = {
  name: "no-idle-import",
  generateBundle(_options, bundle) {
    for (const file of Object.values(bundle))
      if (file.type === "chunk") file.code = file.code.replace(/^import "node:module";\n/m, "");
  },
};

const shared: UserConfig = {
  platform: "node",
  target: "node20.19",
  fixedExtension: false,
  plugins: [rawImports, bareSettings, licenceNotices],
  // The library bundles only our own workspaces. Importing a package that is not among `dependencies` fails the build.
  deps: { onlyBundle: [] },
  logLevel: "warn",
};

/** The builds of these packages that suit a bundle better than their main files. */
const BUNDLED_BUILDS = {
  // The main file of each asks Node for what a bundle has no use for.
  handlebars$: resolve("node_modules/handlebars/dist/cjs/handlebars.js"),
  "jsonc-parser": resolve("node_modules/jsonc-parser/lib/esm/main.js"),
  // Only the ES modules of these can be tree-shaken.
  cockatiel: resolve("node_modules/cockatiel/dist/esm/index.js"),
  yaml: resolve("node_modules/yaml/browser/index.js"),
};

/** Commands carry their libraries with them, which halves their start-up time. Native and rarely used ones stay out. */
const UNBUNDLED = /^(better-sqlite3|pg|ai$|@ai-sdk\/|@mermaid-js\/|@typesafe-ai\/sdk|fast-check|fast-xml-parser)/;

/**
 * Left alone, the bundler makes some 70 chunks for `rsa emit`, and each takes time to load. A group holds these modules
 * and all that they import, except what an earlier group has.
 */
const CHUNKS = [
  { name: "hook", test: /front-ends.hooks.main\.ts$/ },
  { name: "runs", test: /(front-ends.hooks.enforce|ledger.sqlite|template-paths)\.ts$/ },
  { name: "commander", test: /node_modules.commander/ },
  { name: "cli", test: /front-ends.cli.main\.ts$/ },
];

/** Handlebars works without its optional package for source maps, which would be a quarter of what a template loads. */
const noSourceMaps: Rolldown.Plugin = {
  name: "no-source-maps",
  load: { filter: { id: /node_modules.source-map.source-map\.js$/ }, handler: () => "module.exports = {};" },
};

const COMMANDS = {
  rsa: "interpreter/src/front-ends/cli/entry.ts",
  "rsa-compile": "compiler/src/cli/main.ts",
};

/** Commands are CommonJS, which starts sooner and can be given a code cache, and dist/bin holds their launchers. */
const launchers: Rolldown.Plugin = {
  name: "launchers",
  transform: {
    filter: { id: /\.ts$/ },
    // Cached code has no `import` of its own, so the launcher gives it one.
    handler: (code) =>
      code.replace(/await import\("([^"]+)"\)/g, (call, id) =>
        UNBUNDLED.test(id) ? `await importPackage("${id}")` : call,
      ),
  },
  // V8 holds a chunk in two bytes a character if it has one character beyond ASCII, which slows every start.
  generateBundle(_options, bundle) {
    const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
    for (const file of Object.values(bundle))
      if (file.type === "chunk") file.code = file.code.replace(/[\u0080-\uffff]/g, escaped);
  },
  writeBundle() {
    mkdirSync("dist/bin", { recursive: true });
    writeFileSync("dist/bin/package.json", '{ "type": "commonjs" }\n');
    for (const name of Object.keys(COMMANDS)) {
      copyFileSync("compiler/src/cli/launcher.cjs", `dist/bin/${name}.js`);
      chmodSync(`dist/bin/${name}.js`, 0o755);
    }
  },
};

/** The CommonJS entry has the same types as the ES one, in a file that tells TypeScript its format. */
const commonJsTypes: Rolldown.Plugin = {
  name: "commonjs-types",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: "testing.d.cts", source: 'export * from "../lib/testing.js";\n' });
  },
};

export default defineConfig([
  {
    ...shared,
    entry: COMMANDS,
    outDir: "dist/commands",
    format: "cjs",
    // Shorter chunks load sooner. Functions keep their names, for stack traces.
    minify: { mangle: { keepNames: true }, compress: false },
    outputOptions: { comments: { jsdoc: false }, codeSplitting: { groups: CHUNKS } },
    checks: { legacyCjs: false },
    plugins: [shared.plugins, noSourceMaps, launchers],
    alias: BUNDLED_BUILDS,
    dts: false,
    deps: { neverBundle: UNBUNDLED, alwaysBundle: (id) => !UNBUNDLED.test(id), onlyBundle: false },
  },
  {
    ...shared,
    entry: {
      compiler: "compiler/src/index.ts",
      testing: "compiler/src/testing/index.ts",
      refusals: "compiler/src/refusals/index.ts",
      vite: "compiler/src/vite/index.ts",
      adapters: "adapters/src/index.ts",
      "adapters.browser": "adapters/src/browser.ts",
      interpreter: "interpreter/src/index.ts",
    },
    outDir: "dist/lib",

    plugins: [shared.plugins, noIdleImport],
    dts: { eager: true },
  },
  {
    // Jest loads only CommonJS.
    ...shared,
    entry: { testing: "compiler/src/testing/index.ts" },
    outDir: "dist/commonjs",
    format: "cjs",
    checks: { legacyCjs: false },
    plugins: [shared.plugins, commonJsTypes],
    dts: false,
  },
  {
    ...shared,
    entry: { page: "interpreter/src/front-ends/simulator/page/main.tsx" },
    tsconfig: "interpreter/src/front-ends/simulator/page/tsconfig.json",
    outDir: "dist/page",
    platform: "browser",
    target: "es2023",
    dts: false,
    minify: true,
    deps: { onlyBundle: ["preact"] },
  },
]);
