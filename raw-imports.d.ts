/** `?raw` imports a file's text, in Vitest and in the bundle alike. */
declare module "*?raw" {
  const text: string;
  export default text;
}

/** Handlebars' parser alone, which loads much sooner than the whole library, and has no types of its own. */
declare module "handlebars/dist/cjs/handlebars/compiler/base.js" {
  export function parseWithoutProcessing(text: string): unknown;
  export const parser: { lexer: { yylloc: { last_line: number; last_column: number } } };
}
