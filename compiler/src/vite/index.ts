import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, resolve } from "node:path";
import { RsaError } from "@rsa/schemas";
import type { Plugin, ResolvedConfig, ViteDevServer } from "vite";
import { OUTPUT_FILES } from "../6-write/outputs.ts";
import type { Built } from "../cli/build.ts";
import { foldersIn } from "../cli/discover.ts";
import { formatPretty } from "../diagnostics/pretty.ts";
import { folderOf, isSkill, MANIFEST_FILE } from "../node/disk.ts";
import { readSkill } from "../read.ts";
import { faultOf, PLUGIN_NAME, throwIfFaulty } from "./fault.ts";
import { moduleOf, Project } from "./project.ts";
import { watchSkills } from "./serve.ts";

export interface SkillsOptions {
  /** Skill folders, or trees to search, from Vite's root. By default `skills`. An imported skill is compiled wherever it is. */
  paths?: string[];
  /** Warnings fail too. */
  strict?: boolean;
}

const MACHINE_IMPORT = /(^|\/)skill\.machine(\.[jt]s)?$/;

/** Compiles skills at build time and on change. It writes what `rsa-compile` writes, so editors see the types. */
export function skills({ paths, strict = false }: SkillsOptions = {}): Plugin {
  let config: ResolvedConfig;
  let project: Project;
  let server: ViteDevServer | undefined;

  async function refresh(): Promise<Built[]> {
    const changed = await project.refresh();
    const warnings = changed.flatMap(({ diagnostics }) => diagnostics).filter(({ severity }) => severity === "warning");
    if (!strict && warnings.length > 0) config.logger.warn(formatPretty(warnings));
    const notes = changed.flatMap((built) => built.notes);
    if (notes.length > 0) config.logger.info(formatPretty(notes));
    // A build throws its fault, which Vite then prints.
    const fault = server && faultOf(changed, strict);
    if (fault) config.logger.error(fault.message);
    return changed;
  }

  return {
    name: PLUGIN_NAME,
    enforce: "pre",

    configResolved(resolved) {
      config = resolved;
      project = new Project(paths?.map((path) => givenRoot(config.root, path)) ?? [resolve(config.root, "skills")]);
    },

    configureServer(started) {
      server = started;
      watchSkills(server, project, refresh, strict);
    },

    async buildStart() {
      await refresh();
      if (server) return;
      if (config.build.watch) for (const path of watchedPaths(project)) this.addWatchFile(path);
      throwIfFaulty(project.skills.values(), strict);
    },

    // The module of a skill that has never compiled does not exist, and its diagnostics say more than "not found".
    async resolveId(source, importer, options) {
      if (!MACHINE_IMPORT.test(source)) return null;
      const manifest = await this.resolve(source.replace(MACHINE_IMPORT, `$1${MANIFEST_FILE}`), importer);
      const dir = manifest && !manifest.external ? ownSkillOf(manifest.id) : undefined;
      if (dir === undefined) return null;
      if (!project.skills.has(dir)) {
        if (!project.holds(dir)) server?.watcher.add(dir);
        if (!project.roots.includes(dir)) project.roots.push(dir);
        await refresh();
      }
      const file = moduleOf(dir);
      // Vite's scan for dependencies reads files by itself, and would stop at a missing one.
      return "scan" in options && options.scan && !existsSync(file) ? null : file;
    },

    // The file on disk is that of the last good compile, and must not stand in for a skill that is now broken.
    load(id) {
      const built = basename(id) === OUTPUT_FILES.source ? project.skills.get(resolve(dirname(id))) : undefined;
      if (!built) return null;
      if (config.build.watch) for (const path of watchedPaths(project)) this.addWatchFile(path);
      throwIfFaulty([built], strict);
      return null;
    },
  };
}

function givenRoot(root: string, path: string): string {
  const given = resolve(root, path);
  if (existsSync(given)) return folderOf(given);
  throw new RsaError("no-skill", `${given} does not exist. Check the \`paths\` option of ${PLUGIN_NAME}/vite.`);
}

/** A package's skills are its own to compile. */
function ownSkillOf(manifest: string): string | undefined {
  const dir = dirname(manifest);
  return isAbsolute(dir) && !dir.includes("/node_modules/") && isSkill(dir) ? realpathSync(dir) : undefined;
}

/** For `vite build --watch`. Folders are among them, since a new prompt or skill is in no list of inputs yet. */
function watchedPaths({ roots, skills }: Project): string[] {
  const folders = roots.filter(existsSync).flatMap((root) => foldersIn(root));
  return [...folders, ...[...skills.keys()].flatMap((dir) => readSkill(dir).inputs)];
}
