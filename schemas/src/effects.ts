import type { Effect } from "./model.ts";

/** Up to class 2, an effect's guards are enough. */
export const needsSensors = (effect: Effect): boolean => effect.class >= 3;

export const needsPerson = (effect: Effect): boolean => effect.class === 4;
