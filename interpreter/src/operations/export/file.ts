// The file that `rsa export` writes. It is one JSON value, laid out so that it can be read a line at a time.
import { createReadStream, createWriteStream, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { isJsonObject, type JsonObject, messageOf, RsaError } from "@rsa/schemas";
import type { StoredDefinition } from "../../history/definition.ts";
import type { RunEvent } from "../../history/events.ts";

export const FORMAT = "rsa-run";

/** All but the events. This is a stored format. */
export interface ExportedRun {
  format: typeof FORMAT;
  version: 1;
  skill: string;
  run_id: string;
  seq: number;
  checkpoint: JsonObject;
  definition: StoredDefinition;
  /** Those that a migrated run had before, by hash. */
  earlier_definitions?: Record<string, StoredDefinition>;
  /** The texts that its events refer to, by id. */
  evidence?: Record<string, string>;
  /** Each file's mode and git blob id when the run finished, by path. */
  files?: Record<string, string>;
  /** The files that templated outputs wrote, which are not compared. */
  deliverables?: string[];
}

const EVENTS_OPEN = ',"events":[';
const EVENTS_CLOSE = "]}";
const PAGE_CHARACTERS = 1 << 20;

async function* textOf(run: ExportedRun, pages: AsyncIterable<RunEvent[]>): AsyncGenerator<string> {
  let before = `${JSON.stringify(run).slice(0, -1)}${EVENTS_OPEN}\n`;
  for await (const page of pages) {
    yield before + page.map((event) => JSON.stringify(event)).join(",\n");
    before = ",\n";
  }
  yield `\n${EVENTS_CLOSE}\n`;
}

/** A reader sees the old file or the new one, never a part. */
export async function writeExport(file: string, run: ExportedRun, pages: AsyncIterable<RunEvent[]>): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.rsa-${crypto.randomUUID()}.tmp`);
  try {
    await pipeline(textOf(run, pages), createWriteStream(draft, { flags: "wx", mode: 0o600 }));
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

export const badExport = (file: string, why: string): RsaError =>
  new RsaError("bad-export", `${file} is not a whole export of a run: ${why}. Export the run again.`);

export interface ReadExport {
  run: ExportedRun;
  pages: AsyncIterable<RunEvent[]>;
}

export async function readExport(file: string): Promise<ReadExport> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new RsaError("no-export", `There is no file ${file}. Export the run to it, and commit it.`);
  function parse(text: string): JsonObject {
    try {
      return JSON.parse(text.replace(/^\uFEFF/, ""));
    } catch (error) {
      throw badExport(file, messageOf(error));
    }
  }
  function checked(event: unknown): RunEvent {
    if (isJsonObject(event) && isJsonObject(event.payload)) return event as unknown as RunEvent;
    throw badExport(file, "it holds something that is no event");
  }
  async function* linesOf(): AsyncGenerator<string> {
    const input = createReadStream(file);
    try {
      yield* createInterface({ input, crlfDelay: Infinity });
    } finally {
      input.destroy();
    }
  }
  async function* byLine(): AsyncGenerator<RunEvent[]> {
    let [page, characters, count] = [[] as RunEvent[], 0, 0];
    for await (const line of linesOf()) {
      if (count++ === 0) continue;
      if (line === EVENTS_CLOSE) return yield page;
      page.push(checked(parse(line.replace(/,$/, ""))));
      characters += line.length;
      if (characters < PAGE_CHARACTERS) continue;
      yield page;
      [page, characters] = [[], 0];
    }
    throw badExport(file, "its end is missing");
  }

  const lines = linesOf();
  const { value: first = "" } = await lines.next();
  await lines.return(undefined);
  // A formatter lays a committed file out anew, and then it is read as a whole.
  const isByLine = first.endsWith(EVENTS_OPEN);
  const { events, ...run } = parse(isByLine ? first + EVENTS_CLOSE : readFileSync(file, "utf8")) ?? {};
  if (run.format !== FORMAT || !Array.isArray(events)) throw badExport(file, `it has no "format": "${FORMAT}"`);
  if (run.version !== 1)
    throw new RsaError("bad-export", `${file} was written by a newer rsa-statecharts. Upgrade the package.`);
  if (!isJsonObject(run.checkpoint) || !isJsonObject(run.definition)) throw badExport(file, "a part is missing");
  async function* whole(): AsyncGenerator<RunEvent[]> {
    yield (events as unknown[]).map(checked);
  }
  return { run: run as unknown as ExportedRun, pages: isByLine ? byLine() : whole() };
}
