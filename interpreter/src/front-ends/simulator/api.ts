import { relative } from "node:path";
import { getOrMake, RsaError } from "@rsa/schemas";
import { findSkill, listSkills, skillId } from "../../workspace/locate.ts";
import { checkRunId } from "../../workspace/run-names.ts";
import { testFromEvents } from "../skill-tests/from-events.ts";
import { appendTest } from "../skill-tests/save.ts";
import { Checker } from "./checker.ts";
import { controlsOf } from "./controls.ts";
import type { Inbox } from "./inbox.ts";
import type { Api } from "./protocol.ts";
import {
  INBOX_REQUEST,
  NAMED_RUN_REQUEST,
  OVERVIEW_REQUEST,
  parseRequest,
  RUN_REQUEST,
  RUNS_REQUEST,
  SAVE_REQUEST,
  SCENE_REQUEST,
  SKILL_REQUEST,
  TESTS_REQUEST,
} from "./requests.ts";
import { sceneOf } from "./scene.ts";
import { simulate } from "./simulation.ts";
import { type FolderState, SkillFolder } from "./skill-folder.ts";
import type { StoredRuns } from "./stored-runs.ts";

export interface SimulatorOptions {
  workspace: string;
  /** A name or a folder. */
  skill?: string;
  job?: string;
}

export type Handlers = { [Name in keyof Api]: (body: unknown) => Promise<Api[Name]["reply"]> };

/** The folder of the skill that the command line names. One that is gone can still be watched, if it has runs. */
async function folderNamed(workspace: string, skill: string, runs: StoredRuns): Promise<[string, string][]> {
  try {
    return [[skillId(skill), findSkill(workspace, skill)]];
  } catch (error) {
    if (!(await runs.current(skillId(skill))).run) throw error;
    return [];
  }
}

/** A request names a skill only as a key of the list made here, so it can lead to no other file. */
export async function createApi({ workspace, skill, job }: SimulatorOptions, inbox: Inbox): Promise<Handlers> {
  const runs = inbox.own;
  const opening = { skill: skill === undefined ? skill : skillId(skill), job: job && checkRunId(job) };
  const named = skill === undefined ? [] : await folderNamed(workspace, skill, runs);
  const dirs = (): Map<string, string> => new Map([...listSkills(workspace), ...named]);
  const folders = new Map<string, SkillFolder>();
  const checker = new Checker();

  function dirOf(name: string): string {
    const dir = dirs().get(name);
    if (dir !== undefined) return dir;
    throw new RsaError("no-skill", `This workspace has no folder of a skill named ${name}.`);
  }

  const read = (name: string): FolderState =>
    getOrMake(folders, name, () => new SkillFolder(dirOf(name), checker)).read();

  return {
    async overview(body) {
      parseRequest(OVERVIEW_REQUEST, body);
      const known = dirs();
      // A ledger that cannot be read must not stop a simulation. Watching says what is wrong with it.
      const names = new Set([...known.keys(), ...(await runs.skills().catch(() => []))]);
      return { ...opening, skills: [...names].sort().map((name) => ({ name, hasFolder: known.has(name) })) };
    },
    async skill(body) {
      const { revision, builds, isChecked, remarks, fault } = read(parseRequest(SKILL_REQUEST, body).skill);
      return { revision: `${revision} ${isChecked}`, builds, isChecked, remarks, fault };
    },
    async waiting(body) {
      parseRequest(OVERVIEW_REQUEST, body);
      // The page that needs the ledger says what is wrong with it.
      return { count: await inbox.count().catch(() => 0) };
    },
    inbox: (body) => inbox.list(parseRequest(INBOX_REQUEST, body).limit),
    question(body) {
      const request = parseRequest(NAMED_RUN_REQUEST, body);
      return inbox.runsIn(request.worktree).question(request.skill, request.id);
    },
    async diff(body) {
      const request = parseRequest(NAMED_RUN_REQUEST, body);
      return { diff: await inbox.runsIn(request.worktree).diff(request.skill, request.id) };
    },
    tests(body) {
      const request = parseRequest(TESTS_REQUEST, body);
      return inbox.runsIn(request.worktree).tests(request);
    },
    runs: (body) => runs.list(parseRequest(RUNS_REQUEST, body)),
    run(body) {
      const request = parseRequest(RUN_REQUEST, body);
      return runs.current(request.skill, request.id);
    },
    family(body) {
      const request = parseRequest(RUN_REQUEST, body);
      return runs.family(request.skill, request.id);
    },
    stats: (body) => runs.stats(parseRequest(SKILL_REQUEST, body).skill),
    async scene(body) {
      const request = parseRequest(SCENE_REQUEST, body);
      const name = request.skill;
      if (typeof request.source === "string") return sceneOf(await runs.history(name, request.source), request);
      const { built } = read(name);
      if (!built) throw new RsaError("bad-skill", "The skill cannot be built. Mend its errors, and it appears here.");
      const simulated = await simulate(name, built.model, request.source);
      return { ...(await sceneOf(simulated, request)), controls: controlsOf(built, simulated) };
    },
    async save(body) {
      const request = parseRequest(SAVE_REQUEST, body);
      const { built, builds } = read(request.skill);
      if (!built || !builds) throw new RsaError("bad-skill", "The skill cannot be built. Mend its errors first.");
      const { events, question } = await simulate(request.skill, built.model, request.scenario);
      if (question) throw new RsaError("not-testable", "The last step waits for an outcome. Pick one, or step back.");
      const { yaml, steps, cutShort } = await testFromEvents(built.model, events, request.name);
      return { file: relative(workspace, appendTest(dirOf(request.skill), yaml)), steps, cutShort };
    },
  };
}
