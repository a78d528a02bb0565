import { fields, items, made, meter, operand, PRICE, payForText, reserve, spend } from "./budget.ts";
import type { Loose } from "./loose.ts";
import { payForRegex } from "./regex-cost.ts";

/** Pays for each match, and for what `replacement` makes of it. */
function payForMatches(text: string, pattern: RegExp | string, replacement: string): void {
  const references = replacement.split("$").length - 1;
  const quotesRest = /\$[`']/.test(replacement);
  const payForOne = (groups: (string | undefined)[]): void => {
    const longest = quotesRest ? text.length : Math.max(...groups.map((group) => group?.length ?? 0));
    spend(groups.length * PRICE.newObject + (replacement.length + references * longest) * PRICE.newChar);
  };
  if (typeof pattern !== "string") {
    for (const match of text.matchAll(new RegExp(pattern, `${pattern.flags.replace(/[gy]/g, "")}g`))) {
      payForOne(match);
      if (!pattern.global) return;
    }
    return;
  }
  for (let at = text.indexOf(pattern); at >= 0; at = text.indexOf(pattern, at + (pattern.length || 1))) {
    payForOne([pattern]);
    if (at === text.length) return;
  }
}

function payForSearch(text: string, name: string, [sought, second]: Loose[]): void {
  const replacement = name.startsWith("replace") && typeof second !== "function" ? String(second) : "";
  const takesRegex = /^(match|search)/.test(name) || (sought instanceof RegExp && /^(replace|split)/.test(name));
  if (takesRegex) {
    const everywhere = name === "split" || name === "matchAll";
    const given = new RegExp(sought);
    const regex = everywhere && !given.global ? new RegExp(given, `${given.flags}g`) : given;
    payForRegex(regex, text);
    payForMatches(text, regex, replacement);
    return;
  }
  const part = String(sought);
  spend(((text.length - part.length) * part.length * PRICE.scannedChar) / 8);
  if (name === "replaceAll") payForMatches(text, part, replacement);
  else if (name === "replace") reserve(replacement.split("$").length * text.length, PRICE.scannedChar);
}

function payForStringMethod(text: string, name: string, args: Loose[]): void {
  for (const arg of args) operand(arg);
  if (!/^(at|char|codePoint|slice|substr|startsWith|endsWith)/.test(name)) operand(text);
  if (name === "repeat") reserve(text.length * Number(args[0]), 0);
  else if (name === "padStart" || name === "padEnd") reserve(Number(args[0]), 0);
  else if (name === "normalize") spend(text.length * PRICE.newItem * 2);
  else if (/^(includes|indexOf|lastIndexOf|match|search|replace|split)/.test(name)) payForSearch(text, name, args);
}

function payForFlat(list: Loose[], depth: number): void {
  spend((list.length + 1) * PRICE.newItem * 3);
  if (depth >= 1) for (const item of list) if (Array.isArray(item)) payForFlat(item, depth - 1);
}

function payForArrayMethod(list: Loose[], name: string, args: Loose[]): void {
  const [first, second] = args;
  // A callback pays for each item that it sees, but it sees no hole.
  const paysByItem = typeof first === "function" && !meter.holes;
  if (name !== "at" && name !== "slice" && !paysByItem) spend(list.length / 4);
  if (/^(includes|indexOf|lastIndexOf|fill)$/.test(name)) {
    if (typeof first === "string") spend((list.length * first.length * PRICE.scannedChar) / 16);
    for (const arg of args.slice(1)) operand(arg);
  } else if (name === "concat") {
    for (const arg of args) if (Array.isArray(arg)) items(arg);
  } else if (typeof first !== "function") {
    operand(first);
    operand(second);
    if (name === "flat") payForFlat(list, first === undefined ? 1 : Number(first));
    else if (name === "entries") spend(list.length * PRICE.newObject);
    else if (name === "join") reserve(list.length * String(first ?? "").length, PRICE.newChar);
    const isSort = /^(sort|toSorted)$/.test(name);
    const passes = isSort ? Math.log2(list.length) / 2 : /^(join|toString)$/.test(name) ? 1 : 0;
    for (let pass = 0; pass < passes; pass++) payForText(list);
  }
}

/** Some methods copy or convert what their callback returns. */
function payingForResult(name: string, callback: Loose): Loose {
  if (!/^(flatMap|sort|toSorted|replace)/.test(name)) return callback;
  return (...args: Loose[]) => {
    const result = callback(...args);
    if (name !== "flatMap") return made(operand(result));
    if (Array.isArray(result)) payForFlat(result, 0);
    return result;
  };
}

/** `receiver.name(...args)`, paid for. An iterator comes back as an array. */
export function callMethod(receiver: Loose, name: string, args: Loose[]): Loose {
  spend(PRICE.newObject);
  if (typeof receiver === "string") payForStringMethod(receiver, name, args);
  else if (Array.isArray(receiver)) payForArrayMethod(receiver, name, args);
  else operand(args[0]);
  if (receiver instanceof RegExp && /^(test|exec)$/.test(name)) payForRegex(receiver, String(args[0]));
  else if (typeof receiver === "number") spend(PRICE.newObject * 4);
  const result = receiver[name](...args.map((arg) => (typeof arg === "function" ? payingForResult(name, arg) : arg)));
  if (/^(entries|keys|values|matchAll)$/.test(name)) return made(Array.from(result));
  return /^(at|find|findLast|pop|shift|reduce|reduceRight|trim.*)$/.test(name) ? result : made(result);
}

/** `builtin(...args)`, paid for. */
export function callBuiltin(builtin: Loose, args: Loose[]): Loose {
  const [first, second, third] = args;
  spend(PRICE.newObject);
  if (builtin === Array && args.length === 1 && typeof first === "number") {
    reserve(first, PRICE.newItem);
    meter.holes = true;
  } else if (builtin === Array.from) reserve(Number(operand(first?.length)), PRICE.newItem * 2);
  else if ([Object.keys, Object.values, Object.entries, Object.getOwnPropertyNames].includes(builtin)) fields(first);
  else if (builtin === Object.fromEntries) for (const entry of fields(first)) operand(entry?.[0]);
  else if (builtin === Object.hasOwn) operand(second);
  else if (builtin === JSON.parse) spend(String(operand(first)).length * PRICE.newItem * 2);
  else if (builtin === JSON.stringify) {
    // A list of keys is looked up in every object, so each of its items costs as much as a level of indent.
    const keys = Array.isArray(second) ? String(operand(second)).length : 0;
    payForText(first, keys + (third ? 10 * PRICE.newChar : 0), keys ? 1 : 0);
  } else for (const arg of args) operand(arg);
  return made(builtin(...args));
}
