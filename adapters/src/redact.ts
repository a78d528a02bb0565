import { isJsonObject, type Json, type JsonObject } from "@rsa/schemas";

const REDACTED = "[REDACTED]";

const SECRET_WORDS =
  "(?:api|private|access|secret|signing|encryption)key|token(?!i[sz])|passw(?:or)?d|passphrase|secret(?!ar)|" +
  "authori[sz]ation|cookie|credential";
const MENTIONS_SECRET = new RegExp(SECRET_WORDS);
const ENDS_IN_SECRET = new RegExp(`(?:${SECRET_WORDS})$`);
const SHORT_SECRET_WORD = /^(?:pwd|auth|dsn)$/;
/** `secret_scan` and `token_type` tell of a secret without holding one, and a judge needs them. */
const DESCRIBING_WORD = /^(?:scan|audit|review|policy|status|count|type|name|path|file|limit|usage|length)$/;

/** What is hidden under a name. Under `text`, a number is a count (`input_tokens`, `secrets_found`) and stays. */
type Secrecy = "none" | "text" | "all";

function secrecyOf(name: string): Secrecy {
  const letters = name.toLowerCase().replace(/[^a-z]/g, "");
  if (SHORT_SECRET_WORD.test(letters) && name !== "PWD") return "text";
  if (!MENTIONS_SECRET.test(letters)) return "none";
  if (ENDS_IN_SECRET.test(letters)) return "all";
  const lastWord = name.slice(-16).match(/[A-Z]?[a-z]+$|[A-Z]+$/)?.[0] ?? "";
  return DESCRIBING_WORD.test(lastWord.toLowerCase()) ? "none" : "text";
}

// Every pattern below is linear: a run of any length is either consumed, or tried from its first character only.
const PEM_BLOCK = /-----BEGIN [A-Z0-9 ]{1,40}-----[\s\S]*?(?:(-----END [A-Z0-9 ]{1,40}-----)|(?=-----BEGIN )|$)/g;
const BASE64_LINE = /[A-Za-z0-9+/]{16}[A-Za-z0-9+/]*/g;
const BEARER = /(bearer[ \t]{1,8})(?!(?:authenticat|authori[sz]at)ion\b)[\w.~+/=-]{8}[\w.~+/=-]*/gi;
const URL_PASSWORD = /(:\/\/[^\s:/@"']{0,128}:)[^\s/"']{1,256}@/g;
const JWT = /(?<=^|[^\w-]|\\[nrt])eyJ[\w-]+\.[\w-]+\.[\w-]*/g;
const VENDOR_PREFIXES = [
  "sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|AIza|ya29\\.|pypi-|dop_v1_",
  "(?:npm|hf)_(?=[A-Za-z0-9]{30})|A[KS]IA(?=[A-Z0-9]{16})|SG\\.[\\w-]{22}\\.|hooks\\.slack\\.com/services/\\w{1,16}/\\w{1,16}/",
].join("|");
const VENDOR_TOKEN = new RegExp(`(?<=^|[^A-Za-z0-9]|\\\\[nrt])(?:${VENDOR_PREFIXES})[\\w-]{16}[\\w-]*`, "g");

/** `name=`, `"name": ` at any depth of JSON escaping, or `--name `. */
const ASSIGNMENT =
  /(?<![\w.-])(?:((?:(?:api|access|private) )?[\w.-]+)(?:\\{0,15}["'`]\]?)?[ \t]{0,32}(?:=>|:=|={1,3}|:(?!:))[ \t]*|(--[\w-]+)[ \t]+(?![\s-]))/gi;
/** Before a colon, these name a source file or a class of errors, as in `token.ts: …` and `TokenError: …`. */
const CODE_NAME =
  /\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|c|h|cc|cpp|php|swift|scala|exs?|vue)$|[a-z](?:Error|Exception)$/;
/** What a test runner prints after a test's name, as in `test_token: FAILED`. */
const VERDICT =
  /(?:ok|OK|FAIL(?:ED)?|PASS(?:ED)?|SKIP(?:PED)?|ERROR|failed|passed|error|warning|[A-Z][A-Za-z]{0,40}Error)(?![^\s:,])/y;
const OPENING_QUOTE = /\\{0,15}["'`]/y;
const NO_SECRET = /(?:true|false|null|none|undefined|\[\]|\{\})(?![^\s,;.)}\]\\"'])/iy;
const COUNT = /\d{1,9}(?![^\s,;:.)}\]\\"'])/y;
const WORD = /[^\s"'`]*/y;
const HEADER_VALUE = /[^\r\n"'`]*/y;
const HEADER_NAME = /(?:authori[sz]ation|cookie)$/i;
const LONGEST_BRACKETED = 4096;

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index;
  return pattern.exec(text)?.[0];
}

/** Where the quote that matches `opening` begins, else the end of the line. Each level of JSON doubles its escapes. */
function endOfQuoted(text: string, start: number, opening: string): number {
  const escapes = opening.length - 1;
  let slashes = 0;
  let index = start;
  for (; index < text.length && text[index] !== "\n"; index++) {
    if (text[index] === opening.at(-1) && slashes % (2 * escapes + 2) === escapes) return index - escapes;
    slashes = text[index] === "\\" ? slashes + 1 : 0;
  }
  return index;
}

function endOfBracketed(text: string, start: number): number {
  const limit = Math.min(text.length, start + LONGEST_BRACKETED);
  let depth = 0;
  for (let index = start; index < limit; index++) {
    if (text[index] === "[" || text[index] === "{") depth++;
    else if ((text[index] === "]" || text[index] === "}") && --depth === 0) return index + 1;
  }
  return limit;
}

/** The start and end of the secret that is assigned to `name` at `index`. They are equal if there is none. */
function secretSpan(text: string, index: number, name: string): [number, number] {
  const secrecy = secrecyOf(name);
  if (secrecy === "none" || matchAt(NO_SECRET, text, index)) return [index, index];
  if (secrecy === "text" && matchAt(COUNT, text, index)) return [index, index];
  const quote = matchAt(OPENING_QUOTE, text, index);
  if (quote) return [index + quote.length, endOfQuoted(text, index + quote.length, quote)];
  const end = index + (matchAt(HEADER_NAME.test(name) ? HEADER_VALUE : WORD, text, index)?.length ?? 0);
  return [index, text[index] === "[" || text[index] === "{" ? Math.max(end, endOfBracketed(text, index)) : end];
}

/** Whether a name and its colon tell where in the code something happened, and assign nothing. */
function isCodeLocation(text: string, { 0: head, index }: RegExpExecArray, name: string): boolean {
  if (!head.startsWith(`${name}:`) || head.includes("=")) return false;
  // A module or a task, as in `test:auth:unit`.
  const isInPath = name === "auth" && head === "auth:" && /[:/]/.test(text[index - 1] ?? "");
  return isInPath || CODE_NAME.test(name) || matchAt(VERDICT, text, index + head.length) !== undefined;
}

function redactAssignments(text: string): string {
  let result = "";
  let copied = 0;
  ASSIGNMENT.lastIndex = 0;
  for (let match = ASSIGNMENT.exec(text); match; match = ASSIGNMENT.exec(text)) {
    const name = match[1] ?? match[2] ?? "";
    if (isCodeLocation(text, match, name)) continue;
    const [start, end] = secretSpan(text, ASSIGNMENT.lastIndex, name);
    if (end <= start) continue;
    result += text.slice(copied, start) + REDACTED;
    copied = ASSIGNMENT.lastIndex = end;
  }
  return result + text.slice(copied);
}

/** A block without its end may be a mention in a log, so only what looks like key material goes. */
const redactPem = (block: string, end?: string): string =>
  end ? "[REDACTED PEM block]" : block.replace(BASE64_LINE, REDACTED);

/** Hides the secrets that it recognises in text, in linear time. Redact before cutting: half a secret has no shape. */
export function redactText(text: string): string {
  return redactAssignments(
    text
      .replace(PEM_BLOCK, redactPem)
      .replace(URL_PASSWORD, `$1${REDACTED}@`)
      .replace(BEARER, `$1${REDACTED}`)
      .replace(JWT, REDACTED)
      .replace(VENDOR_TOKEN, REDACTED),
  );
}

/** Whether a text holds a vendor's token, a JWT or a private key. Unlike a name or a URL, those are seldom mere examples. */
export function holdsToken(text: string): boolean {
  const keys = (text.match(PEM_BLOCK) ?? []).filter((block) => /PRIVATE KEY-----[^-]{100}/.test(block));
  return [...keys, ...(text.match(JWT) ?? []), ...(text.match(VENDOR_TOKEN) ?? [])].some(
    (one) => !/example|xxxx/i.test(one),
  );
}

/** Booleans, null and empty values hold no secret, and `leaked_secrets: []` is evidence. */
function redactUnder(name: string, value: Json): Json {
  // A selected path such as `credentials.name` is as secret as it was when nested.
  const levels = [name, ...name.split(".").slice(0, -1)].map(secrecyOf);
  if (levels.every((level) => level === "none")) return redact(value);
  if (typeof value === "number") return levels.includes("all") ? REDACTED : value;
  if (value === null || typeof value === "boolean" || value === "") return value;
  return typeof value === "object" && Object.keys(value).length === 0 ? value : REDACTED;
}

function redactItem(item: Json, index: number, items: Json[]): Json {
  const before = items[index - 1];
  const followsFlag = typeof before === "string" && /^--[\w-]+$/.test(before);
  const isFlag = typeof item === "string" && item.startsWith("--");
  return followsFlag && !isFlag ? redactUnder(before, item) : redact(item);
}

function redactObject(object: JsonObject): JsonObject {
  const label = object.name ?? object.key;
  return Object.fromEntries(
    Object.entries(object).map(([key, value], index) => {
      const shown = redactText(key);
      const name = key === "value" && typeof label === "string" ? label : key;
      return [shown === key ? key : `${shown} ${index}`, redactUnder(name, value)];
    }),
  );
}

/** A copy in which secrets are hidden, whether a key names them or a string holds them. */
export function redact(value: Json): Json {
  if (typeof value === "string") return redactText(value);
  if (Array.isArray(value)) return value.map(redactItem);
  return isJsonObject(value) ? redactObject(value) : value;
}
