/** The part of JavaScript's standard library that a guard may use: what is pure, and the same on every machine. */

export const words = (text: string): string[] => text.split(/\s+/);
const membersOf = (owner: string, names: string): string[] => words(names).map((name) => `${owner}.${name}`);

export const SCOPE_NAMES: readonly string[] = ["payload", "context", "event", "state", "currentState"];

export const NAMESPACES: ReadonlySet<string> = new Set(words("Array String Number Boolean Math Object JSON"));

export const CONSTANTS: ReadonlySet<string> = new Set([
  ...words("undefined NaN Infinity"),
  ...membersOf("Math", "E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2"),
  ...membersOf("Number", "EPSILON MAX_SAFE_INTEGER MAX_VALUE MIN_SAFE_INTEGER MIN_VALUE NaN"),
  ...membersOf("Number", "NEGATIVE_INFINITY POSITIVE_INFINITY"),
]);

/** These look at the type of their argument, and convert nothing. */
export const TESTS: ReadonlySet<string> = new Set([
  ...words("Boolean Array.isArray"),
  ...membersOf("Number", "isFinite isInteger isNaN isSafeInteger"),
]);

/** Whether a value gives a deadline a time. Only the checker writes it, and no guard can. */
export const IS_TIME = "#isTime";

/** These read one argument only, so they can stand as callbacks: `filter(Boolean)`. */
export const UNARY_FUNCTIONS: ReadonlySet<string> = new Set([
  ...TESTS,
  ...words("String Number isFinite isNaN parseFloat Number.parseFloat"),
  ...membersOf("Object", "entries keys values"),
  ...membersOf("Math", "abs acos acosh asin asinh atan atanh cbrt ceil clz32 cos cosh exp expm1 floor fround"),
  ...membersOf("Math", "log log10 log1p log2 round sign sin sinh sqrt tan tanh trunc"),
]);

export const FUNCTIONS: ReadonlySet<string> = new Set([
  ...UNARY_FUNCTIONS,
  ...words("Array Array.from Array.of parseInt Number.parseInt JSON.parse JSON.stringify"),
  ...membersOf("String", "fromCharCode fromCodePoint"),
  ...membersOf("Object", "fromEntries getOwnPropertyNames hasOwn is"),
  ...membersOf("Math", "atan2 hypot imul max min pow"),
]);

/** Methods whose first argument must be a callback. */
export const LOOPS: ReadonlySet<string> = new Set(
  words("every filter find findIndex findLast findLastIndex flatMap map reduce reduceRight some"),
);

/** Methods that change their array, with what to use on an array that the guard did not just make. */
export const MUTATORS: ReadonlyMap<string, string> = new Map([
  ["sort", "toSorted()"],
  ["reverse", "toReversed()"],
  ["pop", "at(-1)"],
  ["shift", "at(0)"],
  ["fill", "map()"],
  ["splice", "toSpliced() or slice()"],
]);

/** Methods that return an iterator, which a guard must turn into an array at once. */
export const ITERATORS: ReadonlySet<string> = new Set(words("entries keys matchAll values"));

export const METHODS: ReadonlySet<string> = new Set([
  ...LOOPS,
  ...MUTATORS.keys(),
  ...ITERATORS,
  ...words("at concat flat includes indexOf join lastIndexOf slice toReversed toSorted toSpliced with"),
  ...words("charAt charCodeAt codePointAt endsWith match normalize padEnd padStart repeat replace replaceAll search"),
  ...words("split startsWith substr substring toLowerCase toUpperCase trim trimEnd trimStart"),
  ...words("toExponential toFixed toPrecision exec test hasOwnProperty toString valueOf"),
]);

/** Which argument of a method or function may be an arrow. Anywhere else an arrow would become a value. */
export function callbackPosition(name: string): number | undefined {
  if (LOOPS.has(name) || name === "sort" || name === "toSorted") return 0;
  return ["replace", "replaceAll", "Array.from"].includes(name) ? 1 : undefined;
}

/** The value of one of `CONSTANTS` or `FUNCTIONS`. */
export function libraryValue(name: string): unknown {
  if (!CONSTANTS.has(name) && !FUNCTIONS.has(name)) throw new Error(`${name} is not part of the guard language`);
  return name.split(".").reduce<unknown>((owner, key) => (owner as Record<string, unknown>)[key], globalThis);
}
