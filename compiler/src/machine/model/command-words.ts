// A command is a list of words, and no shell reads it. People still write shell syntax there, which a program would
// take for arguments, and often pass over. `&&` and a leading `NAME=value` have one meaning, so they are carried out.
// The rest is refused, since a shell would hide a failure before `|`, `;` or `||`.

/** One program of a command. A word that is no string stands for values of a run, which are never syntax. */
export interface Invocation<Word> {
  env: Record<string, string>;
  words: (string | Word)[];
}

const OPERATOR = /^(&&|\|[|&]?|;|&|[\d&]?>>?|<{1,3})(\s|$)|^[\d&]?>>?(&\d|[a-z/.])|^(&&|\|\|)\w|\w&&$/i;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
/** These hand their arguments to a shell. */
const SHELL_CALLERS = /^(ssh|cmd|powershell|pwsh)$/i;
const TEXT_TOOLS = /^([ef]?grep|rg|tr|cut|g?awk|sed|sort|paste|join|column)$/;
const COMPARING_TOOLS = /^(expr|test|\[)$/;
const SHELL_BUILTINS = /^(cd|export|source|set|\.)$/;

const nameOf = (program: unknown): string =>
  typeof program === "string" ? program.replace(/^.*[/\\]|\.exe$/g, "") : "";

/** Whether a program expects this word, which looks like an operator, after the words `before`. */
function isArgument(word: string, [program, ...before]: unknown[]): boolean {
  const matches = (pattern: RegExp) => (one: unknown) => typeof one === "string" && pattern.test(one);
  const name = nameOf(program);
  const endsExec =
    before.findLastIndex(matches(/^(--?exec(dir)?|-ok(dir)?)$/)) > before.findLastIndex(matches(/^[;+]$/));
  if (SHELL_CALLERS.test(name) || (word === ";" && endsExec)) return true;
  if (COMPARING_TOOLS.test(name)) return /^[<>|&]$/.test(word) && before.length === 1;
  // The word is a pattern, a separator or the value of an option.
  const isText = TEXT_TOOLS.test(name) || (name === "git" && before[0] === "grep");
  const options = before.slice(name === "git" ? 1 : 0);
  return (
    isText &&
    (options.every(matches(/^-/)) || matches(/^-[deFt]$/)(before.at(-1)) || (name === "tr" && before.length < 2))
  );
}

/** Splits a command at each `&&`, or says why it cannot be run as it is written. */
export function splitCommand<Word>(words: (string | Word)[]): Invocation<Word>[] | { fault: string } {
  const refusal = (why: string) => ({ fault: `${why} For a line of shell, write ["sh", "-c", "LINE"].` });
  let last: Invocation<Word> = { env: {}, words: [] };
  const invocations = [last];
  for (const word of words) {
    const text = typeof word === "string" ? word : "";
    const [, name, value = ""] = (last.words.length === 0 && ASSIGNMENT.exec(text)) || [];
    if (name !== undefined) last.env[name] = value;
    else if (!OPERATOR.test(text) || isArgument(text, last.words)) last.words.push(word);
    else if (text !== "&&")
      return refusal(`No shell reads a command, so ${JSON.stringify(text)} would be a mere argument.`);
    else {
      last = { env: {}, words: [] };
      invocations.push(last);
    }
  }
  for (const [program] of invocations.map((one) => one.words)) {
    if (typeof program !== "string") return refusal("A program's name is missing, at the start or beside `&&`.");
    if (SHELL_BUILTINS.test(program)) return refusal(`No shell reads a command, and ${program} works only in one.`);
  }
  return invocations;
}
