const digit = (place: string): string =>
  Math.floor(place === "y" ? 8 + Math.random() * 4 : Math.random() * 16).toString(16);

/**
 * Spares a command `node:crypto`, which would take a tenth of its time to load. The system seeds `Math.random` for each
 * process. The library cannot rest on that, since an app's tests may replace it.
 */
export const uniqueId = (): string => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit);
