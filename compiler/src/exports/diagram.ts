// Drawing a skill.

export { arrowsByState, isAlternative, type Move } from "../5-draw/arrows.ts";
export { type Diagram, drawPicture, MAX_CHARACTERS } from "../5-draw/diagram.ts";
export { clip } from "../5-draw/escape.ts";
export { type Label, outcomeLabel, traitsOf, triggerLabel } from "../5-draw/labels.ts";
export { createRenderer } from "../5-draw/renderer.ts";
