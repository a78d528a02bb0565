import { z } from "zod";
import { bootloaderOf } from "../agents/bootloader.ts";
import { capabilitiesOf } from "../agents/capabilities.ts";
import { outlineOf, readModel, summarizeSkills } from "../agents/catalogue.ts";
import { abridged } from "./replies.ts";
import type { Toolbox } from "./toolbox.ts";

/** The tools that lead an agent to a skill. */
export function addSkillTools(tools: Toolbox): void {
  const { interpreter } = tools;
  const { workspace } = interpreter;

  tools.add("reactive_bootloader", {
    description: "How to drive a skill. Call it first.",
    takes: { skill_name: z.string() },
    readOnly: true,
    call: async ({ skill_name }, context) =>
      bootloaderOf(skill_name, await readModel(workspace, tools.skill(skill_name)), "mcp", tools.canAsk(context)),
  });

  tools.add("reactive_capabilities", {
    description: "This runtime's version and capabilities.",
    takes: {},
    readOnly: true,
    call: async () => capabilitiesOf("mcp", workspace),
  });

  tools.add("reactive_list_skills", {
    description: "The skills that can be called by name.",
    takes: {},
    readOnly: true,
    call: () => summarizeSkills(workspace),
  });

  tools.add("reactive_inspect", {
    description: "A skill's states and signals. Not needed to run it.",
    takes: { skill: z.string() },
    readOnly: true,
    call: async ({ skill }) => outlineOf(await readModel(workspace, tools.skill(skill))),
  });

  tools.add("reactive_context_prepare", {
    description: "Picks the skill that fits a user's message, if any, with the view of its run.",
    takes: { user_message: z.string() },
    async call({ user_message }) {
      const route = await (await import("../agents/route.ts")).routeMessage(workspace, user_message);
      if (route.route === "none") return { context_route: route, context: null };
      const job = tools.job(undefined);
      const runs = await interpreter.runs(route.skill);
      const hasRun = runs.some(({ run_id, active }) => (job === undefined ? active : run_id === job));
      const view = hasRun && (await (await tools.open(route)).view({ counted: true }));
      return { context_route: route, context: view ? abridged(view) : null };
    },
  });
}
