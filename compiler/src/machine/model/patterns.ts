import type { Node } from "@rsa/schemas";

/** Returns an author's regular expression as the guard language has it. It is in Unicode mode if it needs that. */
export function regexOf(pattern: string): Extract<Node, { kind: "regex" }> {
  const flags = /\\[pP]\{|\\u\{|[\u{10000}-\u{10FFFF}]/u.test(pattern) ? "u" : "";
  return { kind: "regex", pattern: new RegExp(pattern, flags).source, flags };
}

/** Returns the expression `/pattern/.name(text)`. */
export function onPattern(pattern: string, name: "test" | "exec", text: Node): Node {
  return { kind: "method", object: regexOf(pattern), name, args: [text], optional: false, optionalCall: false };
}
