import { isPlainName, quote } from "../machine/guards/print/printer.ts";

export { quote };

const WIDTH = 120;
/** What a list may take up of a line, since its place in the line is not known yet. */
const ROOM = 90;

/** A space at which a line may be broken. `quote` escapes it in users' text. */
export const SOFT = "\0";

/** Source text that is printed as it is, where anything else is printed as a value. */
export class Code {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Breaks each line that is too long at its soft spaces. */
export function wrap(text: string): string {
  return text.replace(/^( *).*\0.*/gm, (line, margin: string) => {
    const lines: string[] = [];
    for (const piece of line.split(SOFT)) {
      const last = lines.at(-1);
      if (last !== undefined && last.length + piece.length < WIDTH) lines[lines.length - 1] = `${last} ${piece}`;
      else lines.push(last === undefined ? piece : `${margin}  ${piece}`);
    }
    return lines.join("\n");
  });
}

/** A text in pieces, each as `print` writes it and at most `width` long, cut between words where it can be. */
export function piecesOf(text: string, width: number, print = quote): string[] {
  const pieces: string[] = [];
  let start = 0;
  do {
    const characters = [...text.slice(start, start + width)];
    // Escapes make a piece longer, by up to ten characters each.
    for (let excess = 1; excess > 0; ) {
      excess = print(characters.join("")).length - width;
      if (excess > 0) characters.length -= Math.ceil(excess / 10);
    }
    const most = characters.join("");
    const piece = start + most.length === text.length ? most : most.replace(/(?<=.[ ,\n])[^ ,\n]{1,9}$/su, "");
    pieces.push(print(piece));
    start += piece.length;
  } while (start < text.length);
  return pieces;
}

export const memberName = (name: string): string => (isPlainName(name) ? name : quote(name));

/** Only a computed key makes `__proto__` an ordinary property, and keeps tsc from typing `constructor` as Object's. */
const propertyName = (name: string): string =>
  name in Object.prototype ? `[${quote(name)} as string]` : memberName(name);

export function docComment(text: string | undefined): string {
  const words = text?.replaceAll("*/", "*\\/").match(/[^\s\0]+/g);
  return words ? `/** ${words.join(SOFT)} */\n` : "";
}

export const indent = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** A bracketed list: on one line if it is short, else one item a line. */
export function block(open: string, items: string[], close: string, separator = ",", room = ROOM): string {
  if (items.length === 0) return open + close;
  const pad = open === "{" ? " " : "";
  const length = items.reduce((sum, item) => sum + item.length + 2, 0);
  if (length <= room && !items.some((item) => item.includes("\n"))) {
    return `${open}${pad}${items.join(separator + SOFT)}${pad}${close}`;
  }
  return `${open}\n${items.map((item) => indent(item + separator)).join("\n")}\n${close}`;
}

/** A value as source text. Properties that are undefined are left out. With endless `room` it flows like prose. */
export function literal(value: unknown, room = ROOM): string {
  if (value instanceof Code) return value.text;
  if (typeof value === "string") return piecesOf(value, ROOM).join(` +${SOFT}`);
  if (Array.isArray(value))
    return block(
      "[",
      value.map((item) => literal(item, room)),
      "]",
      ",",
      room,
    );
  if (typeof value !== "object" || value === null) return String(value);
  return block("{", properties(value, room), "}", ",", room);
}

export const flowing = (value: unknown): string => literal(value, Number.POSITIVE_INFINITY);

/** An object with one property a line, however short. */
export function tallObject(value: object): Code {
  return new Code(block("{", properties(value, ROOM), "}", ",", 0));
}

function properties(value: object, room: number): string[] {
  return Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${propertyName(key)}:${typeof item === "string" ? SOFT : " "}${literal(item, room)}`);
}

/** A union after an `=`. Objects that do not fit on one line get one each. */
export function union(members: Iterable<string>): string {
  const distinct = [...new Set(members)];
  const line = distinct.join(`${SOFT}| `) || "never";
  if (line.length <= ROOM || distinct.length === 1 || distinct.some((member) => member.startsWith('"')))
    return SOFT + line;
  return distinct.map((member) => `\n${indent(`| ${member.replaceAll("\n", "\n  ")}`)}`).join("");
}
