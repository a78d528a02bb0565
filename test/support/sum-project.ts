/** The files of the project that the README's example starts from. */
export const projectWith = (sum) => ({
  "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "sum.js": `module.exports = (a, b) => ${sum};`,
  "test/sum.js": 'require("node:test")("adds", () => require("node:assert").equal(require("../sum.js")(1, 2), 3));',
});
