import { useEffect, useState } from "preact/hooks";

/** What is being looked at. It is kept in the address, so that a reload or a copied link shows the same. */
export interface Place {
  skill?: string;
  mode?: string;
  run?: string;
  /** The event at which the run is paused. */
  at?: string;
}

/** With `replaces`, the browser's Back button skips the place that is left. */
export type Go = (place: Place, replaces?: boolean) => void;

export const addressOf = (place: Place): string =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined))}`;

const placeInAddress = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function usePlace(): [Place, Go] {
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
