import { pathsRead } from "@rsa/compiler/template-paths";
import { getOrMake, type TEMPLATE_HELPERS } from "@rsa/schemas";
import Handlebars from "handlebars";
import QuickLRU from "quick-lru";
import { ESCAPE, type Escaping, parseEscaping } from "./escaping.ts";

const CACHED_TEMPLATES = 256;

const isObject = (value: unknown): boolean => typeof value === "object" && value !== null;

/** A list of plain values is joined by commas. Anything deeper is JSON, which loses nothing. */
function asText(value: unknown): string {
  const isDeep = Array.isArray(value) ? value.some(isObject) : isObject(value);
  return isDeep ? JSON.stringify(value) : String(value ?? "");
}

/** A helper's last argument is Handlebars' own. */
const given = (args: unknown[]): unknown[] => args.slice(0, -1);

function json(...args: unknown[]): string {
  return JSON.stringify(given(args)[0] ?? null, null, 2);
}

const HELPERS: Record<(typeof TEMPLATE_HELPERS)[number], (...args: unknown[]) => unknown> = {
  json,
  toJson: json,
  eq: (a, b) => a === b,
  gt: (a, b) => (a as number) > (b as number),
  lt: (a, b) => (a as number) < (b as number),
  formatDate(...args) {
    const [value] = given(args);
    const date = new Date(value as string);
    return value === null || Number.isNaN(date.getTime()) ? asText(value) : date.toISOString();
  },
};

const handlebars = Handlebars.create();
handlebars.registerHelper(HELPERS);
// Its output would land among a command's results.
handlebars.registerHelper("log", () => "");
handlebars.registerHelper(ESCAPE, (value: unknown, escaping: Escaping) => {
  const text = asText(value);
  return escaping === "json"
    ? JSON.stringify(text).slice(1, -1)
    : escaping === "html"
      ? Handlebars.escapeExpression(text)
      : text;
});

const compiled = new QuickLRU<string, HandlebarsTemplateDelegate>({ maxSize: CACHED_TEMPLATES });
const paths = new QuickLRU<string, string[][]>({ maxSize: CACHED_TEMPLATES });

/** Returns the paths into its variables that a template may read. */
export function pathsIn(text: string): string[][] {
  return getOrMake(paths, text, () => pathsRead(Handlebars.parseWithoutProcessing(text)));
}

export function renderTemplate(text: string, variables: object, escaping: Escaping): string {
  const template = getOrMake(compiled, `${escaping} ${text}`, () => handlebars.compile(parseEscaping(text, escaping)));
  return template(variables, { allowProtoPropertiesByDefault: false, allowProtoMethodsByDefault: false });
}
