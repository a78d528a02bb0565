import { judgeActor, type Ruling } from "rsa-statecharts/adapters";
import { whyRefused } from "rsa-statecharts/refusals";
import { createActor, waitFor } from "xstate";
import { machine, type SkillEvent, skill } from "../skills/release-note/skill.machine.ts";

function element<Kind extends HTMLElement>(selector: string): Kind {
  const found = document.querySelector<Kind>(selector);
  if (!found) throw new Error(`The page has no ${selector}.`);
  return found;
}

const draft = element<HTMLFormElement>("#draft");
const review = element<HTMLFormElement>("#review");
const status = element("[role=status]");

// A browser holds no key, so the judgment's `script` decides.
let ruling: Ruling | undefined;
const judge = judgeActor({
  onRuling(given) {
    ruling = given;
  },
});
const note = createActor(machine.provide({ actors: { judge } }));

note.subscribe((snapshot) => {
  draft.hidden = !snapshot.matches("DRAFT");
  review.hidden = !snapshot.matches("REVIEW");
  element("blockquote").textContent = snapshot.context.text ?? "";
  status.textContent = snapshot.matches("PUBLISHED") ? `Published. Reviewed by ${snapshot.context.reviewer}.` : "";
});
note.start();

async function send(event: SkillEvent): Promise<void> {
  const before = note.getSnapshot();
  note.send(event);
  await waitFor(note, (snapshot) => !snapshot.hasTag("deciding"));
  const reason = whyRefused(skill, before, event, { ruling });
  if (reason) status.textContent = reason;
}

draft.addEventListener("submit", (event) => {
  event.preventDefault();
  void send({ type: "SUBMITTED", payload: { text: String(new FormData(draft).get("text")) } });
});

review.addEventListener("submit", (event) => {
  event.preventDefault();
  void send({ type: "APPROVED", payload: { reviewer: String(new FormData(review).get("reviewer")) } });
});

review.addEventListener("reset", () => send({ type: "SENT_BACK" }));
