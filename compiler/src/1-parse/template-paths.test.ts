import fc from "fast-check";
import Handlebars from "handlebars";
import { expect, test } from "vitest";
import { inspectTemplate } from "./template.ts";
import { readsVariable } from "./template-paths.ts";

test.each([
  ["events, {{!events}} \\{{events}} {{json 'events'}}", []],
  ["{{a.b}} {{this.c}} {{[d e]}} {{'f g'}} {{json (eq h 1) x=i}}", ["a.b", "c", "d e", "f g", "h", "i"]],
  ["{{~json this}}", [""]],
  ["{{#each .}}{{@key}}{{/each}}", [""]],
  ['{{lookup . "events"}}', [""]],
  ["{{#with @root as |all|}}{{all.events}}{{/with}}", [""]],
  ["{{#each a as |b|}}{{this}} {{b}} {{c}} {{@index}}{{else}}{{d}}{{/each}}", ["a", "d"]],
  ["{{#with a}}{{../b}} {{@root.c}} {{json ..}}{{/with}}", ["a", "b", "c", ""]],
  ["{{#if a}}{{b}}{{/if}}{{#c}}{{d}}{{/c}}", ["a", "b", "c", "d"]],
  ['{{#*inline "row"}}{{a}}{{/inline}}{{> row b}}', ["a", "b"]],
])("%s reads %j", (text, expected) => {
  const { faults, paths } = inspectTemplate(text);
  expect(faults).toEqual([]);
  expect(paths.map((path) => path.join(".")).sort()).toEqual(expected.sort());
});

test("a variable that a template is said not to read makes no difference to its output", () => {
  const paths = "a b c b.a ./c [b] this . .. ../a ../b ../../c @root @root.a @../root.b @_parent @key [] p p.a 'a'";
  const path = fc.constantFrom(...paths.split(" "));
  const value = fc.oneof(
    path,
    fc.tuple(path, path).map(([object, key]) => `(lookup ${object} ${key})`),
  );
  const { template } = fc.letrec<{ template: string }>((tie) => ({
    template: fc.oneof(
      { maxDepth: 3 },
      path.map((one) => `{{${one}}}`),
      value.map((one) => `{{~json ${one}}}`),
      fc
        .tuple(fc.constantFrom("if", "unless", "each", "with"), value, tie("template"), tie("template"))
        .map(([block, one, body, other]) => `{{#${block} ${one} as |p|}}${body}{{else}}${other}{{/${block}}}`),
      fc.tuple(path, tie("template")).map(([one, body]) => `{{#${one}}}${body}{{/${one}}}`),
      fc.tuple(value, tie("template")).map(([one, body]) => `{{#*inline "x"}}${body}{{/inline}}{{> x ${one}}}`),
    ),
  }));
  const variables = { a: true, b: { a: [1, 2], c: "a" }, c: [{ a: "b" }, { b: 3 }] };
  const helpers = { json: (one) => JSON.stringify(one) };
  function render(text, values) {
    try {
      return Handlebars.compile(text)(values, { helpers });
    } catch {
      return "fails";
    }
  }
  let spared = 0;
  fc.assert(
    fc.property(template, (text) => {
      const read = Object.entries(variables).filter(([name]) => readsVariable(inspectTemplate(text).paths, name));
      const whole = render(text, variables);
      if (read.length < 3 && whole !== "fails") spared++;
      expect(render(text, Object.fromEntries(read))).toBe(whole);
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(spared).toBeGreaterThan(100);
});
