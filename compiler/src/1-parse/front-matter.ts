const BETWEEN_RULES = /^---[ \t]*\n((?:[\s\S]*?\n)??)---[ \t]*(?:\n+|$)/;
const YAML_LINE = /^(?:$|[ \t#\]}]|- |["']?[\w.$-]+["']? *:(?:\s|$))/;
const SETTING = /^["']?[a-z_$][\w.$-]*["']? *:(?:\s|$)/;

/** What stands between two `---` at the top of a text, and where the text goes on. */
export function fencedStart(text: string): { inner: string; end: number } | undefined {
  const [whole, inner = ""] = BETWEEN_RULES.exec(text) ?? [];
  return whole === undefined ? undefined : { inner, end: whole.length };
}

/** Settings are told by their look, since much front matter is not valid YAML and `Warning: never push` is. */
export function holdsSettings(inner: string): boolean {
  const lines = inner.split("\n");
  return (
    inner.trim() === "" || (lines.every((line) => YAML_LINE.test(line)) && lines.some((line) => SETTING.test(line)))
  );
}
