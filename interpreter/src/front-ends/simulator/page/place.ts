import { useEffect, useState } from "preact/hooks";

/** What is being looked at. It is kept in the address, so that a reload or a copied link shows the same. */
export interface Route {
  skill?: string;
  mode?: string;
  run?: string;
  /** The event at which the run is paused. */
  at?: string;
}

/** With `replaces`, the browser's Back button skips the place that is left. */
export type Go = (place: Route, replaces?: boolean) => void;

export const addressOf = (place: Route): string =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;

const placeInAddress = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function useRoute(): [Route, Go] {
  const [place, setPlace] = useState(placeInAddress);
  useEffect(() => {
    const follow = (): void => setPlace(placeInAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);
  const go: Go = (next, replaces) => {
    setPlace(next);
    history[replaces ? "replaceState" : "pushState"](null, "", addressOf(next));
  };
  return [place, go];
}
