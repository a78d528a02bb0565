// A host runs `rsa hook` before many of its tool calls, so that one does not load the other commands.
const [command, host, ...rest] = process.argv.slice(process.execArgv.includes("-e") ? 1 : 2);

if (command === "hook" && host !== undefined && !host.startsWith("-") && rest.length === 0)
  void import("../hooks/main.ts").then(({ answerHook }) => answerHook(host));
else void import("./main.ts").then(({ main }) => main(command));
