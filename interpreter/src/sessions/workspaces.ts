import { existsSync, realpathSync } from "node:fs";
import { Host } from "../runs/host.ts";

const real = (dir: string): string => (existsSync(dir) ? realpathSync(dir) : dir);

/** A front end's own workspace, and any other where a session turns out to have its run. */
export class Workspaces {
  readonly #own: Host;
  readonly #hosts: Map<string, Host>;
  readonly #isFixed: boolean;

  /** With `isFixed`, no other workspace is looked at. */
  constructor(workspace: string | undefined, isFixed = false) {
    this.#own = new Host({ workspace });
    this.#hosts = new Map([[real(this.#own.workspace), this.#own]]);
    this.#isFixed = isFixed;
  }

  admits(workspace: string): boolean {
    return !this.#isFixed || this.#hosts.has(real(workspace));
  }

  at(workspace?: string): Host {
    if (workspace === undefined) return this.#own;
    const host = this.#hosts.get(real(workspace)) ?? new Host({ workspace });
    this.#hosts.set(real(workspace), host);
    return host;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#hosts.values()].map((host) => host.close()));
  }
}
