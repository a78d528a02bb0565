import { existsSync, readFileSync, rmSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EXAMPLE, type Folder, packedApp, TSC, VITE } from "../support/packed.ts";
import { startPostgres } from "../support/postgres.ts";
import { serve } from "../support/serve.ts";

const postgres = await startPostgres();
afterAll(() => postgres?.stop());

describe("the examples of docs/apps.md and docs/library.md", () => {
  // Each begins with its file's name, and says what it prints after an arrow.
  const page = ["apps", "library"]
    .map((name) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url)))
    .join("\n");
  const examples = [...page.matchAll(/^```[jt]sx?\r?\n(.*?)^```/gms)].map(([, code]) => ({
    code,
    name: /^\/\/ (\S+)\.ts/.exec(code)[1],
    file: /^\/\/ (\S+)/.exec(code)[1],
    prints: [...code.matchAll(/\/\/ → (.*)/g)].map(([, line]) => `${line}\n`).join(""),
  }));
  let app: Folder;

  beforeAll(async () => {
    const react = ["react", "react-dom", "@types/react", "@types/react-dom", "@xstate/react"];
    app = (await packedApp(["vite", "pg", "@types/node", ...react])).copy(`${EXAMPLE}/skills`, "skills");
    app.copy(`${EXAMPLE}/../order-approval/skills`, "skills");
    await app.output(app.bin("rsa-compile"), []);
    for (const { file, code } of examples) app.write(file, code);
    const options =
      "--strict --module nodenext --types node --jsx react-jsx --rewriteRelativeImportExtensions --outDir out";
    await app.output(process.execPath, [TSC, ...options.split(" "), ...examples.map(({ file }) => file)]);
    rmSync(app.path("skills"), { recursive: true });
  });

  test.for(examples)("$name compiles strictly, and prints what the page says", async (example, { skip }) => {
    skip(example.code.includes("DATABASE_URL") && !postgres);
    const printed = await app.output(process.execPath, [`out/${example.name}.js`], { DATABASE_URL: postgres?.url });
    expect(printed).toBe(example.prints);
  });
});

describe("the example app", () => {
  const example = async () => (await packedApp(["vite", "@types/node"])).copy(EXAMPLE);

  test("has current generated files, and passes strict tsc", async () => {
    const app = await example();
    expect(await app.run(app.bin("rsa-compile"), ["--check", "--strict"])).toMatchObject({ status: 0 });
    expect(await app.run(process.execPath, [TSC])).toMatchObject({ status: 0, stdout: "" });
  });

  test("serves durable runs without YAML, across a crash", async () => {
    const app = await example();
    await app.output(process.execPath, [VITE, "build", "--ssr", "src/server.ts"]);
    rmSync(app.path("skills"), { recursive: true });
    const start = () => serve(app, ["dist/server.js"], { env: { PORT: "0" } });
    let server = await start();
    async function call(path: string, body?: string, headers = {}) {
      const method = body === undefined ? "GET" : "POST";
      const response = await fetch(`${server.url}/notes/${path}`, { method, body, headers });
      return { status: response.status, ...(await response.json()) };
    }
    const text = "You can now export a report as CSV.";

    expect(await call("v2")).toMatchObject({ status: 404 });
    expect(await call("v2/submit", "Fixes.")).toMatchObject({ status: 409, state: "DRAFT" });
    expect(await call("v2/submit", text, { "Idempotency-Key": "k" })).toEqual({ status: 200, state: "REVIEW" });
    await server.kill();
    server = await start();
    expect(await call("v2/submit", text, { "Idempotency-Key": "k" })).toEqual({ status: 200, state: "REVIEW" });
    expect(await call("v2/approve", "")).toMatchObject({ status: 409, refused: expect.stringMatching("Name the") });
    expect(await call("v2/approve", "docs team")).toEqual({ status: 200, state: "PUBLISHED" });
    expect(await call("v2")).toEqual({ status: 200, state: "PUBLISHED", text, reviewer: "docs team" });
    expect(existsSync(app.path(".rsa/ledger.db"))).toBe(true);
  });
});
