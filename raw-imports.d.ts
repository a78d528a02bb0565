/** `?raw` imports a file's text, in Vitest and in the bundle alike. */
declare module "*?raw" {
  const text: string;
  export default text;
}
