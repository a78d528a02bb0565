import { isJsonObject, RsaError } from "@rsa/schemas";
import schema from "@rsa/schemas/settings.schema.json" with { type: "json" };

/** The files in `paths` may be changed only in a run of one of `skills`. */
export interface Requirement {
  paths: string[];
  skills: string[];
}

/** The content of `rsa.config.json`. `settings.schema.json` describes each key and gives its default. */
export interface Settings {
  base?: string;
  commands?: Record<string, string[]>;
  paths?: Record<string, string[]>;
  env?: string[];
  weakened?: string[];
  require?: Requirement[];
  judge?: "claude" | "codex" | "jev" | "model";
  tests?: { report?: string; build?: string[]; known_failures?: string[] };
  model?: string;
  allowedModels?: string[];
  evidenceBytes?: number;
  requestBytes?: number;
  maxInFlight?: number;
  maxQueued?: number;
  breakerFailures?: number;
  breakerCooldownMs?: number;
  sensorFastTimeoutMs?: number;
  sensorSlowTimeoutMs?: number;
  effectMaxRisk?: number;
}

export type ResolvedSettings = Required<
  Omit<Settings, "base" | "env" | "judge" | "model" | "require" | "commands" | "paths" | "tests" | "weakened">
> &
  Pick<Settings, "model">;

interface Rule {
  type: string;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  default?: unknown;
}

const { $schema: _forEditors, ...properties } = schema.properties;
const RULES = new Map<string, Rule>(Object.entries(properties));

const isName = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";

/** What a value has to be, if it is not that. */
function unmet(value: unknown, { type, enum: choices, minimum = 0, maximum = Infinity }: Rule): string | undefined {
  if (choices) return choices.includes(value as string) ? undefined : `one of "${choices.join('", "')}"`;
  if (type === "string") return isName(value) ? undefined : "a name in quotes";
  if (type === "array") return Array.isArray(value) && value.every(isName) ? undefined : "a list of names in quotes";
  const whole = type === "integer";
  const fits = typeof value === "number" && value >= minimum && value <= maximum && (!whole || value % 1 === 0);
  return fits ? undefined : `a ${whole ? "whole " : ""}number from ${minimum} to ${maximum}`;
}

const isWords = (list: unknown): list is string[] =>
  Array.isArray(list) && list.every((one) => typeof one === "string");
const isInner = (glob: string): boolean => isName(glob) && !/^!?(\/|\.\.[/\\]|[a-z]:[/\\])/i.test(glob);

/** The settings that hold lists by name. */
const LISTS = {
  commands: {
    fits: (list: string[]) => isName(list[0]),
    needed: 'a program and its arguments, such as ["pytest", "-q"]',
  },
  paths: {
    fits: (list: string[]) => list.every(isInner) && list.some((glob) => !glob.startsWith("!")),
    needed: 'globs from the workspace, not all with a "!", such as ["spec/**"]',
  },
};

function listFaults(key: keyof typeof LISTS, value: unknown): string[] {
  const { fits, needed } = LISTS[key];
  if (!isJsonObject(value)) return [`"${key}" must be an object that maps each name to ${needed}.`];
  return Object.entries(value)
    .filter(([, list]) => !isWords(list) || !fits(list))
    .map(([name, list]) => `"${key}.${name}" must list ${needed}, not ${JSON.stringify(list)}.`);
}

function requireFaults(value: unknown): string[] {
  const example = '{"paths": ["src/**"], "skills": ["ship-change"]}';
  if (!Array.isArray(value)) return [`"require" must be a list of rules, such as [${example}].`];
  return value.flatMap((rule, index) => {
    if (!isJsonObject(rule)) return `"require[${index}]" must be a rule, such as ${example}.`;
    const { paths, skills, ...others } = rule;
    const areSkills = isWords(skills) && skills.length > 0 && skills.every((name) => /^[^\s/\\.][^/\\]*$/.test(name));
    return [
      !(isWords(paths) && LISTS.paths.fits(paths)) && `"require[${index}].paths" must list ${LISTS.paths.needed}.`,
      !areSkills && `"require[${index}].skills" must list skills by name, such as ["ship-change"].`,
      ...Object.keys(others).map((key) => `"require[${index}].${key}" is not a setting. A rule has paths and skills.`),
    ].filter((fault) => fault !== false);
  });
}

function testsFaults(value: unknown): string[] {
  if (!isJsonObject(value)) return ['"tests" must be an object, such as {"known_failures": ["rounds to cents"]}.'];
  const rules = new Map<string, Rule>(Object.entries(properties.tests.properties));
  return Object.entries(value).flatMap(([key, one]) => {
    const rule = rules.get(key);
    if (!rule) return `"tests.${key}" is not a setting. "tests" takes ${[...rules.keys()].join(", ")}.`;
    const needed = unmet(one, rule);
    return needed ? `"tests.${key}" must be ${needed}, not ${JSON.stringify(one)}.` : [];
  });
}

/** The message repeats nothing, since a mistaken entry may hold a secret. */
const envFaults = (value: unknown): string[] =>
  isWords(value) && value.every((name) => RegExp(properties.env.items.pattern).test(name))
    ? []
    : ['"env" must list the names of variables, without values, such as ["DATABASE_URL"].'];

function faultOf(key: string, value: unknown): string[] {
  if (key === "env") return envFaults(value);
  if (key === "require") return requireFaults(value);
  if (key === "tests") return testsFaults(value);
  if (key === "commands" || key === "paths") return listFaults(key, value);
  const rule = RULES.get(key);
  if (!rule) return [`${JSON.stringify(key)} is not a setting. The settings are ${[...RULES.keys()].join(", ")}.`];
  const needed = unmet(value, rule);
  return needed ? [`"${key}" must be ${needed}, not ${JSON.stringify(value)}.`] : [];
}

/** The keys that are set. `origin` names the settings in the error, which lists every fault. */
export function checkSettings(given: unknown, origin: string): Settings {
  if (!isJsonObject(given)) {
    throw new RsaError("bad-settings", `${origin} must hold an object, such as {"model": "jev-latest"}.`);
  }
  const entries = Object.entries(given).filter(([key, value]) => key !== "$schema" && value !== undefined);
  const faults = entries.flatMap(([key, value]) => faultOf(key, value));
  if (faults.length > 0) throw new RsaError("bad-settings", `${origin}: ${faults.join(" ")}`);
  return Object.fromEntries(entries);
}

export function resolveSettings(settings: Settings = {}): ResolvedSettings {
  const defaults = Object.fromEntries([...RULES].map(([key, rule]) => [key, rule.default]));
  return { ...defaults, ...checkSettings(settings, "The settings option") } as ResolvedSettings;
}
