// What authors reach for and the manifest does not have, each with the nearest thing that it has.

import type { Pointer } from "@rsa/schemas";

const STATE = "/states/[^/]*(/substates/[^/]*)*";
const ACTION = `${STATE}/runtime_action`;
const TRANSITION = `${STATE}/transitions/[^/]*(/\\d+)?`;
const FILE_RULE = `${TRANSITION}/files(/\\d+)?`;
const RULE = "(/variables|.*/fields)/[^/]*(/items)*";

const OUTPUT =
  "A command has no check of its output. Keep the output with `stdout` and `record_as`, and test its `value` in a `guard`.";
const CONTENT =
  "A file's content is not checked here. Read it with an action of `kind: read`, and test its `value` in a `guard`.";

/** For each place, a pattern of the keys that are tried there, and the answer. */
const ABSENT = (
  [
    [
      "",
      "imports?|includes?|inherits?|uses|base|mixins?",
      "A manifest includes no other, but it can start from one with `extends`.",
    ],
    [
      "",
      "inputs?|param(eter)?s|args|arguments|outputs?",
      "Inputs and outputs are `variables` with `input: true` or `output: true`.",
    ],
    [
      STATE,
      "for_?each|loop|while|until|repeat|map",
      "A state has no loop. A `call` with `for_each` runs a skill for each item, and a transition can lead back.",
    ],
    [
      STATE,
      "parallel|regions",
      "States do not run side by side. A `call` with `for_each` and `concurrency` runs children that do.",
    ],
    [STATE, "prompt|instructions?", "A state's prompt is its `description`, or the file `states/NAME.md`."],
    [STATE, "run|command|exec|shell|script", "A state runs a command with `runtime_action: { kind: command, … }`."],
    [STATE, "timeout(_ms)?|deadline", "A state has no timeout, but `after` sends a signal once a delay has passed."],
    [ACTION, "(expect|assert|match)_?(std)?(out(put)?|err|empty)|output(_.*)?|stdout_.*|stderr", OUTPUT],
    [
      ACTION,
      "capture.*|(save|store|assign|result)(_as|_to)?|parse|format",
      "`record_as` keeps the result. `stdout` on a command, or `as` on a `read`, gives it a `value`.",
    ],
    [
      ACTION,
      "env(ironment)?",
      "An action has no `env`. Write `command: env`, and start `args` with `NAME=value` and the program.",
    ],
    [
      ACTION,
      "shell|run|script|pipe",
      "A command runs without a shell. Name a script of the skill with `{skill_file: PATH}` in `args`.",
    ],
    [ACTION, "stdin|input", "A command has no standard input. Pass a value with `{from: EXPRESSION}` in `args`."],
    [
      ACTION,
      "contains|matches|regexp?|pattern|grep|content",
      "`kind: read` with `match` keeps a file's matching lines, and a `guard` can test its `value`.",
    ],
    [
      ACTION,
      "glob|paths|files?",
      "An action takes one `path`, and no glob. `git ls-files GLOB` with `stdout: lines` lists files.",
    ],
    [FILE_RULE, "contains|matches|content|regexp?", CONTENT],
    [
      FILE_RULE,
      "exists?|missing|absent",
      "A file gate compares with a baseline. An action of `kind: path_exists` looks for a file.",
    ],
    [FILE_RULE, "added|created|removed|deleted|modified", "Write `changed`, and narrow it with `kinds`."],
    [TRANSITION, "when|if|cond(ition)?|unless", "A transition's condition is its `guard`."],
    [TRANSITION, "run|command|action", "A transition runs nothing. Lead it to a state with a `runtime_action`."],
    [RULE, "regexp?|match(es)?|format", "A rule tests a string with `pattern`, a regular expression."],
    [
      RULE,
      "(min|max)(_?(length|items)|imum)",
      "`min` and `max` bound a number, and the length of a string or an array.",
    ],
  ] as const
).map(([place, keys, help]) => ({ place: new RegExp(`^${place}$`), keys: new RegExp(`^(${keys})$`, "i"), help }));

/** Returns what to write in place of an unknown key, if the key stands for a feature that does not exist. */
export const absentFeature = (key: string, parent: Pointer): string | undefined =>
  ABSENT.find(({ place, keys }) => keys.test(key) && place.test(parent))?.help;

const FORMS: Record<string, string> = {
  from: "`{from: EXPRESSION}` works only in `args`, as a `path` or a `cwd`, and as a pattern of a file gate.",
  use: "`{use: NAME}` works only as a pattern of a file gate. For a command, write `use: NAME` in place of `command`.",
  skill_file: "`{skill_file: PATH}` works only in `args`, and as `command`.",
};

const NEAREST: [RegExp, string][] = [
  [/\/target$|\/transitions\/[^/]*$/, "To choose a target, list several transitions, each with a `guard`."],
  [/\/command$/, "Name the program, and compute its `args`, or let the project name the command with `use`."],
  [/\/call\/skill$/, "To choose a skill, give each its own state, and lead there with a `guard`."],
  [
    /\/(description|prompt|prompt_template|output)$/,
    "A prompt file, a gate's `prompt` and an `output` are templates: write `{{key}}` there.",
  ],
  [/\/(guard|for_each|expression|always)$/, "Write the expression by itself."],
];

/** Returns what to write in place of a map such as `{from: …}`, where only a plain value can stand. */
export function absentForm(value: unknown, at: Pointer): string | undefined {
  const key = Object.keys(value ?? {}).find((one) => Object.hasOwn(FORMS, one));
  return key && [FORMS[key], NEAREST.find(([place]) => place.test(at))?.[1]].filter(Boolean).join(" ");
}

const KINDS: [RegExp, string][] = [
  [
    /^(shell|bash|sh|script|exec|run|git|http|fetch|write)/,
    "`command` runs a program, also a script of the skill: `{skill_file: PATH}`.",
  ],
  [/file|grep|contains|lines|json$|yaml|load/, "`read` gives a file's content, and `path_exists` looks for a path."],
  [/skill|agent|call/, "A state's `call` runs another skill."],
];

/** Returns the nearest to a kind of action that does not exist. */
export const absentKind = (kind: string): string | undefined => KINDS.find(([names]) => names.test(kind))?.[1];
