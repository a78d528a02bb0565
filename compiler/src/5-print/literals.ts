const WIDTH = 100;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Source text that is printed as it is, where anything else is printed as a value. */
export class Code {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export function quote(text: string): string {
  return JSON.stringify(text).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

function propertyName(name: string): string {
  // Only a computed key makes `__proto__` an ordinary property, and keeps tsc from typing `constructor` as Object's.
  if (name in Object.prototype) return `[${quote(name)} as string]`;
  return IDENTIFIER.test(name) ? name : quote(name);
}

export function docComment(text: string | undefined): string {
  return text?.trim() ? `/** ${text.trim().replace(/\s+/g, " ").replaceAll("*/", "*\\/")} */\n` : "";
}

export const indent = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** A bracketed list: on one line if it is short, else one item a line. */
export function block(open: string, items: string[], close: string, separator = ",", room = WIDTH - 20): string {
  if (items.length === 0) return open + close;
  const pad = open === "{" ? " " : "";
  const length = items.reduce((sum, item) => sum + item.length + 2, 0);
  if (length <= room && !items.some((item) => item.includes("\n"))) {
    return `${open}${pad}${items.join(`${separator} `)}${pad}${close}`;
  }
  return `${open}\n${items.map((item) => indent(item + separator)).join("\n")}\n${close}`;
}

/** A value as source text. Properties that are undefined are left out. */
export function literal(value: unknown): string {
  if (value instanceof Code) return value.text;
  if (typeof value === "string") return quote(value);
  if (Array.isArray(value)) return block("[", value.map(literal), "]");
  if (typeof value !== "object" || value === null) return String(value);
  return block("{", properties(value), "}");
}

/** An object with one property a line, however short. */
export function tallObject(value: object): Code {
  return new Code(block("{", properties(value), "}", ",", 0));
}

function properties(value: object): string[] {
  return Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${propertyName(key)}: ${literal(item)}`);
}

export function union(members: Iterable<string>): string {
  const distinct = [...new Set(members)];
  if (distinct.length === 0) return " never";
  const line = distinct.join(" | ");
  if (line.length <= WIDTH - 30 && !line.includes("\n")) return ` ${line}`;
  return distinct.map((member) => `\n${indent(`| ${member.replaceAll("\n", "\n  ")}`)}`).join("");
}
