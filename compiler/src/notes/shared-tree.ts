import type { Model } from "@rsa/schemas";
import { chartOf } from "../machine/model/chart.ts";
import { withCalled } from "../machine/model/stored.ts";
import { quote } from "../machine/model/wording.ts";
import type { ReadSkill } from "./rule.ts";

const hasFileGate = (model: Model): boolean =>
  withCalled(model).some(({ states }) => states.some(({ transitions }) => transitions.some(({ files }) => files)));

/** Children that are unfinished at the same time work in one tree. */
export function sharedTree({ model, document }: ReadSkill): void {
  for (const { at, call } of model.states) {
    if (!call?.forEach || call.concurrency === 1 || !hasFileGate(chartOf(model).childOf(call))) continue;
    const message = `${quote(call.skill)} has a file gate, and ${call.concurrency} of its runs work in one tree at a time.`;
    document.complain({ code: "shared-tree", message, at: `${at}/call/concurrency` });
  }
}
