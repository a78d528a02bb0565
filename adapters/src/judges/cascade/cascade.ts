import { HOST_JUDGES, prepareHost } from "../host/adapter.ts";
import { prepareJev } from "../jev/adapter.ts";
import type { JevOptions } from "../jev/client.ts";
import { MODEL, modelAdapters } from "../model/adapter.ts";
import { namesModel, prepareFromEnvironment } from "../model/environment.ts";
import { variableOf } from "../outgoing.ts";
import { createPortableCascade } from "./portable.ts";
import type { Cascade, PortableCascadeOptions, RunCascade } from "./types.ts";

export type { Cascade, RunCascade };
export type CascadeOptions = PortableCascadeOptions & JevOptions;

const JEV = "jev";
/** A host takes seconds over each part of a diff. A local model is asked in turn, since it would only queue them. */
const HOSTS_AT_ONCE = 4;

/** Rules on judgments: asks the judgment's adapter, then its fallback adapter if the first cannot decide. */
export function createCascade(options: CascadeOptions = {}): RunCascade {
  const { settings, env = process.env, adapters = [] } = options;
  const given = (name: string) => adapters.find((adapter) => adapter?.name === name);
  const model = given(MODEL);
  const hasModel = (): boolean => (model ? modelAdapters.has(model) : namesModel(env));

  /** Who answers a judgment that names no adapter. Undefined if no judge is set up at all. */
  function usualJudge(): string | undefined {
    if (given(JEV)) return JEV;
    if (settings?.judge) return settings.judge;
    if (variableOf(env, "TYPESAFE_API_KEY")) return JEV;
    return hasModel() ? MODEL : undefined;
  }

  return createPortableCascade(
    {
      adapters: {
        [JEV]: prepareJev(options),
        [MODEL]: prepareFromEnvironment(settings, env),
        claude: prepareHost("claude", settings, env),
        codex: prepareHost("codex", settings, env),
      },
      prepareOf: (adapter) => modelAdapters.get(adapter)?.(settings, env),
      answererOf: (name) => (name === JEV ? usualJudge() : name),
      samples: (name) => name !== JEV,
      partsAtOnce: (name) => (name in HOST_JUDGES ? HOSTS_AT_ONCE : 1),
    },
    options,
  );
}
