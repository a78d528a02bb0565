const LONGEST_QUOTE = 80;
const LONGEST_LIST = 12;

/** A user's text inside a message: on one line, and short. */
export function quote(text: string): string {
  const shown = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  return `\`${shown.replaceAll("\n", "\\n")}\``;
}

export function listOf(names: readonly string[], last: "and" | "or"): string {
  const quoted = names.slice(0, LONGEST_LIST).map(quote);
  if (names.length > LONGEST_LIST) quoted.push(`${names.length - LONGEST_LIST} more`);
  return quoted.length < 2 ? quoted.join("") : `${quoted.slice(0, -1).join(", ")} ${last} ${quoted.at(-1)}`;
}

export function countOf(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The known name that `word` is most likely a slip for. Case, width and separators are no difference. */
export function closest(word: string, known: Iterable<string>): string | undefined {
  const typed = fold(word);
  let best: string | undefined;
  let bound = typed.length > 6 ? 2 : typed.length > 2 ? 1 : 0;
  for (const name of known) {
    const candidate = fold(name);
    while (bound >= 0 && isWithinEdits(typed, candidate, bound)) [best, bound] = [name, bound - 1];
  }
  return best;
}

/** Help that names the likely slip, or else what there is to choose from. */
export function suggest(word: string, known: readonly string[]): string | undefined {
  const match = closest(word, known);
  if (match !== undefined) return `Did you mean ${quote(match)}?`;
  return known.length === 0 ? undefined : `Use ${listOf(known, "or")}.`;
}

const fold = (name: string): string => name.normalize("NFKC").toLowerCase().replace(/[-_ ]/g, "");

/** Swapping two neighbours is one edit. Counting it as two would need a bound at which `goals` is a slip for `tools`. */
function isWithinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true;
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return false;
  let same = 0;
  while (a[same] === b[same]) same++;
  const after = (inA: number, inB: number): boolean =>
    isWithinEdits(a.slice(same + inA), b.slice(same + inB), edits - 1);
  return (
    after(1, 1) || after(1, 0) || after(0, 1) || (a[same] === b[same + 1] && a[same + 1] === b[same] && after(2, 2))
  );
}

/** Returns the items as a list, one a line. Past `most`, it says how many more there are. */
export function bulleted(items: string[], most: number = Infinity): string {
  const more = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most), ...more].map((item) => `- ${item}`).join("\n");
}
