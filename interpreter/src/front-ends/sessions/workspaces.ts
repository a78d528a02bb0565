import { doubtAbout, realPath } from "@rsa/compiler/node";
import { getOrMake } from "@rsa/schemas";
import { Store } from "../../store/store.ts";

/** A front end's own workspace, and any other where a session turns out to have its run. */
export class Workspaces {
  readonly #own: Store;
  readonly #stores: Map<string, Store>;
  readonly #isFixed: boolean;
  /** Where the search for the workspace began, if none was named. */
  readonly #searchedFrom: string | undefined;

  /** With `isFixed`, no other workspace is looked at. */
  constructor(workspace: string | undefined, isFixed = false) {
    this.#own = new Store({ workspace });
    this.#stores = new Map([[realPath(this.#own.workspace), this.#own]]);
    this.#isFixed = isFixed;
    this.#searchedFrom = workspace === undefined ? process.cwd() : undefined;
  }

  /** Set if the workspace that was found may not be the one that the caller means. */
  get doubt(): string | undefined {
    return this.#searchedFrom && doubtAbout(this.#own.workspace, this.#searchedFrom);
  }

  admits(workspace: string): boolean {
    return !this.#isFixed || this.#stores.has(realPath(workspace));
  }

  at(workspace?: string): Store {
    if (workspace === undefined) return this.#own;
    return getOrMake(this.#stores, realPath(workspace), () => new Store({ workspace }));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#stores.values()].map((store) => store.close()));
  }
}
