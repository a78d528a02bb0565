/** Where the keyboard goes on from, in order of preference. */
const NEXT = ["dialog[open] .closes", "[data-first]", ".start summary", "header [aria-pressed=true]", "header button"];

/** A control is often gone once it has been used. Its focus then goes to another, and not back to the top of the page. */
export function keepFocus(): void {
  let last: Element | undefined;
  addEventListener("focusin", ({ target }) => (last = target as Element));
  new MutationObserver(() => {
    if (!last || last.checkVisibility() || ![document.body, last].includes(document.activeElement as Element)) return;
    const next = NEXT.map((selector) => document.querySelector<HTMLElement>(selector)).find(Boolean);
    next?.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
