// node build.mjs NAME FOLDER: makes a script of this folder into a command that starts as ours do, with a code cache.
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "tsdown";
import { runnerImport } from "vite";
import { ROOT } from "../measure.mjs";

const [name, folder] = process.argv.slice(2);
const [commands] = (await runnerImport(join(ROOT, "tsdown.config.ts"))).module.default;
await build({
  ...commands,
  config: false,
  entry: { [name]: join(import.meta.dirname, `${name}.mjs`) },
  outDir: join(folder, "dist/commands"),
  outputOptions: {},
  plugins: commands.plugins.filter((plugin) => plugin.name !== "launchers"),
});
mkdirSync(join(folder, "dist/bin"));
writeFileSync(join(folder, "dist/bin/package.json"), '{ "type": "commonjs" }');
copyFileSync(join(ROOT, "compiler/src/cli/launcher.cjs"), join(folder, `dist/bin/${name}.js`));
