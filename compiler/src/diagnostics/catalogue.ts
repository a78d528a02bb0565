import type { Pointer, Remark } from "@rsa/schemas";

interface Entry {
  severity: Remark["severity"];
  summary: string;
  explanation: string;
  /** How to mend it, where a finding has nothing more particular to say. */
  help: string;
}

/** Every diagnostic. The manual's page and the SARIF rules are made from it. */
export const CATALOGUE = {
  "yaml-syntax": {
    severity: "error",
    summary: "The manifest is not valid YAML",
    explanation:
      "The file cannot be read as one YAML document in UTF-8. A key that occurs twice in a map counts too, since the second would silently replace the first.",
    help: "Check the indentation, and put quotes around text that holds `: ` or starts with a symbol.",
  },
  "invalid-value": {
    severity: "error",
    summary: "A value is missing, is of the wrong kind, or contradicts another",
    explanation:
      "A required key is absent, a value has the wrong type or range, a name is reserved, or two keys contradict each other. An empty value counts wherever leaving the key out would loosen a gate.",
    help: "Change the value as the message says. docs/manifest.md describes every key.",
  },
  "limit-exceeded": {
    severity: "error",
    summary: "The skill is larger than the compiler accepts",
    explanation:
      "A manifest holds at most 4 MiB and 10,000 states in 32 levels, and a guard 16 KiB. What aliases expand to is bounded as well, so a stranger's skill is safe to check.",
    help: "Split the skill into smaller ones that `invoke` each other, and keep bulky data in files of its own.",
  },
  "misspelled-key": {
    severity: "error",
    summary: "A key seems to be misspelled",
    explanation: "The key would have no effect, and its author almost surely meant one: `gaurd` would remove a gate.",
    help: "Correct the spelling. Start the key with `x-` if it is your own.",
  },
  "unknown-key": {
    severity: "warning",
    summary: "A key is not part of the format",
    explanation:
      "The key has no effect. Inside a transition, a human gate, a call or an action it is an error, because a condition under a wrong name, such as `when`, would leave the gate open. So is a restriction in the wrong place, such as `guard` or `require_person` on a state, or `when` in a hook.",
    help: "Remove the key, or start it with `x-` if it is your own.",
  },
  "ignored-key": {
    severity: "warning",
    summary: "A known key has no effect here",
    explanation: "Published skills carry some keys that nothing reads, and some keys apply only beside certain others.",
    help: "Remove the key, or start it with `x-` to keep it as a note.",
  },
  "lossy-number": {
    severity: "warning",
    summary: "An unquoted number loses digits",
    explanation: "YAML reads `007` as 7, and rounds whole numbers of more than about 15 digits.",
    help: "Put quotes around it to keep it as written.",
  },
  "unknown-target": {
    severity: "error",
    summary: "A target names no state",
    explanation:
      "A target is a dotted path from the root, or the name of a child, a sibling or an ancestor's sibling of the state that declares it.",
    help: "Name a state that exists, or add the state.",
  },
  "ambiguous-target": {
    severity: "warning",
    summary: "A target can be read in two ways",
    explanation: "The target is both a path from the root and the name of a nearby state. The root's reading wins.",
    help: "Write the nearby state's full path if you mean it; otherwise rename one of the two.",
  },
  "unknown-signal": {
    severity: "error",
    summary: "A signal is named that no transition takes",
    explanation: "No transition that is active in that state has the signal, so the run could not go on.",
    help: "Add a transition for the signal, or name one that exists.",
  },
  "missing-file": {
    severity: "error",
    summary: "A file that the manifest names cannot be read",
    explanation: "Prompts, templates and guard modules are files in the skill folder. Text files are UTF-8.",
    help: "Create the file, or correct the path. It is relative to the skill folder.",
  },
  "path-escapes": {
    severity: "error",
    summary: "A path leaves the folder that it must stay in",
    explanation:
      "A skill's files stay inside its folder, with symbolic links resolved, and what a run writes stays inside the workspace.",
    help: "Move the file into the skill folder, and name it by a relative path.",
  },
  "template-syntax": {
    severity: "error",
    summary: "A prompt or a template cannot be rendered",
    explanation: "It is not valid Handlebars, or it calls a helper or a partial that does not exist.",
    help: "Close every `{{` and every block. Write `\\{{` for braces that are meant as text.",
  },
  "release-mismatch": {
    severity: "warning",
    summary: "skill-release.json is malformed or disagrees with the manifest",
    explanation: "Its `skillId`, `version` and `reactiveSchemaVersion` repeat what the manifest says.",
    help: "Bring skill-release.json in line with skill.yaml.",
  },
  "guard-syntax": {
    severity: "error",
    summary: "A guard is not an expression",
    explanation:
      "A guard, script or expression is one JavaScript expression. YAML reads an unquoted `!payload.failed` as a tag and drops it, so an empty or tagged one counts too.",
    help: 'Write one JavaScript expression, in quotes: `guard: "!payload.failed"`.',
  },
  "guard-forbidden": {
    severity: "error",
    summary: "A guard uses something outside the guard language",
    explanation:
      "An inline guard is data: it cannot assign, loop, or reach anything but `payload`, `context`, `event`, `state` and `currentState`.",
    help: "Use only the names in scope, or move the logic to a `guardFunction`.",
  },
  "slow-judgment": {
    severity: "warning",
    summary: "A judgment may keep its caller waiting",
    explanation: "`timeout_ms` is above 2500. The caller waits that long for each attempt when the judge is down.",
    help: "Lower `timeout_ms` to 2500 or less, and send less evidence with `context_paths`.",
  },
  "weak-guard": {
    severity: "warning",
    summary: "A guard holds back less than it seems to",
    explanation:
      "One of its conditions is always true in JavaScript, such as `a === 'x' || 'y'`, `0 < n < 10`, or a list by itself.",
    help: "Make each condition a comparison.",
  },
  "weak-judgment": {
    severity: "warning",
    summary: "A judgment holds back less than it seems to",
    explanation: "Nearly any answer passes it, or passing and failing lead to the same place.",
    help: "Set `min_score`, add `routes`, or give failure a target of its own.",
  },
  "unreachable-state": {
    severity: "error",
    summary: "No run can enter a state",
    explanation: "No path leads from the start to the state, once guards that can never be true are set aside.",
    help: "Add a transition that leads to the state, or remove it.",
  },
  "dead-transition": {
    severity: "error",
    summary: "A transition can never be taken",
    explanation:
      "Its guard contradicts itself, the payload contract or the variables' values, or its move is always refused.",
    help: "Correct the guard, or remove the transition.",
  },
  "shadowed-transition": {
    severity: "warning",
    summary: "An earlier transition always takes the signal",
    explanation: "Transitions are tried in order, from the leaf up, and one that comes first leaves this one nothing.",
    help: "Give the earlier transition a guard, reorder the two, or remove this one.",
  },
  "unproven-transition": {
    severity: "warning",
    summary: "No run was found that takes a transition",
    explanation: "The checker could neither find signals and payloads that take the transition nor prove that none do.",
    help: "Check that a run can satisfy the guard. A simpler guard or a `payload_contract` helps the search.",
  },
  "trap-state": {
    severity: "error",
    summary: "A run can get where it cannot finish",
    explanation: "A run can enter the state, and then has no way to a finished state.",
    help: "Add a transition that leads out, towards a finished state. If a run is done there, add `final: true`.",
  },
  "unproven-finish": {
    severity: "warning",
    summary: "A run may get where it cannot finish",
    explanation:
      "Every way out of a state depends on the context, and the checker could neither show that one is always open nor prove a run stuck for good. A deadline whose value may be no time is reported this way too.",
    help: "Add a transition without a guard, such as one that gives up or asks a person.",
  },
  "never-finishes": {
    severity: "warning",
    summary: "The skill has no finished state",
    explanation: "Every leaf has a transition, and none has a finishing name or `final: true`, so no run is ever done.",
    help: "Add a state without transitions, such as `DONE`, and a transition to it.",
  },
  "signal-cycle": {
    severity: "error",
    summary: "Hooks emit signals for ever",
    explanation: "The `emit_signal` hooks of some states lead back to each other, so the run never comes to rest.",
    help: "Remove one `emit_signal` of the cycle, or guard one of its transitions.",
  },
  "invariant-violated": {
    severity: "error",
    summary: "A run breaks an invariant",
    explanation: "A run enters the invariant's `state` without its `only_after`, or makes its `always` false.",
    help: "Remove or retarget the transition that skips the required state.",
  },
  "unproven-invariant": {
    severity: "warning",
    summary: "An invariant could be neither proved nor broken",
    explanation:
      "A path seems to break the invariant, and the checker could neither find a run along it nor rule one out.",
    help: "Remove or retarget a transition on the path, or simplify its guard so that the checker can decide.",
  },
  weakened: {
    severity: "error",
    summary: "An edit has weakened the skill, or a setting that it uses",
    explanation:
      "Held against the revision that `--against` names, the skill no longer keeps an invariant, or a way to a successful end misses a fact, a judgment or a person that every way passed, or such a gate lets more through or is changed so that the checker cannot tell.",
    help: "Undo the change. If it is meant, put `# rsa-ignore weakened: REASON` on this line or the one before.",
  },
  "not-compared": {
    severity: "note",
    summary: "`--against` could not compare the whole skill with its earlier form",
    explanation: "The skill has errors at that revision, or none of its ends is a success.",
    help: "Review the edit by hand. `succeeds_in` names the ends that are a success.",
  },
  "rests-on-claims": {
    severity: "note",
    summary: "A successful end can be reached on the agent's word alone",
    explanation:
      "Some way to the end passes no fact, no model's judgment and no person. A guard on the payload checks only what the agent says.",
    help: "Put a command, a file gate, a guard module, a judgment or a gate with `require_person` on that way.",
  },
  "stale-output": {
    severity: "error",
    summary: "A generated file is out of date",
    explanation: "`--check` found a generated file that differs from what the manifest compiles to.",
    help: "Run rsa-compile without --check, and commit the result.",
  },
  "open-gate": {
    severity: "note",
    summary: "A gate reads context that a caller can set",
    explanation:
      "A signal's `contextUpdates` can set any context key that the skill does not own. So a caller can open the gate beforehand, or store a value that the gate would refuse with the very signal that passes it. It is raised once for each skill.",
    help: "Let the gate read a `record_as` key, or declare the key under `variables`. `context_updates: false` closes all other keys.",
  },
  "shell-command": {
    severity: "note",
    summary: "A command is written as for a shell",
    explanation: "A command runs without a shell. `command` is the name of one program.",
    help: "Name the program alone, and list its arguments under `args`. For a pipeline, write `command: sh` and `args: [-c, LINE]`.",
  },
  "unknown-variable": {
    severity: "note",
    summary: "A template reads a name that is close to a declared one",
    explanation: "Nothing in the skill declares the name, and a name without a value is rendered as nothing.",
    help: "Correct the spelling, or declare the name in `context_keys`.",
  },
  "foreign-braces": {
    severity: "note",
    summary: "Braces in a template seem to belong to another language",
    explanation:
      "GitHub Actions, Jinja, Vue and JSX use `{{` too. Here it is a variable, and one that nothing declares is rendered as nothing.",
    help: "Write `\\{{` for braces that are meant as text. If it is a variable, declare it in `context_keys`.",
  },
  "empty-template": {
    severity: "note",
    summary: "A prompt or a template is empty",
    explanation:
      "An empty prompt also hides the state's description and its parent's prompt, so the agent is told nothing.",
    help: "Write the text, or remove the file.",
  },
  "unread-file": {
    severity: "note",
    summary: "A file is not read, since its name is slightly wrong",
    explanation:
      "Names are matched exactly, so that a skill is the same on every disk: `skill.yaml`, `SKILL.md`, and a state's name in lower case for `states/NAME.md`.",
    help: "Rename the file.",
  },
  "orphaned-prompt": {
    severity: "warning",
    summary: "A prompt file belongs to no state, while a state has no prompt",
    explanation:
      "A state's prompt is found by the state's name. After a rename the file is no longer read, and the agent is told nothing.",
    help: "Rename the file after the state, or name it in `prompt_template`.",
  },
  "changed-rule": {
    severity: "warning",
    summary: "A listed rule is not in the original",
    explanation:
      "Each `says` under `original.rules` quotes the plain skill. An update to that skill may have changed the rule.",
    help: "Read what the original says now. Quote that, and see whether the gate still fits.",
  },
  "unlisted-rule": {
    severity: "warning",
    summary: "The original has a rule that the manifest does not list",
    explanation:
      "A line of the plain skill holds must, never, always, do not or don't, and no entry of `original.rules` quotes that word.",
    help: "Add its sentence to `original.rules`, with a `gate`, or with the reason why it is `unenforced`.",
  },
  "unexpanded-braces": {
    severity: "error",
    summary: "`{{key}}` stands where nothing is expanded",
    explanation:
      "Only prompt files, a gate's `prompt` and deliverables are templates. In a pattern, a path or an argument the braces would be taken as written, and a gate could stand open. In a description, a message or an option it is a note.",
    help: "Write `{ from: EXPRESSION }`, as in `{ from: 'context.dir + \"/spec.md\"' }`.",
  },
  "reads-output": {
    severity: "note",
    summary: "An expression reads a command's `output`",
    explanation:
      "`output` is for people: it mixes both streams, and hides what looks like a secret. It is cut to its last 4,000 characters, unless an expression reads it. Then the action fails if it is too long to keep whole.",
    help: "Add `stdout: text`, `lines` or `json` to the command, and read `value`, which is whole and as written.",
  },
  "invalid-skill-md": {
    severity: "note",
    summary: "A host may refuse to load SKILL.md",
    explanation:
      "A host offers a skill by the front matter of its `SKILL.md`, and passes over one that it cannot read. The `name` is the folder's, in at most 64 lower-case letters, digits and single hyphens. The `description` has at most 1,024 characters.",
    help: "Start the file with `---`, a `name`, a `description` and `---`, each on its own line.",
  },
  "invalid-evidence": {
    severity: "note",
    summary: "An entry under `evidence` has no effect",
    explanation:
      "Each key is a JSON Pointer, under a signal of the skill or under `context`. `text/plain` and `text/markdown` go with the projection `utf8`, and `application/json` with `json`.",
    help: "Write it as in `/notes: { media_type: text/markdown, projection: utf8 }`.",
  },
  "unknown-skill": {
    severity: "note",
    summary: "`invoke` names a folder that holds no skill",
    explanation: "The folder is looked up in the workspace when the transition is tried.",
    help: "Write the skill's path from the workspace, such as `skills/review`, or install the skill there.",
  },
  "shared-tree": {
    severity: "note",
    summary: "Children with a file gate run side by side",
    explanation: "A file gate sees every edit in the tree, so one child's work can pass or fail another's gate.",
    help: "Set `concurrency: 1`, unless each gate's patterns leave out the files of the other children.",
  },
  "unused-ignore": {
    severity: "note",
    summary: "An `rsa-ignore` comment silences nothing",
    explanation: "No warning or note of that code stands on the line that the comment is for.",
    help: "Remove the comment, or move it to the line that the finding names.",
  },
} as const satisfies Record<string, Entry>;

export type Code = keyof typeof CATALOGUE;

/** What is wrong, apart from where. */
export interface Fault {
  code: Code;
  message: string;
  help?: string;
  /** Where it is not the catalogue's. */
  severity?: Remark["severity"];
}

/** A fault, placed by pointer. `locate` turns it into a diagnostic with a line and a column. */
export interface Finding extends Fault {
  at: Pointer;
  /** By default the value where it is a scalar, and otherwise the key. */
  on?: "key" | "value";
  /** Narrows it to these offsets of a text value. */
  within?: readonly [start: number, end: number];
  /** The steps of a run that shows the fault. */
  path?: { at: Pointer; message: string }[];
  run?: Remark["run"];
}
