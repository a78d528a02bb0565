export type Escaping = "none" | "json" | "html";

/** The helper through which a compiled template writes each value. */
export const ESCAPE = "escapeForOutput";
