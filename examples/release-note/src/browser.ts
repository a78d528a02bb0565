import { judgeActor } from "rsa-statecharts/adapters";
import { createActor, waitFor } from "xstate";
import { machine, type SkillEvent } from "../skills/release-note/skill.machine.ts";

const element = (selector: string) => document.querySelector(selector) as HTMLElement;
const draft = element("#draft") as HTMLFormElement;
const review = element("#review") as HTMLFormElement;
const status = element("[role=status]");

// A browser holds no key, so the judgment's `script` decides.
const note = createActor(machine.provide({ actors: { judge: judgeActor() } }));

note.subscribe((snapshot) => {
  draft.hidden = !snapshot.matches("DRAFT");
  review.hidden = !snapshot.matches("REVIEW");
  element("blockquote").textContent = snapshot.context.text ?? "";
  status.textContent = snapshot.matches("PUBLISHED") ? `Published. Reviewed by ${snapshot.context.reviewer}.` : "";
});
note.start();

draft.addEventListener("submit", async (event) => {
  event.preventDefault();
  note.send({ type: "SUBMITTED", payload: { text: String(new FormData(draft).get("text")) } });
  const judged = await waitFor(note, (snapshot) => !snapshot.hasTag("deciding"));
  if (judged.matches("DRAFT")) status.textContent = "Say more about what has changed.";
});

review.addEventListener("submit", (event) => {
  event.preventDefault();
  const reviewer = String(new FormData(review).get("reviewer"));
  const approval: SkillEvent = { type: "APPROVED", payload: { reviewer } };
  if (note.getSnapshot().can(approval)) note.send(approval);
  else status.textContent = "Name the reviewer.";
});

review.addEventListener("reset", () => note.send({ type: "SENT_BACK" }));
