import { prepareJev } from "../jev/adapter.ts";
import type { JevOptions } from "../jev/client.ts";
import { MODEL, modelAdapters } from "../model/adapter.ts";
import { namesModel, prepareFromEnvironment } from "../model/environment.ts";
import { variableOf } from "../outgoing.ts";
import { createPortableCascade } from "./portable.ts";
import type { Cascade, PortableCascadeOptions } from "./types.ts";

export type { Cascade };
export type CascadeOptions = PortableCascadeOptions & JevOptions;

/** Rules on judgments: asks the judgment's adapter, then its fallback adapter if the first cannot decide. */
export function createCascade(options: CascadeOptions = {}): Cascade {
  const { settings, env = process.env, adapters = [] } = options;
  const given = (name: string) => adapters.find((adapter) => adapter?.name === name);
  const model = given(MODEL);
  const modelStandsIn = (): boolean =>
    !given("jev") && !variableOf(env, "TYPESAFE_API_KEY") && (model ? modelAdapters.has(model) : namesModel(env));
  return createPortableCascade(
    {
      adapters: { jev: prepareJev(options), [MODEL]: prepareFromEnvironment(settings, env) },
      prepareOf: (adapter) => modelAdapters.get(adapter)?.(settings, env),
      answererOf: (name) => (name === "jev" && modelStandsIn() ? MODEL : name),
    },
    options,
  );
}
