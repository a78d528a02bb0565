// A model and the skills that it calls. Many callers can share one skill, so there can be exponentially many paths to
// it. These functions handle each skill once, and must be used in place of `JSON.stringify` or a recursive walk.
import { canonicalJson, type Model } from "@rsa/schemas";
import { upgradeModel } from "./upgrade.ts";

/** A model whose children are positions in `called`. Format 2 held each child in place. */
type Entry = Omit<Model, "children"> & { children?: Record<string, number | Entry> };

export interface StoredModel {
  model: Entry;
  /** Each skill that is called, directly or not, after those that it calls. */
  called?: Entry[];
}

/** Returns a skill and all that it calls, directly or not. */
export function withCalled(model: Model): Model[] {
  const found = new Set([model]);
  for (const { children = {} } of found) for (const child of Object.values(children)) found.add(child);
  return [...found];
}

function mapChildren<From, To>(children: Record<string, From> | undefined, change: (child: From) => To) {
  const changed = Object.entries(children ?? {}).map(([folder, child]) => [folder, change(child)] as const);
  return children && { children: Object.fromEntries(changed) };
}

/** Returns the form in which a model is written as JSON. `shorten` is applied to each skill. */
export function storeModel(root: Model, shorten = (model: Model): Model => model): StoredModel {
  const called: Entry[] = [];
  const byIdentity = new Map<Model, number>();
  // Equal skills share an entry too, so that equal models are stored alike however they were read.
  const byContent = new Map<string, number>();
  const entryOf = (model: Model): Entry => ({ ...shorten(model), ...mapChildren(model.children, positionOf) });

  function positionOf(model: Model): number {
    const known = byIdentity.get(model);
    if (known !== undefined) return known;
    const entry = entryOf(model);
    const content = canonicalJson(entry);
    const position = byContent.get(content) ?? called.push(entry) - 1;
    byContent.set(content, position);
    byIdentity.set(model, position);
    return position;
  }
  return { model: entryOf(root), ...(called.length > 0 && { called }) };
}

/** Returns the model that any release stored, in today's format. `complete` undoes what `shorten` did. */
export function loadModel({ model, called = [] }: StoredModel, complete = (one: Model): Model => one): Model {
  const loaded: Model[] = [];
  function load(entry: Entry | number): Model {
    if (typeof entry === "number") return loaded[entry] as Model;
    return complete(upgradeModel({ ...entry, ...mapChildren(entry?.children, load) } as Model));
  }
  for (const entry of called) loaded.push(load(entry));
  return load(model);
}

export const isSameModel = (a: Model, b: Model): boolean =>
  canonicalJson(storeModel(a)) === canonicalJson(storeModel(b));
