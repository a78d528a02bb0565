import { evenModule } from "./random-skills.ts";

/** A chain of hooks or actions that does not end. Only the interpreter can undo or pause one. */
export class Endless extends Error {}

function evaluate(source, scope) {
  try {
    return new Function(...Object.keys(scope), `return (${source})`)(...Object.values(scope));
  } catch {
    return false;
  }
}

/** The rules of docs/runs.md for the manifests of random-skills.ts, written the plain way and without XState. */
export class Oracle {
  constructor(manifest) {
    this.manifest = manifest;
    this.context = { ...manifest.default_context };
    this.queue = [];
    this.path = [];
    this.move(manifest.initial_state, {});
    this.rest();
  }

  get state() {
    return this.path.join(".");
  }

  node(path) {
    return path.reduce((parent, name) => (parent.substates ?? parent.states)[name], this.manifest);
  }

  send({ type, payload }) {
    const updates = payload.contextUpdates ?? {};
    if ("k" in payload && "k" in updates && payload.k !== updates.k) return false;
    if (type === "OK") return false;
    const moved = this.take(type, payload);
    this.rest();
    return moved;
  }

  rest() {
    for (let actions = 0; ; actions++) {
      for (let hooks = 0; this.queue.length > 0; hooks++) {
        if (hooks >= 50) throw new Endless();
        this.take(this.queue.shift(), {});
      }
      if (!this.actionDue) return;
      if (actions >= 50) throw new Endless();
      this.actionDue = false;
      const result = { kind: "expression", outcome: this.context.k === 1 ? "success" : "failure" };
      this.context.result = result;
      this.take(result.outcome === "success" ? "OK" : "FAILED", { runtime_result: result });
    }
  }

  take(signal, sent) {
    const payload = { ...sent, signal };
    for (let depth = this.path.length; depth > 0; depth--) {
      const state = this.path.slice(0, depth).join(".");
      const { transitions } = this.node(this.path.slice(0, depth));
      for (const { target, guard, payload_contract, guardFunction, judgment } of Object.hasOwn(transitions, signal)
        ? transitions[signal]
        : []) {
        const context = { ...this.context, ...("k" in payload ? { k: payload.k } : {}) };
        const scope = { payload, context, state, currentState: state, event: { state: this.state, payload } };
        if (payload_contract && typeof payload.n !== "number") continue;
        if (guard && !evaluate(guard, scope)) continue;
        if (guardFunction) {
          if (payload.n === 3) return false;
          const { passed, updates } = evenModule(scope);
          if (!passed) continue;
          Object.assign(context, updates);
        }
        if (judgment?.required_context_paths && context.m === undefined) continue;
        const to = judgment ? this.judge(judgment, target, scope) : target;
        if (to === undefined) return false;
        this.context = context;
        this.move(to, payload.contextUpdates);
        return true;
      }
    }
    return false;
  }

  judge({ type, criterion, routes, fallback_target, record_as }, target, scope) {
    const verdict = evaluate(criterion, scope);
    if (type === "categorical") return verdict === undefined ? undefined : (routes[verdict] ?? target);
    if (record_as) scope.context[record_as] = { verdict, confidence: 1, adapter: "script" };
    return verdict ? target : fallback_target;
  }

  move(target, contextUpdates) {
    const next = target.split(".");
    while (this.node(next).substates) next.push(this.node(next).initial_substate);
    let shared = 0;
    while (shared < next.length && next[shared] === this.path[shared]) shared++;
    for (let depth = this.path.length; depth > shared; depth--) this.run(this.node(this.path.slice(0, depth)).on_exit);
    Object.assign(this.context, contextUpdates);
    for (let depth = shared + 1; depth <= next.length; depth++) this.run(this.node(next.slice(0, depth)).on_enter);
    this.path = next;
    this.actionDue = Boolean(this.node(next).runtime_action);
  }

  run(hooks = []) {
    for (const { set_context, emit_signal } of hooks) {
      Object.assign(this.context, set_context);
      if (emit_signal) this.queue.push(emit_signal);
    }
  }
}
