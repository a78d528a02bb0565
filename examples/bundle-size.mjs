// Prints the bytes that a generated machine and its judge add to a browser bundle. It needs a built checkout.
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "vite";

const root = fileURLToPath(new URL("release-note", import.meta.url));
const entry = `${root}/measured.js`;
const MACHINE = 'import { machine } from "./skills/release-note/skill.machine.ts";';

/** Of what a page loads at once, and of what it loads when that is first needed. */
async function sizesOf(code) {
  const page = `import { createActor } from "xstate"; ${code} createActor(app).start();`;
  const { output } = await build({
    root,
    configFile: false,
    logLevel: "silent",
    plugins: [
      { name: "entry", resolveId: (id) => (id === entry ? id : null), load: (id) => (id === entry ? page : null) },
    ],
    build: { write: false, modulePreload: false, rolldownOptions: { input: entry } },
  });
  return [false, true].map((isLazy) => {
    const text = output.flatMap((chunk) => (chunk.isDynamicEntry === isLazy ? chunk.code : [])).join("");
    return { minified: Buffer.byteLength(text), gzipped: gzipSync(text).length };
  });
}

const [xstate] = await sizesOf('import { createMachine } from "xstate"; const app = createMachine({});');
const [alone] = await sizesOf(`${MACHINE} const app = machine;`);
const [judged, lazy] = await sizesOf(`${MACHINE} import { judgeActor } from "rsa-statecharts/adapters";
  const app = machine.provide({ actors: { judge: judgeActor() } });`);
const [explained] = await sizesOf(`${MACHINE} import { skill } from "./skills/release-note/skill.machine.ts";
  import { whyRefused } from "rsa-statecharts/refusals";
  const app = machine; globalThis.why = (...given) => whyRefused(skill, ...given);`);
const added = ({ minified, gzipped }) => ({ minified: minified - xstate.minified, gzipped: gzipped - xstate.gzipped });

console.table({
  "xstate, running an empty machine": xstate,
  "+ the machine": added(alone),
  "+ the machine and judgeActor()": added(judged),
  "+ the machine and whyRefused": added(explained),
  "loaded later, for an adapter of your own": lazy,
});
