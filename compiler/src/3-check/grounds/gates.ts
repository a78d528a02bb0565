// The gates of a skill, sorted by what is left of each if the agent lies.
import {
  type Call,
  type Node,
  needsPerson,
  needsSensors,
  type Pointer,
  type State,
  type StatePath,
  type Transition,
} from "@rsa/schemas";
import { describeFileRule } from "../../machine/actors/file-gate.ts";
import { describeExit, describeTask } from "../../machine/actors/runtime-action.ts";
import { describeSender } from "../../machine/actors/sender-gate.ts";
import { binary, literal, member } from "../../machine/guards/build.ts";
import { isScripted } from "../../machine/guards/script.ts";
import { pathsRead, withoutEvent } from "../../machine/guards/walk.ts";
import { isPass } from "../../machine/model/chart.ts";
import { quote } from "../../machine/model/wording.ts";
import type { Analysis } from "../analysis.ts";
import { isNode } from "../logic/syntax.ts";
import type { BareMove } from "../moves.ts";
import { routesToDoubt } from "../values/assertions.ts";

export type GateKind = "fact" | "judgment" | "person" | "claim";

export interface Gate {
  type: "action" | "call" | "contract" | "guard" | "sender" | "files" | "module" | "judgment" | "effect" | "human";
  kind: GateKind;
  /** An edit must not weaken it. That is so of all but the claims that rest on the agent's word alone. */
  isHeld: boolean;
  /** The state that declares it. */
  state: StatePath;
  signal: string;
  /** Absent for an action and a call. */
  transition?: Transition;
  /** The verdict that passes a judgment with routes. */
  label?: string;
  at: Pointer;
  /** What it asks, as a clause. */
  text: string;
  /** Its part of the model. */
  form: object;
}

export const placeOfGate = ({ signal, state }: Pick<Gate, "signal" | "state">): string =>
  `${quote(signal)} in ${quote(state)}`;

/** Such an action only looks at the context, which the agent has filled. */
const READS_CONTEXT = ["expression", "json_schema"];

export class Gates {
  readonly all: Gate[] = [];
  readonly #analysis: Analysis;
  readonly #ofWork = new Map<StatePath, Gate>();
  readonly #ofTransition = new Map<Transition, Gate[]>();
  readonly #ofMove = new Map<BareMove, Gate[]>();
  /** The context keys that hold a recorded result, or are computed from one. */
  readonly #results: Set<string>;

  /** `isFirm` says whether every run of a call's child that succeeds has passed more than claims. */
  constructor(analysis: Analysis, isFirm: (call: Call) => boolean) {
    const { chart } = analysis;
    this.#analysis = analysis;
    this.#results = new Set(chart.ownedKeys());
    const assigns = chart.assignments();
    for (let size = -1; size < this.#results.size; ) {
      size = this.#results.size;
      for (const [name, { ast }] of assigns) if (this.#readsResult(ast)) this.#results.add(name);
    }
    for (const state of chart.model.states) {
      const work = this.#gateOfWork(state, isFirm);
      if (work) this.#ofWork.set(state.path, work);
      for (const transition of state.transitions) this.#ofTransition.set(transition, this.#gatesOf(state, transition));
      this.all.push(...(work ? [work] : []), ...state.transitions.flatMap((one) => this.#ofTransition.get(one) ?? []));
    }
  }

  /** The gates that a move has passed. */
  on(move: BareMove): Gate[] {
    const { from, transition, branch, signal } = move;
    if (!transition || !branch) return [];
    let gates = this.#ofMove.get(move);
    if (gates) return gates;
    const work = this.#ofWork.get(from);
    const isPassed = ({ type, label }: Gate): boolean => {
      if (type === "judgment") return isPass(branch) && label === branch.label;
      return type !== "effect" || isPass(branch);
    };
    const own = this.#ofTransition.get(transition)?.filter(isPassed) ?? [];
    gates = work?.signal === signal ? [work, ...own] : own;
    this.#ofMove.set(move, gates);
    return gates;
  }

  #readsResult(node: Node): boolean {
    return pathsRead(node)
      .map(withoutEvent)
      .some(([root, key = ""]) => (root === "context" ? this.#results.has(key) : key === "runtime_result"));
  }

  #gateOfWork({ path: state, at, action, call }: State, isFirm: (call: Call) => boolean): Gate | undefined {
    if (action) {
      const { task } = action;
      const ending = task.kind === "command" ? ` and gets ${describeExit(task)}` : ", and that succeeds";
      const text = `the runtime ${describeTask(task).join(" ")}${ending}`;
      const kind = READS_CONTEXT.includes(task.kind) ? "claim" : "fact";
      return {
        type: "action",
        kind,
        isHeld: true,
        state,
        signal: action.onSuccess,
        at: `${at}/runtime_action`,
        text,
        form: action,
      };
    }
    if (!call) return undefined;
    const isHeld = isFirm(call);
    const mayBeEmpty = isHeld && call.forEach !== undefined && !this.#hasItems(state, call.forEach.ast);
    const each = call.forEach
      ? ` for each of ${call.forEach.source.trim()}${mayBeEmpty ? ", which may be empty," : ""}`
      : "";
    const text = `a run of ${call.skill}${each} ends in ${call.succeedsIn.join(" or ") || "success"}`;
    const kind = isHeld && !mayBeEmpty ? "fact" : "claim";
    return { type: "call", kind, isHeld, state, signal: call.onSuccess, at: `${at}/call`, text, form: call };
  }

  /** A call over an empty list succeeds with no child at all. */
  #hasItems(state: StatePath, list: Node): boolean {
    if (list.kind === "array" && list.items.some(isNode)) return true;
    const { chart } = this.#analysis;
    if (!pathsRead(list).every(([root, key = ""]) => root === "context" && chart.variable(key))) return false;
    const always = { source: "", ast: binary(member(list, "length"), ">=", literal(1)) };
    return routesToDoubt(this.#analysis, { at: "", state, always }).length === 0;
  }

  #gatesOf({ path: state, at: stateAt, humanGate }: State, transition: Transition): Gate[] {
    const { at, signal, contract, guard, sender, files = [], guardModule, judgment, effect } = transition;
    const gates: Gate[] = [];
    const add = (
      type: Gate["type"],
      kind: GateKind,
      key: string,
      text: string,
      form: object,
      more: Partial<Gate> = {},
    ): void =>
      void gates.push({
        type,
        kind,
        isHeld: kind !== "claim",
        state,
        signal,
        transition,
        at: `${at}/${key}`,
        text,
        form,
        ...more,
      });

    const { chart } = this.#analysis;
    const origin = humanGate && chart.requiredOrigin(transition, chart.entryLeaf(state));
    if (humanGate && (origin === undefined || origin === "person")) {
      const text = origin ? `a person sends ${signal}` : `the agent says that the user chose ${signal}`;
      add("human", origin ? "person" : "claim", "", text, humanGate, { at: `${stateAt}/human_gate` });
    }
    const fields = Object.keys(contract?.fields ?? {});
    if (contract && fields.length > 0)
      add("contract", "claim", "payload_contract", `the payload has ${fields.join(", ")}`, contract);
    if (guard) add("guard", "claim", "guard", guard.source.trim(), { guard }, { isHeld: this.#readsResult(guard.ast) });
    if (sender) add("sender", "claim", "sender", describeSender(sender), sender, { isHeld: true });
    for (const rule of files) add("files", "fact", "files", describeFileRule(rule), rule);
    if (guardModule !== undefined) add("module", "fact", "guardFunction", `${guardModule} says yes`, { guardModule });
    if (judgment) {
      const { ask, routes, requiredContextPaths, requiredPayload } = judgment;
      const question = ask.questions.map(({ criterion }) => criterion.trim()).join(" ");
      const judge = isScripted(ask) ? "a script" : ask.optional ? "a model, if one is set up," : "a model";
      const kind = isScripted(ask) || ask.optional ? "claim" : "judgment";
      const form = { ...ask, requiredContextPaths, requiredPayload };
      for (const label of [...routes.map(([name]) => name), ...(transition.target === undefined ? [] : [undefined])]) {
        const text = `${judge} ${label === undefined ? "passes" : `answers ${label} to`} "${question}"`;
        add("judgment", kind, "judgment", text, form, { label, isHeld: !isScripted(ask) });
      }
    }
    if (effect && needsSensors(effect)) {
      const text = `the sensors${needsPerson(effect) ? " and a person" : ""} allow the effect ${effect.kind}`;
      add("effect", needsPerson(effect) ? "person" : "claim", "effect", text, effect, { isHeld: true });
    }
    return gates;
  }
}
