// A diff that is over the budget is judged in parts, and each of them must pass.
import { type AdapterDeclined, type Answer, type Diff, type JudgmentRequest, type Ruling, weigh } from "@rsa/schemas";
import { redactText } from "../../redact.ts";
import type { ResolvedSettings } from "../../settings-rules.ts";
import { evidenceOf } from "./evidence.ts";

type Piece = Diff["files"][number];

const MOST_PARTS = 16;
/** A smaller part would show too little of the code to judge it. */
const SMALLEST_PART_BYTES = 400;
/** The most that the list of the change's files takes in each part. */
const LONGEST_FILE_LIST = 1000;
/** What is kept free in a request for the instructions to a model. */
const INSTRUCTION_BYTES = 2048;

const encoder = new TextEncoder();
const bytesOf = (value: unknown): number => encoder.encode(JSON.stringify(value)).length;

/** Cuts a text in halves until each fits. Only a line of generated code is that long. */
function halved(text: string, room: number): string[] {
  if (text.length < 2 || bytesOf(text) <= room) return [text];
  const middle = text.length >> 1;
  return [...halved(text.slice(0, middle), room), ...halved(text.slice(middle), room)];
}

/** Puts items, in their order, into groups of at most `room` bytes. */
function packed<Item>(items: Item[], room: number, sizeOf: (item: Item) => number): Item[][] {
  const groups: Item[][] = [];
  let left = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > left) {
      groups.push([]);
      left = room;
    }
    groups.at(-1)?.push(item);
    left -= size;
  }
  return groups;
}

/** Returns a file whole if it fits, and else in pieces that each name it. */
function piecesOf({ path, patch }: Piece, room: number): Piece[] {
  if (bytesOf(patch) <= room) return [{ path, patch }];
  const heading = `(${JSON.stringify(path.slice(-40))}, continued)\n`;
  const free = room - bytesOf(`${heading}\n`);
  const lines = patch.split(/(?<=\n)/).flatMap((line) => halved(line, free));
  return packed(lines, free, (line) => bytesOf(line) - 2).map((group, index) => ({
    path,
    patch: `${index > 0 ? heading : ""}${group.join("").replace(/(?<!\n)$/, "\n")}`,
  }));
}

/** Returns a request for each part of the diff, or why it cannot be judged. */
export function partsOf(
  request: JudgmentRequest,
  { evidenceBytes, requestBytes }: ResolvedSettings,
): JudgmentRequest[] | AdapterDeclined {
  const { diff, judgment } = request;
  if (!diff) return { declined: "the judgment is about a diff, and none was given (pass it as the request's `diff`)" };
  // Half a secret has no shape, so the redaction comes before the cutting.
  const files = diff.files.map(({ path, patch }) => ({ path: redactText(path), patch: redactText(patch) }));
  const withDiff = (part: Diff): JudgmentRequest => ({ ...request, diff: part });
  const budget = Math.min(evidenceBytes, requestBytes - 2 * bytesOf(judgment.questions) - INSTRUCTION_BYTES);
  if (bytesOf(evidenceOf(withDiff({ files }))) <= budget) return [withDiff({ files })];

  const names = files.map(({ path }) => path).join(", ");
  const longest = Math.min(LONGEST_FILE_LIST, budget >> 4);
  const noteOn = (index: number, count: number): string =>
    `Part ${index + 1} of ${count}. Judge only what is here, and take what is missing to be in another part. The whole change is to: ${names.length > longest ? `${names.slice(0, longest)}…` : names}`;
  // Each part is redacted once more as it is sent, which can lengthen it a little where it was cut.
  const room = Math.floor(
    0.98 * (budget - bytesOf(evidenceOf(withDiff({ files: [], part: noteOn(MOST_PARTS, MOST_PARTS) })))),
  );
  if (room < SMALLEST_PART_BYTES)
    return {
      declined: `the other evidence leaves no room for the diff within ${budget} bytes (send a shorter payload, or raise evidenceBytes and requestBytes)`,
    };
  const size = files.reduce((sum, { patch }) => sum + bytesOf(patch), 0);
  const parts =
    size > room * MOST_PARTS
      ? undefined
      : packed(
          files.flatMap((file) => piecesOf(file, room)),
          room,
          ({ patch }) => bytesOf(patch),
        );
  if (!parts || parts.length > MOST_PARTS)
    return {
      declined: `the diff is ${size} bytes, which is more than ${MOST_PARTS} parts of ${room} hold (make a smaller change, or raise evidenceBytes and requestBytes)`,
    };
  return parts.map((part, index) => withDiff({ files: part, part: noteOn(index, parts.length) }));
}

/** Returns the answer that holds of every part: the lower score, with the lesser certainty. */
function weaker(one: Answer, other: Answer): Answer {
  const { probability: p } = one;
  const { probability: q } = other;
  const verdict = typeof one.verdict === "number" ? Math.min(one.verdict, Number(other.verdict)) : one.verdict;
  const probability = p === undefined || q === undefined ? undefined : Math.min(p, q);
  return {
    verdict,
    confidence: Math.min(one.confidence, other.confidence),
    ...(probability !== undefined && { probability }),
  };
}

/** The worst first. A no is an answer, so it counts even if another part could not be judged. */
const OUTCOMES: Ruling["outcome"][] = ["rejected", "undecided", "escalated"];

/** Returns the ruling on the whole diff. No more parts are asked about once one has failed. */
export async function ruleOnParts(
  parts: JudgmentRequest[],
  atOnce: number,
  rule: (part: JudgmentRequest) => Promise<Ruling>,
): Promise<Ruling> {
  const [{ judgment }] = parts as [JudgmentRequest];
  const rulings: Ruling[] = [];
  while (
    rulings.length < parts.length &&
    rulings.every(({ outcome }) => outcome === "passed" || outcome === "escalated")
  )
    rulings.push(...(await Promise.all(parts.slice(rulings.length, rulings.length + atOnce).map(rule))));
  const [first] = rulings as [Ruling];
  if (parts.length === 1) return first;

  const worst = OUTCOMES.map((outcome) => rulings.findIndex((ruling) => ruling.outcome === outcome)).find(
    (at) => at >= 0,
  );
  if (worst !== undefined) {
    const [ruling, paths] = [rulings[worst] as Ruling, parts[worst]?.diff?.files.map(({ path }) => path) ?? []];
    const named = `${paths.slice(0, 5).join(", ")}${paths.length > 5 ? ", …" : ""}`;
    return { ...ruling, reason: `On part ${worst + 1} of ${parts.length} of the diff (${named}): ${ruling.reason}` };
  }
  const { adapter } = first;
  if (judgment.type === "categorical" && rulings.some(({ verdict }) => verdict !== first.verdict))
    return { outcome: "undecided", adapter, reason: `The ${parts.length} parts of the diff got different labels.` };
  const answers = judgment.questions.map(({ id }) => [
    id,
    rulings.map(({ answers }) => answers?.[id] as Answer).reduce(weaker),
  ]);
  // A part that the fallback adapter decided must show in the ledger.
  const shown = rulings.find(({ fallbacks }) => fallbacks) ?? first;
  const whole = weigh(judgment, Object.fromEntries(answers), shown.adapter ?? "");
  return { ...shown, ...whole, provenance: { ...shown.provenance, parts: parts.length } };
}
