import { messageOf } from "@rsa/schemas";
import type { ViteDevServer } from "vite";
import type { Built } from "../cli/build.ts";
import { SETTLE_MS } from "../cli/watch.ts";
import { faultOf } from "./fault.ts";
import { moduleOf, type Project } from "./project.ts";

/**
 * Keeps the generated files current while the dev server runs. Vite sees each new file and reloads the page by itself;
 * what it cannot see is a fault, or a mend that leads back to the same file.
 */
export function watchSkills(
  server: ViteDevServer,
  project: Project,
  refresh: () => Promise<Built[]>,
  strict: boolean,
): void {
  const { watcher, ws, environments, config } = server;
  let isShown = false;
  let timer: NodeJS.Timeout | undefined;

  function showFault(): void {
    const err = faultOf(project.skills.values(), strict);
    if (err) ws.send({ type: "error", err });
    else if (isShown) ws.send({ type: "full-reload" });
    isShown = err !== undefined;
  }

  async function recompile(): Promise<void> {
    const before = [...project.skills.keys()];
    const changed = await refresh();
    if (changed.length === 0 && before.every((dir) => project.skills.has(dir))) return;
    for (const { path } of changed) {
      for (const { moduleGraph } of Object.values(environments)) moduleGraph.onFileChange(moduleOf(path));
    }
    showFault();
  }

  watcher.add(project.roots).on("all", (_event, path) => {
    if (!project.holds(path)) return;
    clearTimeout(timer);
    timer = setTimeout(() => recompile().catch((error) => config.logger.error(messageOf(error))), SETTLE_MS).unref();
  });
  ws.on("connection", () => {
    if (faultOf(project.skills.values(), strict)) showFault();
  });
}
