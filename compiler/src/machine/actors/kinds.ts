import type { Model, Transition } from "@rsa/schemas";
import { call } from "./call.ts";
import { effectBroker } from "./effect-broker.ts";
import { fileGate } from "./file-gate.ts";
import { guardModule } from "./guard-module.ts";
import { judge } from "./judge.ts";
import type { ActorKind, Answer, AnswerPayloads, GateKind } from "./kind.ts";
import { runtimeAction } from "./runtime-action.ts";
import { senderGate } from "./sender-gate.ts";

/** The actors that decide on a transition, in the order in which they are asked. */
const GATES = { senderGate, fileGate, guardModule, judge, effectBroker };

/** Every kind of actor, by the name under which an app provides it. */
const KINDS = { ...GATES, runtimeAction, call };

type Kinds = typeof KINDS;
type InputOf<Name extends keyof Kinds> = Parameters<Kinds[Name]["offer"]>[0];
type OutputOf<Kind> = Kind extends ActorKind<never, infer Output, never> ? Output : never;

export type GateName = keyof typeof GATES;

/** An actor that the machine has invoked and now waits for, with the actor's input. */
export type GateRequest<Name extends GateName = GateName> = {
  [Actor in GateName]: { actor: Actor; transition: Transition; input: InputOf<Actor> };
}[Name];
export type ActorRequest =
  GateRequest | { actor: "runtimeAction"; transition?: undefined; input: InputOf<"runtimeAction"> };
export type ActorOutput = OutputOf<Kinds[keyof Kinds]>;
export type ActorAnswer = Answer<ActorOutput>;

export const ACTOR_NAMES: string[] = Object.keys(KINDS);

// The machine gives each actor only its own input and output, so the code that steps it treats all kinds alike.
type AnyGate = GateKind<object, ActorOutput, keyof AnswerPayloads>;
export const kindOf = (name: string): ActorKind<object, ActorOutput, object> => KINDS[name as keyof Kinds];
export const gateOf = (name: string): AnyGate => GATES[name as GateName] as AnyGate;

/** The gates that a transition has. */
export function gatesOf(transition: Transition): { src: string; kind: AnyGate; subject: object }[] {
  return Object.keys(GATES).flatMap((src) => {
    const subject = gateOf(src).subjectOf(transition);
    return subject ? [{ src, kind: gateOf(src), subject }] : [];
  });
}

/** The declarations that a generated module needs for an actor. */
export function typesOfActor(name: string, model: Model): string[] {
  const { declarations } = kindOf(name).types;
  return Array.isArray(declarations) ? declarations : declarations(model);
}
