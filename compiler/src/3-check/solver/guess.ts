import { type GuardScope, isJsonObject, type JsonObject, type Node } from "@rsa/schemas";
import type { Position } from "../../machine/engine/types.ts";
import type { Need } from "../../machine/guards/needs.ts";
import { guardScope } from "../../machine/guards/scope.ts";
import { pathsRead } from "../../machine/guards/walk.ts";
import type { LoweredMachine } from "../../machine/lower/config.ts";
import { isMetBy } from "../logic/conditions.ts";
import { resultOf, THROWS } from "../logic/syntax.ts";

export interface Problem {
  machine: LoweredMachine;
  position: Position;
  signal: string;
  needs: Need[];
  /** The payload, where a hook or a runtime action sends the signal and no caller chooses it. */
  fixedPayload?: JsonObject;
}

export interface Solution {
  payload: JsonObject;
  /** Context that an earlier step has to set. */
  patch: JsonObject;
}

/** Which context keys an earlier step may be asked to set. */
export type Settable = (key: string) => boolean;

/** One guess at a solution. Immutable, so that the search can back out of it. */
export class Guess implements Solution {
  readonly payload: JsonObject;
  readonly patch: JsonObject;
  readonly #problem: Problem;
  readonly #settable: Settable;
  readonly #scope: GuardScope;

  constructor(problem: Problem, settable: Settable, chosen?: Solution) {
    const { machine, position, signal } = problem;
    const { payload = problem.fixedPayload ?? {}, patch = {} } = chosen ?? {};
    const args = { context: { ...position.context, ...patch }, event: { type: signal, payload } };
    this.payload = payload;
    this.patch = patch;
    this.#problem = problem;
    this.#settable = settable;
    this.#scope = guardScope(machine.runtime.gateInput(args, position.state, position.state));
  }

  /** Undefined where the expression throws. */
  read(node: Node): unknown {
    const result = resultOf(node, this.#scope);
    return result === THROWS ? undefined : result;
  }

  meets(need: Need): boolean {
    return isMetBy(need, resultOf(need.node, this.#scope));
  }

  /** Whether the expression reads anything that the search may set. */
  canChange(node: Node): boolean {
    const { fixedPayload } = this.#problem;
    return pathsRead(node).some(([root, key]) => {
      const isResult = root !== "payload" || key === undefined || key === "runtime_result";
      if (root !== "context") return !fixedPayload || ("runtime_result" in fixedPayload && isResult);
      return key === undefined || this.#settable(key) || this.#isPayloadField(key);
    });
  }

  /** The guess in which a name in scope has this value, if a caller can bring that about. */
  with(name: string, value: unknown): Guess | undefined {
    if (!isJsonObject(value)) return undefined;
    if (name === "event") return this.with("payload", value.payload);
    if (name === "context") return this.#withContext(value);
    const { signal: _ownedByTheRuntime, ...payload } = value;
    const { fixedPayload } = this.#problem;
    // In a signal that the run sends itself, only an action's result can vary.
    const isChoosable = !fixedPayload || ("runtime_result" in fixedPayload && Object.keys(payload).length === 1);
    return name === "payload" && isChoosable ? this.#next({ payload, patch: this.patch }) : undefined;
  }

  #isPayloadField(key: string): boolean {
    return !this.#problem.fixedPayload && this.#problem.machine.rules.contextKeys.includes(key);
  }

  /** A variable never changes its type, so a sum of numbers is not searched as if it might join texts. */
  #keepsType(key: string, value: unknown): boolean {
    const { machine, position } = this.#problem;
    return !Object.hasOwn(machine.rules.variables ?? {}, key) || typeof value === typeof position.context[key];
  }

  #withContext(context: JsonObject): Guess | undefined {
    const before = this.#scope.context;
    // Nothing that a caller sends removes a key.
    if (Object.keys(before).some((key) => !Object.hasOwn(context, key))) return undefined;
    let { payload, patch } = this;
    for (const [key, value] of Object.entries(context)) {
      if (value === before[key]) continue;
      if (this.#isPayloadField(key)) payload = { ...payload, [key]: value };
      else if (this.#settable(key) && this.#keepsType(key, value)) patch = { ...patch, [key]: value };
      else return undefined;
    }
    return this.#next({ payload, patch });
  }

  #next(chosen: Solution): Guess | undefined {
    const { machine, position, signal } = this.#problem;
    const event = { type: signal, payload: chosen.payload };
    const refusal = machine.runtime.objection({ context: position.context, event });
    return refusal === undefined ? new Guess(this.#problem, this.#settable, chosen) : undefined;
  }

  /** This guess as a caller would send it, if it still meets every need. JSON keeps no NaN and no identity. */
  solution(): Solution | undefined {
    const sent: Solution = JSON.parse(JSON.stringify({ payload: this.payload, patch: this.patch }));
    const guess = this.#next(sent);
    return guess && this.#problem.needs.every((need) => guess.meets(need)) ? sent : undefined;
  }
}
