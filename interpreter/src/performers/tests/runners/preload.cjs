// Every Node process under the test command loads this first. In a runner's process, it adds our reporter.
const { ChildProcess } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { BIN, restoreEnvironment } = require("./shared.cjs");

const RUNNERS = [
  [/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/, "./vitest.cjs"],
  [/\/jest(-cli)?\/bin\/jest\.js$/, "./jest.cjs"],
  [/\/mocha\/bin\/_?mocha(\.js)?$/, "./mocha.cjs"],
];

function hookOfThisProcess() {
  if (process.execArgv.includes("--test")) return "./node-test.cjs";
  const [, script = ""] = process.argv;
  const file = fs.existsSync(script) ? fs.realpathSync(script).replaceAll("\\", "/") : "";
  return RUNNERS.find(([pattern]) => pattern.test(file))?.[1];
}

/** A script may replace NODE_OPTIONS. Our stand-in for `node` mends that, if it comes before Yarn's own on the PATH. */
function keepStandInsFirst() {
  const first = (list) => [BIN, ...list.split(path.delimiter).filter((entry) => entry !== BIN)].join(path.delimiter);
  process.env.PATH = first(process.env.PATH ?? "");
  const { spawn } = ChildProcess.prototype;
  ChildProcess.prototype.spawn = function (options) {
    const envPairs = options.envPairs?.map((pair) =>
      pair.startsWith("PATH=") ? `PATH=${first(pair.slice(5))}` : pair,
    );
    return spawn.call(this, { ...options, envPairs });
  };
}

const isStandIn = path.dirname(process.argv[1] ?? "") === __dirname;
if (isMainThread && !isStandIn) {
  const hook = hookOfThisProcess();
  if (hook) {
    restoreEnvironment();
    require(hook).prepare();
  } else keepStandInsFirst();
}
