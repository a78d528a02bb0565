// A run's history as a receipt holds it: what came from outside the machine, and where each turn led.

import { readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { parse } from "node:path";
import { pathToFileURL } from "node:url";
import { realPath, sha256 } from "@rsa/compiler/node";
import type { Actor, EventType, JsonObject, Model } from "@rsa/schemas";
import type { RunEvent, Turn } from "../../history/events.ts";
import { redactEvent } from "../../history/secrets.ts";
import { moduleFiles } from "../../history/skill-digest.ts";
import type { RunFolders } from "../../workspace/rsa-folder.ts";
import type { ReceiptEvent } from "./format.ts";

/** What sets a turn going, apart from a signal. */
const NOT_SIGNALS: EventType[] = [
  "SKILL_INITIALIZED",
  "RUNTIME_ACTION_RETRYING",
  "RUNTIME_ACTION_COMPLETED",
  "CALL_ENDED",
];

/** A turn with none of these left the run where it was, as a refusal does. */
const MOVING: EventType[] = [...NOT_SIGNALS, "STATE_TRANSITION", "APPROVAL_REQUESTED"];

/** A replay works these out again, or has no use for them. */
const DERIVED =
  /_HOOK$|^(HUMAN_GATE_ENTERED|EVENT_BUBBLED|GUARD_FALLBACK_TRIGGERED|RUNTIME_ACTION_(STARTED|CANCELLED|STOPPED)|APPROVAL_REQUESTED|SENSORS_OBSERVED|PROJECTION_FAILED|CHILD_RUN_.*|CALL_(?!ENDED).*)$/;

/** Of these events, it reads only these fields. */
const FIELDS: Partial<Record<EventType, string[]>> = {
  SKILL_INITIALIZED: ["input"],
  STATE_TRANSITION: ["signal", "to"],
  RUNTIME_ACTION_RETRYING: ["state", "result"],
  RUNTIME_ACTION_COMPLETED: ["state", "result"],
  CALL_ENDED: ["state", "result"],
};

/** A longer field of an action's result, such as a command's output, is kept only if the skill reads it. */
const SHORT_FIELD = 120;

const only = (object: object, isKept: (key: string, value: unknown) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key, value]) => isKept(key, value)));

/** The end of an id tells senders apart, and is of no use for taking a session up. */
const shortActor = ({ session, agent, ...names }: Actor): Actor => ({
  ...names,
  session: session?.slice(-8),
  agent: agent?.slice(-8),
});

/** Returns a function that takes this machine's folders out of each text in a value. */
export function withoutFolders({ workspace, tree }: RunFolders): <Value>(value: Value) => Value {
  const names = new Map<string, string>();
  for (const [folder, name] of [
    [tmpdir(), "$TMPDIR"],
    [homedir(), "~"],
    [workspace, "."],
    [tree, "."],
  ] as const) {
    const forms = [folder, realPath(folder)].flatMap((one) => [
      one,
      one.replaceAll("\\", "/"),
      pathToFileURL(one).pathname,
    ]);
    for (const form of folder === parse(folder).root ? [] : forms) names.set(form, name);
  }
  const escaped = [...names.keys()].sort((a, b) => b.length - a.length).map((form) => form.replace(/[^\w/]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w.-])(${escaped.join("|")})(?![\\w-])`, "g");
  const replaced = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? value.replace(pattern, (form) => names.get(form) as string) : value;
  return (value) => JSON.parse(JSON.stringify(value, replaced));
}

/** Returns a function that gives a turn as a receipt holds it, or nothing for one that it leaves out. */
export function turnShortener(model: Model, skillDir: string, folders: RunFolders): (turn: Turn) => ReceiptEvent[] {
  const relocated = withoutFolders(folders);
  const states = JSON.stringify(model.states);
  const isRead = (key: string, value: unknown): boolean =>
    JSON.stringify(value ?? null).length <= SHORT_FIELD ||
    states.includes(`"value":"${key}"`) ||
    states.includes(`.${key}"`);
  const moduleDigests = moduleFiles(model, skillDir).map((file) => sha256(readFileSync(file)));

  function shortened(event: RunEvent): ReceiptEvent {
    const { type, source, actor } = event;
    const payload = only(relocated(redactEvent(event).payload), (key) => FIELDS[type]?.includes(key) ?? true);
    if (event.type === "RUNTIME_ACTION_RETRYING" || event.type === "RUNTIME_ACTION_COMPLETED") {
      // The skill's digest stands for its files too, unless one has been edited since it ran.
      const isEdited = Object.values(event.payload.result.skill_files ?? {}).some(
        (one) => !moduleDigests.includes(one),
      );
      payload.result = only(Object(payload.result), (key, value) =>
        key === "skill_files" ? isEdited : isRead(key, value),
      );
    }
    if (event.type === "GUARD_EVALUATED" || event.type === "EFFECT_DECIDED") {
      // The question is the skill's own text, by which a replay finds its answer.
      payload.guard = event.payload.guard ?? null;
      // The skill's digest stands for a module that is still the same, whatever a checkout does to its line endings.
      if (moduleDigests.includes(String(payload.digest))) delete payload.digest;
    }
    const isSent = type === "SIGNAL_EMITTED" || type === "APPROVAL_DECIDED";
    return isSent ? { type, source, actor: actor && shortActor(actor), payload } : { type, payload };
  }
  return (turn) => {
    if (!turn.some(({ type }) => MOVING.includes(type))) return [];
    // The machine itself sends any other signal of a turn.
    const cause = NOT_SIGNALS.includes(turn[0].type) ? undefined : turn.find(({ type }) => type === "SIGNAL_EMITTED");
    const isKept = (event: RunEvent): boolean => {
      if (event.type === "SIGNAL_EMITTED") return event === cause;
      return event.type === "GUARD_EVALUATED" ? event.payload.actor !== undefined : !DERIVED.test(event.type);
    };
    return turn.filter(isKept).map(shortened);
  };
}
