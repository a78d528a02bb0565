// A generated module holds its model without what follows from the rest, which is about half of it.
import { canonicalJson, type Model, type State, type Transition } from "@rsa/schemas";
import { parseExpression } from "../guards/parse.ts";
import { loadModel, type StoredModel, storeModel } from "./stored.ts";

const MODEL: Partial<Model> = {
  contextKeys: [],
  defaultContext: {},
  contextSchema: {},
  strict: false,
  projections: [],
  invariants: [],
  requirements: { capabilities: [] },
  declaresEvidence: false,
};

function usualState({ path }: State): Partial<State> {
  const names = path.split(".");
  const parent = names.length > 1 ? { parent: names.slice(0, -1).join(".") } : {};
  const at = `/states/${names.join("/substates/")}`;
  return { name: names.at(-1), at, ...parent, tools: [], transitions: [], onEnter: [], onExit: [] };
}

function usualTransition({ at, path }: State, { signal }: Transition): Partial<Transition> {
  return { at: `${at}/transitions/${signal}`, from: path };
}

function without(usual: Record<string, unknown>, value: object): object {
  const isUsual = (key: string, item: unknown): boolean =>
    key in usual && canonicalJson(item) === canonicalJson(usual[key]);
  return Object.fromEntries(Object.entries(value).filter(([key, item]) => !isUsual(key, item)));
}

function shorten(model: Model): Model {
  const states = model.states.map((state) => {
    const transitions = state.transitions.map((one) =>
      without(usualTransition(state, one), { ...one, guard: one.guard?.source }),
    );
    return without(usualState(state), { ...state, transitions });
  });
  return without(MODEL, { ...model, states }) as Model;
}

function complete(packed: Model): Model {
  const states = packed.states.map((short): State => {
    const state = { ...usualState(short), ...short };
    const transitions = state.transitions.map((one): Transition => {
      const parsed = typeof one.guard === "string" ? parseExpression(one.guard) : undefined;
      if (parsed && "problem" in parsed) throw new Error(parsed.problem.message);
      return { ...usualTransition(state, one), ...one, ...(parsed && { guard: parsed.expression }) };
    });
    return { ...state, transitions };
  });
  return { ...MODEL, ...packed, states };
}

export const packModel = (model: Model): StoredModel => storeModel(model, shorten);

/** Returns the model in the text that a generated module exports as `skill.definition`. */
export const unpackModel = (definition: string): Model => loadModel(JSON.parse(definition), complete);
