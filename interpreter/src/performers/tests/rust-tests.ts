// Finds the test parts of a Rust source file: items under `#[cfg(test)]` or `#[test]`, and doc comments with examples.

interface Part {
  /** The same for one item in two versions of a file. */
  key: string;
  /** The headings of the `mod` and `impl` blocks around it. */
  block: string;
  start: number;
  end: number;
}

interface Outline {
  items: Part[];
  docs: Part[];
  /** Where each block closes. */
  ends: Map<string, number>;
}

const LITERAL_OR_COMMENT = /\/\/.*|\/\*|\b[bc]?r(#*)"[\s\S]*?"\1|"(?:[^"\\]|\\[\s\S])*"|'(?:[^'\\]|\\.[^']*)'/gu;
const TEST_ATTRIBUTE = /#\[\s*(cfg\(\s*(all\(([^()]*,)?\s*)?test\s*[,)]|(\w+::)*(test|rstest|test_case)\s*[\](])/;
const ITEM = /\b(fn|mod|struct|enum|union|trait|type|static|macro_rules!)\s*\w+/;

/** Returns the text with blanks in place of its comments and literals, so that only brackets of code are left. */
function codeOf(text: string): string {
  const pattern = new RegExp(LITERAL_OR_COMMENT);
  let code = "";
  for (let found = pattern.exec(text); found; found = pattern.exec(text)) {
    // Block comments nest.
    for (let depth = Number(found[0] === "/*"); depth > 0 && pattern.lastIndex < text.length; ) {
      const step = { "/*": 1, "*/": -1 }[text.slice(pattern.lastIndex, pattern.lastIndex + 2)] ?? 0;
      depth += step;
      pattern.lastIndex += step === 0 ? 1 : 2;
    }
    code += text.slice(code.length, found.index) + " ".repeat(pattern.lastIndex - found.index);
  }
  return code + text.slice(code.length);
}

/** Returns where the item that starts at `start` opens its braces, if it has any, and where it ends. */
function extentOf(code: string, start: number, limit: number): { open?: number; end: number } {
  let open: number | undefined;
  for (let at = start, depth = 0; at < limit; at++) {
    const char = code[at] as string;
    if (char === "{" && depth === 0) open ??= at;
    depth += Number("([{".includes(char)) - Number(")]}".includes(char));
    const endsHere = char === ";" || (char === "}" && !/^\s*[;.]|^\s*else\b/.test(code.slice(at + 1, at + 40)));
    if (depth === 0 && (endsHere || (char === "]" && code.startsWith("#!", start)))) return { open, end: at + 1 };
  }
  return { open, end: limit };
}

function outlineOf(text: string): Outline {
  const code = codeOf(text);
  const outline: Outline = { items: [], docs: [], ends: new Map() };
  function read(from: number, limit: number, block: string): void {
    outline.ends.set(block, limit);
    for (let at = from; at < limit; ) {
      const offset = code.slice(at, limit).search(/\S/);
      if (offset < 0) return;
      const start = at + offset;
      const { open, end } = extentOf(code, start, limit);
      const head = code.slice(start, open ?? end);
      const heading = head
        .replace(/#!?\[[^\]]*\]/g, "")
        .replace(/\s+/g, " ")
        .trim();
      const key = `${block}/${ITEM.exec(heading)?.[0] ?? heading}`;
      // Doc comments before an item go with it, since one that documents nothing does not compile.
      const documented = at + (/^[ \t]*\/\/\//m.exec(text.slice(at, start))?.index ?? offset);
      if (TEST_ATTRIBUTE.test(head)) outline.items.push({ key, block, start: documented, end });
      else {
        for (const { 0: doc, 1: mark, index } of text
          .slice(at, open ?? end)
          .matchAll(/^[ \t]*\/\/([/!]).*(?:\r?\n[ \t]*\/\/\1.*)*/gm))
          outline.docs.push({
            key: mark === "!" ? block : key,
            block,
            start: at + index,
            end: at + index + doc.length,
          });
        if (open !== undefined && /^(pub(\(.*?\))? )?(unsafe )?(mod|impl|trait)\b/.test(heading))
          read(open + 1, end - 1, key);
      }
      at = end;
    }
  }
  read(0, text.length, "");
  return outline;
}

/** Takes the first part with this key out of the list. */
function take(parts: Part[], key: string): Part | undefined {
  const at = parts.findIndex((part) => part.key === key);
  return at < 0 ? undefined : parts.splice(at, 1)[0];
}

const examplesIn = (doc: string): string => (doc.match(/```[\s\S]*?```/g) ?? []).join("\n");

/** Returns the doc comments of these files' items that have examples, by the item. */
export function oldDocsOf(texts: string[]): Map<string, string> {
  const docs = texts.flatMap((text) =>
    outlineOf(text)
      .docs.filter(({ key, block }) => key !== block)
      .map(({ key, start, end }): [string, string] => [key, text.slice(start, end)]),
  );
  return new Map(docs.filter(([, doc]) => examplesIn(doc) !== ""));
}

/**
 * Returns `text` with its inline tests, and the doctests of the items that it still has, as `base` wrote them.
 * `elsewhere` has the old doc comments of items that may have come from other files.
 */
export function withOldRustTests(base: string, text: string, elsewhere?: Map<string, string>): string {
  const [old, now] = [outlineOf(base), outlineOf(text)];
  const was = (part: Part | undefined): string => (part ? base.slice(part.start, part.end) : "");
  const edits = now.items.map(({ key, start, end }) => ({ start, end, text: was(take(old.items, key)) }));
  for (const part of old.items) {
    const end = now.ends.get(part.block);
    if (end !== undefined) edits.push({ start: end, end, text: `\n${was(part)}\n` });
  }
  for (const { key, start, end } of now.docs) {
    const doc = was(take(old.docs, key)) || (elsewhere?.get(key) ?? "");
    if (examplesIn(doc) !== "" && examplesIn(doc) !== examplesIn(text.slice(start, end)))
      edits.push({ start, end, text: doc });
  }
  return edits
    .sort((a, b) => a.start - b.start)
    .reduceRight((result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end), text);
}
