import { RsaError } from "@rsa/schemas";
import { z } from "zod";
import { findSkill } from "../../workspace/locate.ts";
import { bootloaderOf } from "../hosts/bootloader.ts";
import { capabilitiesOf } from "../hosts/capabilities.ts";
import { outlineOf, readModel, summarizeSkills } from "../hosts/catalogue.ts";
import { abridged } from "./replies.ts";
import type { Toolbox } from "./toolbox.ts";

/** The tools that lead an agent to a skill. */
export function addSkillTools(tools: Toolbox): void {
  const { workspace } = tools;

  tools.add("reactive_bootloader", {
    description: "How to drive a skill. Call it first.",
    takes: { skill_name: z.string() },
    does: "reads",
    call: async ({ skill_name }, { context, session }) =>
      bootloaderOf(
        skill_name,
        {
          model: await readModel(workspace, tools.skill(skill_name)),
          dir: findSkill(workspace, tools.skill(skill_name)),
        },
        "mcp",
        tools.canAsk(context),
        session.names,
      ),
  });

  tools.add("reactive_capabilities", {
    description: "This runtime's version and capabilities.",
    takes: {},
    does: "reads",
    call: async () => capabilitiesOf("mcp", workspace),
  });

  tools.add("reactive_list_skills", {
    description: "The skills that can be called by name.",
    takes: {},
    does: "reads",
    call: () => summarizeSkills(workspace),
  });

  tools.add("reactive_inspect", {
    description: "A skill's states and signals. Not needed to run it.",
    takes: { skill: z.string() },
    does: "reads",
    call: async ({ skill }) => outlineOf(await readModel(workspace, tools.skill(skill))),
  });

  tools.add("reactive_context_prepare", {
    description: "Picks the skill that fits a user's message, if any, with the view of its run.",
    takes: { user_message: z.string() },
    does: "acts",
    async call({ user_message }, { open }) {
      const route = await (await import("../hosts/route.ts")).routeMessage(workspace, user_message);
      if (route.route === "none") return { context_route: route, context: null };
      const run = await open(route, "take-up").catch((error: unknown) => {
        if (!(error instanceof RsaError) || error.code !== "no-run") throw error;
      });
      const view = await run?.view({ counted: true });
      return { context_route: route, context: view ? abridged(view) : null };
    },
  });
}
