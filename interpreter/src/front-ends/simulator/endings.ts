// How the children of a call end in a simulation. The person says where, and with what output.
import { exampleOf } from "@rsa/compiler/checker";
import { branchesOf, type CallResult, call as callKind, chartOf, countOf } from "@rsa/compiler/machine";
import { type Json, type JsonObject, type Model, messageOf, RsaError, type StatePath } from "@rsa/schemas";
import { z } from "zod";
import { parsePayload } from "../../workspace/payload.ts";
import { outage, type WaitingCall } from "../skill-tests/memory-run.ts";
import type { Controls } from "./protocol.ts";

const ENDS = z.object({ ends: z.array(z.object({ state: z.string(), output: z.looseObject({}).optional() })) });

export function readEnds(model: Model, { call, inputs }: WaitingCall, text: string): CallResult {
  const value = parsePayload(text);
  if (!ENDS.safeParse(value).success)
    throw new RsaError("bad-payload", 'Write the ends as {"ends": [{"state": "DONE", "output": {}}]}.');
  try {
    return (callKind.given.read(value, { ...call, inputs }, { model, outage }) as { output: CallResult }).output;
  } catch (error) {
    throw new RsaError("bad-payload", messageOf(error));
  }
}

function endOf({ variables = {} }: Model, state: StatePath, input: JsonObject): Json {
  const outputs = Object.entries(variables).filter(([, { output }]) => output);
  const values = outputs.map(([name, rule]) => [name, input[name] ?? rule.initial ?? exampleOf(rule)]);
  return values.length > 0 ? { state, output: Object.fromEntries(values) } : { state };
}

export function endingsOf(model: Model, leaf: StatePath, { call, inputs }: WaitingCall): Controls["endings"] {
  const chart = chartOf(model);
  const child = chart.childOf(call);
  const finished = chartOf(child).leaves.flatMap(({ path }) => (chartOf(child).isFinished(path) ? path : []));
  const failures = finished.filter((path) => !call.succeedsIn.includes(path));
  const ending = (
    label: string,
    signal: string,
    states: StatePath[],
    ended: JsonObject[],
  ): Controls["endings"][number] => ({
    label,
    about: `${countOf(inputs.length, "run")} of ${child.name}, then ${signal}`,
    leadsTo: [
      ...new Set(
        chart
          .transitionsOn(signal, leaf)
          .flatMap(branchesOf)
          .map(({ to }) => chart.state(to).name),
      ),
    ],
    suggestions: states.map((state) => ({
      leadsTo: state,
      payload: { ends: ended.map((input) => endOf(child, state, input)) },
      passes: true,
    })),
  });
  // A child that cannot fail can still be archived.
  const failing = failures.length > 0 ? failures : [chartOf(child).entryLeaf(child.initial)];
  return [
    ending(inputs.length > 1 ? "The children succeed" : "The child succeeds", call.onSuccess, call.succeedsIn, inputs),
    ending("A child fails", call.onFailure, failing, inputs.slice(0, 1)),
  ].filter(({ suggestions }) => suggestions.length > 0);
}
