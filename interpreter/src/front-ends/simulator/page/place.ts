import { useEffect, useState } from "preact/hooks";

/** What is being looked at. It is kept in the address, so that a reload or a copied link shows the same. */
export interface Route {
  skill?: string;
  mode?: string;
  run?: string;
  /** Of a waiting run that another worktree stores. */
  worktree?: string;
  /** The event at which the run is paused. */
  at?: string;
  /** Watch goes on to whichever run is active. This outlasts a reload, and stays out of the address, so that a link names one run. */
  follows?: boolean;
}

/** With `replaces`, the browser's Back button skips the place that is left. */
export type Go = (place: Route, replaces?: boolean) => void;

export const addressOf = ({ follows: _, ...place }: Route): string =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;

const placeInAddress = (): Route => ({
  ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))),
  follows: history.state?.follows,
});

export function useRoute(): [Route, Go] {
  const [place, setPlace] = useState(placeInAddress);
  useEffect(() => {
    const follow = (): void => setPlace(placeInAddress());
    // A link to the run that is being followed has this very address, so the browser would keep the flag.
    const stay = ({ target }: MouseEvent): void => {
      if ((target as Element).closest("a")?.href === location.href) history.replaceState(null, "");
    };
    addEventListener("popstate", follow);
    addEventListener("click", stay);
    return () => {
      removeEventListener("popstate", follow);
      removeEventListener("click", stay);
    };
  }, []);
  const go: Go = (next, replaces) => {
    setPlace(next);
    history[replaces ? "replaceState" : "pushState"]({ follows: next.follows }, "", addressOf(next));
  };
  return [place, go];
}
