// Lists the declarations that generated modules take from the source, each with the others that it uses.
import { readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";

const inSource = (path) => fileURLToPath(new URL(`../src/${path}`, import.meta.url));
const LANGUAGE = readdirSync(inSource("machine/guards/runtime")).map((file) =>
  inSource(`machine/guards/runtime/${file}`),
);
const MACHINE = ["guards/scope", "lower/attempts", "lower/runtime", "lower/memory-runtime"]
  .map((file) => `machine/${file}.ts`)
  .map(inSource);

const program = ts.createProgram([...LANGUAGE, ...MACHINE], { noLib: true, noResolve: true, types: [] });
const checker = program.getTypeChecker();

/** Each declaration's name and place, by the node that its symbol points to. */
const declared = new Map();

function collect(statements, place) {
  for (const statement of statements) {
    const node = ts.isVariableStatement(statement) ? statement.declarationList.declarations[0] : statement;
    const name = node.name?.text;
    if (ts.isImportDeclaration(statement)) {
      if (statement.moduleSpecifier.text !== "xstate") continue;
      for (const one of statement.importClause.namedBindings.elements)
        declared.set(one.name.text, { name: one.name.text, place: "xstate" });
    } else if (name === "runtimeOf" || name === "memoryRuntimeOf") {
      collect(statement.body.statements, place);
    } else if (["config", "guards", "actions"].includes(name)) {
      for (const one of node.initializer.properties) declared.set(one, { name: one.name.text, place: name, node: one });
    } else if (name !== undefined) {
      // Guards and helpers alike need the type, so it stands outside the guard language's own scope.
      declared.set(node, { name, place: name === "Loose" ? "machine" : place, node: statement });
    }
  }
}

for (const file of LANGUAGE) collect(program.getSourceFile(file).statements, "language");
for (const file of MACHINE) collect(program.getSourceFile(file).statements, "machine");
const names = new Set([...declared.values()].map(({ name }) => name));
if (names.size < declared.size) throw new Error("Two of the printed declarations have one name.");

/** The key that a statement of the form `if (rules.key) …` depends on. */
function ruleOf(node) {
  const test = ts.isIfStatement(node) && !node.elseStatement ? node.expression : undefined;
  return test && ts.isPropertyAccessExpression(test) && test.expression.text === "rules" ? test.name.text : undefined;
}

function uses(node) {
  const isShorthand = ts.isShorthandPropertyAssignment(node.parent);
  const symbol = isShorthand
    ? checker.getShorthandAssignmentValueSymbol(node.parent)
    : checker.getSymbolAtLocation(node);
  const [declaration] = symbol?.declarations ?? [];
  if (!declaration || !names.has(node.text)) return false;
  // The runtime for memory takes the other runtime's functions as a parameter.
  const isHandedIn = ts.isBindingElement(declaration) && declaration.parent.parent.type?.getText() === "Runtime";
  return declared.has(declaration) || ts.isImportSpecifier(declaration) || isHandedIn;
}

/** A declaration's text, cut wherever a statement begins or ends that only some skills need. */
function partsOf(root) {
  const { text } = root.getSourceFile();
  const parts = [{ start: root.getFullStart(), uses: [] }];
  const visit = (node) => {
    const rule = ruleOf(node);
    if (rule) parts.push({ start: node.getFullStart(), uses: [], rule });
    if (ts.isIdentifier(node) && uses(node)) parts.at(-1).uses.push(node.text);
    node.forEachChild(visit);
    if (rule) parts.push({ start: node.end, uses: [] });
  };
  visit(root);
  const { character } = root.getSourceFile().getLineAndCharacterOfPosition(root.getStart());
  const margin = new RegExp(`\\r?\\n {0,${character}}`, "g");
  return parts.map(({ start, ...part }, at) => ({
    ...part,
    text: text
      .slice(start, parts[at + 1]?.start ?? root.end)
      .replace(margin, "\n")
      .replace("\nexport ", "\n"),
  }));
}

const list = [...declared.values()].map(({ node, ...rest }) => ({ ...rest, parts: node ? partsOf(node) : [] }));
writeFileSync(inSource("4-print/declarations.generated.js"), `export const DECLARATIONS = ${JSON.stringify(list)};\n`);
