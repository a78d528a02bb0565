import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getOrMake, isJsonObject, type JsonObject, type Model, orNothing, type Remark } from "@rsa/schemas";
import { lostRequirements, weakerSettings } from "../3-check/against/settings.ts";
import { sortRemarks } from "../diagnostics/report.ts";
import { displayPath, SourceText, withoutBomOrCr } from "../diagnostics/source-text.ts";
import { isInside, realPath } from "../node/disk.ts";
import { type ReadResult, readFolder, readSkill } from "../read.ts";
import { weakeningsOf } from "../weakenings.ts";
import type { Built } from "./build.ts";
import { repositoryAround } from "./from-root.ts";
import { Revision } from "./revision.ts";

const SETTINGS_FILE = "rsa.config.json";

/** Settings that cannot be read set nothing, as on a base branch. */
function settingsIn(text = ""): JsonObject {
  const settings = orNothing(() => JSON.parse(withoutBomOrCr(text)));
  return isJsonObject(settings) ? settings : {};
}

/** Holds skills, and the settings that they use, against a git revision. */
export class Against {
  readonly #name: string;
  readonly #revisions = new Map<string, Revision>();
  /** A setting that many skills use is reported with the first of them. */
  readonly #reported = new Set<string>();

  constructor(name: string) {
    this.#name = name;
  }

  /** Adds to a skill's result how it is weaker than it was. `read` is the skill, if it has been read already. */
  hold(built: Built, dir: string, read?: ReadResult): Built {
    const repository = repositoryAround(realPath(dir)) ?? dir;
    const revision = getOrMake(this.#revisions, repository, () => new Revision(dir, this.#name));
    const earlier = revision.skillAt(dir);
    const before = earlier && readFolder(earlier);
    const remarks = before ? weakeningsOf(before, read ?? readSkill(dir), this.#name) : [];
    // The skill's workspace is one of the folders around it.
    for (let folder = realPath(dir); isInside(revision.root, folder); folder = dirname(folder)) {
      remarks.push(...this.#weakerSettings(revision, join(folder, SETTINGS_FILE), before?.model));
      if (folder === revision.root) break;
    }
    return { ...built, ...sortRemarks([...built.diagnostics, ...built.notes, ...remarks]) };
  }

  #weakerSettings(revision: Revision, file: string, model: Model | undefined): Remark[] {
    const [oldText, text] = [revision.textAt(file), orNothing(() => readFileSync(file, "utf8"))];
    if (oldText === text) return [];
    const [before, after] = [settingsIn(oldText), settingsIn(text)];
    const source = new SourceText(displayPath(file), text ?? "");
    const reasonsIn = ({ weakened }: JsonObject): string[] => (Array.isArray(weakened) ? weakened.map(String) : []);
    const fresh = reasonsIn(after).filter((reason) => !reasonsIn(before).includes(reason));
    const changes = [...(model ? weakerSettings(model, before, after) : []), ...lostRequirements(before, after)];
    return changes.flatMap(({ setting, message }) => {
      const isMeant = fresh.some(
        (reason) => reason.startsWith(`${setting}:`) && reason.slice(setting.length + 1).trim(),
      );
      if (isMeant || this.#reported.size === this.#reported.add(`${file}\n${setting}`).size) return [];
      const help = `Undo the change. If it is meant, add a reason that is new to this file: \`"weakened": ["${setting}: REASON"]\`.`;
      return source.diagnose({ code: "weakened", message, help }, spanOf(source.text, setting));
    });
  }
}

/** Where a setting is named, or else its section. */
function spanOf(text: string, setting: string): [number, number] {
  let span: [number, number] = [0, 0];
  for (const key of setting.split(".").map((name) => `${JSON.stringify(name)}:`)) {
    const start = text.indexOf(key, span[1]);
    if (start < 0) break;
    span = [start, start + key.length - 1];
  }
  return span;
}
