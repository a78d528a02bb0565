import { existsSync, realpathSync } from "node:fs";
import { doubtAbout } from "@rsa/compiler/workspace";
import { Host } from "../runs/host.ts";

const real = (dir: string): string => (existsSync(dir) ? realpathSync(dir) : dir);

/** A front end's own workspace, and any other where a session turns out to have its run. */
export class Workspaces {
  readonly #own: Host;
  readonly #hosts: Map<string, Host>;
  readonly #isFixed: boolean;
  /** Where the search for the workspace began, if none was named. */
  readonly #searchedFrom: string | undefined;

  /** With `isFixed`, no other workspace is looked at. */
  constructor(workspace: string | undefined, isFixed = false) {
    this.#own = new Host({ workspace });
    this.#hosts = new Map([[real(this.#own.workspace), this.#own]]);
    this.#isFixed = isFixed;
    this.#searchedFrom = workspace === undefined ? process.cwd() : undefined;
  }

  /** Set if the workspace that was found may not be the one that the caller means. */
  get doubt(): string | undefined {
    return this.#searchedFrom && doubtAbout(this.#own.workspace, this.#searchedFrom);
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
