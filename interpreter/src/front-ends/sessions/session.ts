import { existsSync } from "node:fs";
import { closest } from "@rsa/compiler/machine";
import { realPath } from "@rsa/compiler/node";
import { advice, getOrMake, messageOf, type Notice, RsaError, type StepNames, stepOn } from "@rsa/schemas";
import type { Driver } from "../../api/driver.ts";
import { type Interpreter, interpreterOn, type StartOptions } from "../../api/interpreter.ts";
import type { Run } from "../../api/run.ts";
import { RunHandle } from "../../api/run-handle.ts";
import { dueWork } from "../../history/due.ts";
import type { Head } from "../../history/head.ts";
import { checkSkillFolder } from "../../operations/skill-folder.ts";
import { Request } from "../../step/request.ts";
import type { Store } from "../../store/store.ts";
import { lastTreeOf, storedTree } from "../../store/tree.ts";
import { isOver } from "../../views/status.ts";
import { skillId } from "../../workspace/locate.ts";
import { prepareRsaFolder } from "../../workspace/rsa-folder.ts";
import { type Binding, bind, bindingsOf, bindingsTo, isSameRun } from "../../workspace/session-bindings.ts";
import { HOSTS, type HostName } from "../hosts/hosts.ts";
import { toolsOn } from "../hosts/tools.ts";
import { COMMAND_NAMES, toolNames } from "../wording/step-names.ts";
import { userCommandNames } from "../wording/user-commands.ts";
import { actorOf, type Caller, personIn } from "./caller.ts";
import { Placement } from "./placement.ts";
import type { Workspaces } from "./workspaces.ts";

/** `read` leaves no trace. `take-up` makes the run the session's, if it has none. `act` also brings it to the caller's tree. */
export type Intent = "read" | "take-up" | "act";

interface Found {
  store: Store;
  head: Head;
}

const isOwing = (head: Head): boolean => dueWork(head, Date.now()) !== undefined;

const nameOf = ({ host, session, at }: Binding): string =>
  `the ${host ? `${HOSTS[host as HostName].title} ` : ""}session ${session}, last active at ${new Date(at).toISOString()}`;

const realTreeOf = ({ store, head }: Found): string => realPath(lastTreeOf(store, head));

/** Finds runs for one call. It knows which run is the caller's, and which worktree they are in. */
export class Session {
  readonly #workspaces: Workspaces;
  readonly #caller: Caller;
  readonly #notices: Notice[] = [];
  readonly #placements = new Map<Store, Placement>();
  #known: Binding[] | undefined;
  #opened: Found | undefined;

  constructor(workspaces: Workspaces, caller: Caller) {
    this.#workspaces = workspaces;
    this.#caller = caller;
  }

  /** The caller's words for steps. Over MCP, a command is one that the person beside them can run as written. */
  readonly names: StepNames = (step) => {
    if (this.#caller.dirFrom === "command") return COMMAND_NAMES(step);
    const { workspace } = this.#opened?.store ?? this.#workspaces.at();
    const { home, reported = home } = new Placement(workspace, { ...this.#caller, tree: undefined });
    return toolNames(userCommandNames(workspace, reported !== home))(step);
  };

  /** The interpreter whose ledger holds the session's run of this skill. */
  interpreterOf(skill: string): Interpreter {
    return interpreterOn(this.#workspaces.at(this.#bindings(skill)[0]?.workspace), { names: this.names });
  }

  async start(skill: string, options: StartOptions): Promise<Run> {
    return (await this.#starter()).start(skill, options);
  }

  /** The run named `job`, else the session's own, else the active one. */
  async open(skill: string, job: string | undefined, intent: Intent, orStart?: StartOptions): Promise<Run> {
    const own = await this.#ownRun(skill);
    const found = job === undefined ? await this.#meantRun(skill, own, intent) : await this.#namedRun(skill, job);
    if (found) {
      this.#opened = found;
      this.#notices.push(...checkSkillFolder(found.store, found.head, skill));
      // Naming another run does not drop the one that the session is in the middle of.
      const isTakenUp = !own || isOver(own.head) || isSameRun(own.head, found.head);
      if (intent !== "read") await this.#attend(found, intent, isTakenUp, job === undefined);
      return new RunHandle(found.store, found.head, this.#driver(found.store));
    }
    if (job === undefined) await this.#checkNoChildIsMeant(skill);
    if (job === undefined && own) {
      if (orStart) return this.start(skill, orStart);
      const next = advice`Start another with ${stepOn({ skill }, "start")}.`;
      throw new RsaError("no-run", `${skill} has no active run: this session's was archived.`, { next });
    }
    if (orStart && job !== undefined) this.#notices.push(await this.#newRunNotice(skill, job));
    return (orStart ? await this.#starter() : this.interpreterOf(skill)).open(skill, { job, orStart });
  }

  /** Archives the run that `open` would give. Another session's work is ended only by name. */
  async reset(skill: string, job: string | undefined): Promise<string | undefined> {
    if (job === undefined) {
      const own = await this.#ownRun(skill);
      const found = await this.#meantRun(skill, own, "act");
      if (!found) return own ? undefined : this.interpreterOf(skill).reset(skill);
      const [holder] = found === own || isOver(found.head) ? [] : this.#othersWith(found);
      if (holder) {
        const next = advice`Start your own with ${stepOn({ skill }, "start")}, or archive theirs with ${stepOn(found.head, "reset")}.`;
        throw new RsaError("not-yours", `The active run belongs to ${nameOf(holder)}.`, { next });
      }
      job = found.head.runId;
    }
    const run = await this.open(skill, job, "read");
    await run.archive();
    return run.id;
  }

  /** Whoever forgets to name a child must not be led to start a run that no parent hears of. */
  async #checkNoChildIsMeant(skill: string): Promise<void> {
    const runs = await this.interpreterOf(skill).runs(skill, { done: false });
    const latest = runs.findLast(({ parent_run_id, archived }) => parent_run_id !== undefined && !archived);
    const found = latest && (await this.#find({ skill, runId: latest.run_id }));
    const caller = found?.head.checkpoint.caller;
    if (!caller) return;
    const next = advice`Name a child's job in every call: ${stepOn(caller, "view")} lists them.`;
    throw new RsaError("no-run", `${skill} has no active run, but children that ${caller.skill} has called.`, { next });
  }

  /** A slip in a run's name must not pass for that run. */
  async #newRunNotice(skill: string, job: string): Promise<Notice> {
    const ids = (await this.interpreterOf(skill).runs(skill)).map(({ run_id }) => run_id).reverse();
    const near = closest(job, ids) ?? ids.find((id) => id.startsWith(job) || id.endsWith(job));
    const hint = near === undefined ? "" : ` If you meant ${near}, go on with that one, and archive this.`;
    return { code: "new-run", message: `This run is new: there was none named ${job}.${hint}` };
  }

  async #starter(): Promise<Interpreter> {
    const { doubt } = this.#workspaces;
    if (doubt !== undefined) this.#notices.push({ code: "which-workspace", message: doubt });
    const store = this.#workspaces.at();
    const placement = this.#placement(store);
    const tree = await placement.ofNewRun();
    const isGuess = this.#caller.dirFrom === "server" && placement.named === undefined && tree === placement.home;
    if (isGuess && placement.trees.length > 1)
      this.#notices.push({
        code: "which-tree",
        message: `This run acts in ${tree}. If you work in another worktree, pass it as tree with a signal.`,
      });
    return interpreterOn(store, this.#driver(store));
  }

  #bindings(skill: string): Binding[] {
    const { session, dir } = this.#caller;
    this.#known ??= session === undefined ? [] : bindingsOf(session, [this.#workspaces.at().workspace, dir]);
    return this.#known.filter((one) => one.skill === skillId(skill) && this.#workspaces.admits(one.workspace));
  }

  /** Returns the session's bindings, the caller's own first. Where a host does not name subagents, their trees tell them apart. */
  #ranked(skill: string): Binding[] {
    const { agent, namesAgents, dirFrom, tree } = this.#caller;
    const rank = (one: Binding): number => {
      const { here, home } = this.#placement(this.#workspaces.at(one.workspace));
      const isKnown = dirFrom !== "server" || tree !== undefined || here !== home;
      const isHere = isKnown && one.tree === here;
      const isOwn = one.agent === agent;
      if (!namesAgents) return 2 * Number(isHere) + Number(isOwn);
      return isOwn ? 3 : one.agent === undefined ? 1 + Number(isHere) : 0;
    };
    return this.#bindings(skill).sort((a, b) => rank(b) - rank(a));
  }

  async #find({ skill, runId, workspace }: { skill: string; runId?: string; workspace?: string }) {
    const store = this.#workspaces.at(workspace);
    const head = await store.findHead(skillId(skill), runId);
    return head && { store, head };
  }

  async #ownRun(skill: string): Promise<Found | undefined> {
    const [binding] = this.#ranked(skill);
    return binding && this.#find(binding);
  }

  async #namedRun(skill: string, runId: string): Promise<Found | undefined> {
    const bindings = this.#ranked(skill);
    const { workspace } = bindings.find((one) => one.runId === runId) ?? {};
    const found = await this.#find({ skill, runId, workspace });
    return found ?? (bindings[0] && this.#find({ ...bindings[0], runId }));
  }

  async #meantRun(skill: string, own: Found | undefined, intent: Intent): Promise<Found | undefined> {
    if (own && intent === "act") await this.#checkUnambiguous(skill, own.store);
    if (own && !own.head.archived) return own;
    const active = await this.#find({ skill });
    // After a reset the next run starts afresh, and is not somebody else's.
    return own && active && this.#othersWith(active).length > 0 ? undefined : active;
  }

  /** Subagents share their parent's server, and without hooks look the same to it. */
  async #checkUnambiguous(skill: string, store: Store): Promise<void> {
    const { namesAgents, dirFrom, tree } = this.#caller;
    const bindings = this.#bindings(skill);
    if (namesAgents || dirFrom !== "server" || tree !== undefined || bindings.length < 2) return;
    const runs = await Promise.all(bindings.map((one) => this.#find(one)));
    const trees = new Set(runs.flatMap((run) => (run && !isOver(run.head) ? realTreeOf(run) : [])));
    if (trees.size > 1)
      throw this.#placement(store).question(`This session has runs of ${skill} in ${[...trees].join(" and ")}.`);
  }

  #othersWith({ store, head }: Found): Binding[] {
    return bindingsTo(store.workspace, head).filter(({ session }) => session !== this.#caller.session);
  }

  async #attend(found: Found, intent: Intent, isTakenUp: boolean, isImplied: boolean): Promise<void> {
    const { store, head } = found;
    const placement = this.#placement(store);
    const binding = this.#ranked(head.skill).find((one) => isSameRun(one, head));
    const before = realTreeOf(found);
    // A fetch does what the run owes, and so acts.
    const acts = !isOver(head) && (intent === "act" || (this.#caller.dirFrom !== "command" && isOwing(head)));
    const tree = acts ? await placement.ofRun(before, binding, () => this.#othersWith(found).length > 0) : before;
    if (tree !== before) {
      await new Request(store, head).commit((journal) => {
        journal.actor = actorOf(this.#caller);
        const stored = storedTree(store, tree);
        if (journal.head.checkpoint.tree !== stored) journal.add("TREE_CHANGED", { tree: stored }, "caller");
      });
      this.#notices.push({
        code: "tree-changed",
        message: `The run now acts in ${tree}. What it checked before, it checked in ${before}.`,
      });
    }
    if (this.#caller.session === undefined) return;
    const [holder] = binding ? [] : this.#othersWith(found);
    if (holder || (isImplied && !binding)) {
      const whose = holder ? `belongs to ${nameOf(holder)}` : "was not started in this session";
      this.#notices.push({
        code: "other-session",
        message: `This run ${whose}. Go on with it only if it is your task: otherwise start a run of your own.`,
      });
    }
    if (!isTakenUp && !(acts && binding)) return;
    const agrees = acts || (placement.here === tree && (!binding || placement.named !== undefined));
    const isOnlyRead = intent !== "act" && (await this.#isBusyElsewhere(head));
    this.#bind(found, binding, agrees ? tree : undefined, isTakenUp && !isOnlyRead, isOnlyRead);
  }

  /** Whether hooks hold the caller to another unfinished run, other than one that has called this one. */
  async #isBusyElsewhere(head: Head): Promise<boolean> {
    const { agent } = this.#caller;
    const held = (this.#known ?? []).filter((one) => !one.isOnlyRead && this.#workspaces.admits(one.workspace));
    for (const binding of [...new Set([agent, undefined])].flatMap((who) => held.filter((one) => one.agent === who))) {
      if (isSameRun(binding, head)) return false;
      const other = await this.#find(binding);
      const { caller, parentRunId } = head.checkpoint;
      if (other && !isOver(other.head)) return !(caller ? isSameRun(caller, binding) : parentRunId === binding.runId);
    }
    return false;
  }

  /** `tree` is given when the caller has chosen it. */
  #bind(
    { store, head }: Found,
    earlier: Binding | undefined,
    tree: string | undefined,
    isLatest = true,
    isOnlyRead = false,
  ): void {
    const { host, session, agent } = this.#caller;
    if (session === undefined) return;
    const { reported, named, trees } = this.#placement(store);
    const now = Date.now();
    try {
      prepareRsaFolder(store.workspace);
      bind({
        since: now,
        ...earlier,
        workspace: store.workspace,
        skill: head.skill,
        runId: head.runId,
        host,
        session,
        agent,
        ...(tree !== undefined && { tree, from: reported }),
        ...(named !== undefined && { passedOver: trees }),
        isOnlyRead: (isOnlyRead && (earlier?.agent !== agent || !earlier || earlier.isOnlyRead)) || undefined,
        at: isLatest || !earlier ? now : earlier.at,
      });
    } catch (error) {
      this.#notices.push({
        code: "session-forgotten",
        message: `This session cannot remember its run (${messageOf(error)}), so name the run in each call.`,
      });
    }
  }

  #placement(store: Store): Placement {
    return getOrMake(this.#placements, store, () => new Placement(store.workspace, this.#caller));
  }

  #driver(store: Store): Driver {
    const { host, cancelled } = this.#caller;
    const { here, reported = here } = this.#placement(store);
    return {
      names: this.names,
      cancelled,
      actor: actorOf(this.#caller),
      person: () => personIn(store.workspace),
      treeOfNewRun: () => (existsSync(here) ? storedTree(store, here) : undefined),
      adopt: (head) => this.#bind({ store, head }, undefined, realTreeOf({ store, head }) === here ? here : undefined),
      present: (view, head) => {
        const tree = realTreeOf({ store, head });

        return {
          ...view,
          ...(host && { tools: toolsOn(host, view.tools) }),
          ...((tree !== here || tree !== reported) && { tree }),
          notices: [...view.notices, ...this.#notices],
        };
      },
    };
  }
}
