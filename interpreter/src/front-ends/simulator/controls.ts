import { suggestPayload } from "@rsa/compiler/checker";
import { branchesOf, chartOf, delayOf } from "@rsa/compiler/machine";
import type { Transition } from "@rsa/schemas";
import { type Checkpoint, fold, owedAction, positionOf } from "../../history/checkpoint.ts";
import { signalsTaken, timersOf } from "../../history/due.ts";
import { endingsOf } from "./endings.ts";
import type { Controls, Sendable } from "./protocol.ts";
import type { Simulated } from "./simulation.ts";
import type { Built } from "./skill-folder.ts";

/** Where nothing passes in this context, the payload of the checker's own run is still the best start. */
function suggestionFor(built: Built, checkpoint: Checkpoint, transition: Transition): Sendable["suggestions"][number] {
  const payload = suggestPayload(built.model, positionOf(checkpoint), transition);
  const witness = built.witnesses.find(({ from, signal }) => from === transition.from && signal === transition.signal);
  return {
    leadsTo: branchesOf(transition)[0]?.to ?? transition.from,
    payload: payload ?? witness?.payload ?? {},
    passes: payload !== undefined,
  };
}

function sendableAt(built: Built, checkpoint: Checkpoint): Sendable[] {
  const chart = chartOf(built.model);
  const leaf = checkpoint.state;
  const gate = chart.gateState(leaf)?.humanGate;
  const mapped = new Map(gate?.signals);
  return signalsTaken({ model: built.model, checkpoint }).map((signal) => {
    const tries = chart.transitionsOn(signal, leaf);
    return {
      signal,
      suggestions: tries.map((transition) => suggestionFor(built, checkpoint, transition)),
      needsPerson: tries.some((transition) => chart.requiredOrigin(transition, leaf) === "person"),
      choices: gate?.options.filter((option) => (mapped.get(option) ?? signal) === signal),
    };
  });
}

/** What the person can do next in a simulation. */
export function controlsOf(built: Built, simulated: Simulated): Controls {
  const { events, input, plays, misfit, question, waiting, now } = simulated;
  const made = { input, plays, misfit };
  if (question && !simulated.mayCancel)
    return { ...made, question, sendable: [], endings: [], waits: [], interrupts: [] };
  const { model } = built;
  const chart = chartOf(model);
  const checkpoint = fold(events);
  const interrupts = [
    { kind: "bypass", to: chart.bypassTarget(checkpoint.state) },
    { kind: "preempt", to: chart.preemptTarget(checkpoint.state) },
  ] as const;
  const { due: retry } = owedAction(checkpoint) ?? {};
  const timers = [...(retry ? [{ signal: "the next attempt", due: retry }] : []), ...timersOf({ model, checkpoint })];
  return {
    ...made,
    question,
    paused: checkpoint.actionStopped,
    sendable: sendableAt(built, checkpoint),
    endings: waiting ? endingsOf(model, checkpoint.state, waiting) : [],
    waits: timers
      .filter(({ due }) => Date.parse(due) > now)
      .map(({ signal, due }) => ({
        signal,
        delay: delayOf(Date.parse(due) - now),
      })),
    interrupts: interrupts.flatMap(({ kind, to }) =>
      to === undefined || owedAction(checkpoint) ? [] : [{ kind, to }],
    ),
  };
}
