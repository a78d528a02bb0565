/** Characters that end a line, are illegal in XML, or reorder the text around them. */
const INVISIBLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Noncharacter_Code_Point}\uFEFF]/gu;

/** What Mermaid's grammar, its Markdown labels or its own entity placeholders give a meaning. */
const MERMAID_SYNTAX =
  /["#$%&*:;<>@[\\\]`{}~°¶]|(?<![a-z\d])_|_(?![a-z\d])|(?<=direction)\s|^[-+=]|(?<=^\d+)[.)]|(?<=www)\./gi;

const entity = (character: string): string => `&#${character.charCodeAt(0)};`;

function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u${character.codePointAt(0)?.toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

/** A name on one line. It is quoted where spaces at its ends would otherwise vanish. */
function spelled(name: string): string {
  return visible(name !== "" && name === name.trim() ? name : `"${name}"`);
}

/** Both ends are kept, since paths and signals often differ only in their last word. */
export function clip(text: string, length: number): string {
  const characters = [...text];
  if (characters.length <= length) return text;
  const half = Math.floor((length - 1) / 2);
  return `${characters.slice(0, half).join("")}…${characters.slice(-half).join("")}`;
}

/** Text for a Mermaid label, short enough to draw. */
export function mermaidText(text: string, length = 56): string {
  return clip(spelled(text), length).replace(MERMAID_SYNTAX, (character) => entity(character).slice(1));
}

export function xmlText(text: string): string {
  return visible(text).replace(/[<>&"]/g, entity);
}

/** Prose for a Markdown heading or table cell. */
export function markdownText(text: string): string {
  return visible(oneLine(text)).replace(/[\\`*[\]<>&|~$#]|(?<![a-z\d])_|_(?![a-z\d])/gi, entity);
}

/** Code for a Markdown heading or table cell. */
export function markdownCode(text: string): string {
  const code = spelled(text);
  // Renderers disagree on whether `\\|` in a code span ends the cell. Entities mean the same to all of them.
  if (/`|\\\||<!--/.test(code)) return `<code>${markdownText(code)}</code>`;
  return `\`${code.replaceAll("|", "\\|")}\``;
}
