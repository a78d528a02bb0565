// What a run adds to the cascade: the diff, and its memory of what judges have said.

import type { Settings } from "@rsa/adapters/settings";
import { NOBODY, PERSON, SCRIPT, valuesAt } from "@rsa/compiler/machine";
import { sha256 } from "@rsa/compiler/node";
import {
  canonicalJson,
  type Diff,
  isJsonObject,
  type Judgment,
  type JudgmentRequest,
  type Model,
  messageOf,
  type Ruling,
  weigh,
} from "@rsa/schemas";
import type { Head } from "../history/head.ts";
import { pagesOf } from "../store/pages.ts";
import type { Store } from "../store/store.ts";
import type { RunFolders } from "../workspace/rsa-folder.ts";
import type { BaseSettings } from "./base-settings.ts";
import { currentBaseSettings } from "./base-settings.ts";
import type { FileGates } from "./file-gates.ts";

/** All that a run's judgments need. */
export interface JudgmentPorts {
  store: Store;
  head: Head;
  folders: RunFolders;
  cancelled?: AbortSignal;
  files?: Pick<FileGates, "diff">;
}

/** A change cannot switch its own review off: the base's judge stays, and so does one that the run started with. */
async function settingsFor({ diff }: Judgment, { store, folders, head }: JudgmentPorts): Promise<Settings> {
  const { files, agreed, project } = head.checkpoint;
  const base = diff || head.model.settingsFromBase ? files?.base : undefined;
  const { settings, isAgreed }: BaseSettings = base
    ? await currentBaseSettings(store, folders, base, agreed)
    : { settings: await store.settings() };
  return isAgreed ? settings : { ...settings, judge: settings.judge ?? project?.judge };
}

async function rulingsIn(store: Store, head: Head): Promise<Ruling[]> {
  const rulings: Ruling[] = [];
  for await (const page of pagesOf(store, head, { types: ["GUARD_EVALUATED"] }))
    rulings.push(...page.flatMap(({ type, payload }) => (type === "GUARD_EVALUATED" && payload.judgment) || []));
  return rulings;
}

/**
 * Returns the digest of what a judge is asked. It leaves out what a first try itself changes: the state, the recorded
 * verdicts, and the context's copies of the payload. Otherwise each no would make the evidence new.
 */
function evidenceDigest({ states }: Model, { judgment, payload, context }: JudgmentRequest, diff?: string): string {
  const verdicts = states.flatMap(({ transitions }) => transitions.flatMap((one) => one.judgment?.recordAs ?? []));
  const event: Record<string, unknown> = judgment.includePayload ? { ...valuesAt(payload, judgment.payloadPaths) } : {};
  const copies = Object.keys({ ...event, ...(isJsonObject(event.contextUpdates) && event.contextUpdates) });
  const rest = Object.entries(valuesAt(context, judgment.contextPaths)).filter(
    ([key]) => !verdicts.includes(key) && !copies.includes(key),
  );
  const questions = judgment.questions.map(({ minScore: _, ...question }) => question);
  return sha256(canonicalJson([judgment.type, questions, event, Object.fromEntries(rest), diff ?? null]));
}

function repeated(judgment: Judgment, { answers = {}, adapter = "", evidence, outcome, reason }: Ruling): Ruling {
  const ruling = weigh(judgment, answers, adapter);
  const why = outcome === ruling.outcome ? reason.replace(` ${STANDS}`, "") : ruling.reason;
  return { ...ruling, evidence, reason: `${why} ${STANDS}` };
}

const STANDS = "That answer stands, since the evidence is the same.";

const isByJudge = ({ adapter = NOBODY, answers }: Ruling): boolean =>
  answers !== undefined && ![SCRIPT, PERSON, NOBODY].includes(adapter);

/** Rules on a judgment. `verdict` is a person's, on the question that was last left undecided. */
export async function ruleOn(request: JudgmentRequest, ports: JudgmentPorts, verdict?: Ruling): Promise<Ruling> {
  const { store, head, folders } = ports;
  const { judgment } = request;
  const cascade = await store.cascade(await settingsFor(judgment, ports));
  const isForJudge = judgment.adapter !== SCRIPT && !cascade.lacksJudge(judgment);
  let diff: Diff | undefined;
  try {
    diff = judgment.diff && (isForJudge || verdict) ? await ports.files?.diff(judgment.diff) : undefined;
  } catch (error) {
    const cause = messageOf(error).replaceAll(folders.tree, ".").replaceAll(folders.workspace, ".");
    return verdict ?? { outcome: "undecided", reason: `The diff could not be made. ${cause}` };
  }
  const digest = diff && sha256(diff.files.map(({ patch }) => patch).join(""));
  const stamped = (ruling: Ruling): Ruling => (digest ? { ...ruling, diff: digest } : ruling);
  const mayRepeat = cascade.mayBeSampled(judgment);
  const earlier = mayRepeat || judgment.optional || judgment.diff ? await rulingsIn(store, head) : [];

  // A person's yes is to the diff that they were asked about, so a later edit is judged afresh.
  const askedAbout = earlier.findLast(({ outcome }) => outcome === "undecided")?.diff ?? digest;
  if (verdict && (verdict.outcome !== "passed" || askedAbout === digest)) return stamped(verdict);

  const evidence = mayRepeat ? evidenceDigest(head.model, request, digest) : undefined;
  const same = evidence && earlier.find((ruling) => ruling.evidence === evidence);
  if (same) return stamped(repeated(judgment, same));

  // A run that has had a judge cannot lose it, as when a signal is sent again from a shell that lacks the key.
  // A diff is made only for a judge, so its digest shows one that was set up and failed.
  const hasHadJudge = earlier.some(
    (ruling) => isByJudge(ruling) || (ruling.outcome === "undecided" && ruling.diff !== undefined),
  );
  const asked = {
    ...request,
    diff,
    judgment: judgment.optional && hasHadJudge ? { ...judgment, optional: false } : judgment,
  };
  // An app's own judge may edit what it is given.
  const ruling = await cascade(store.options.adapters ? structuredClone(asked) : asked, { signal: ports.cancelled });
  return stamped(ruling.answers && cascade.samples(ruling.adapter ?? "") ? { ...ruling, evidence } : ruling);
}
