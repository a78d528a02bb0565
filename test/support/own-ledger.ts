const REQUIRED =
  "createRun append findRun listRuns activate archive events eventByKey definition lease readValue updateValue close";

/** A ledger as a user may have written one: it has none of the optional methods. */
export const onlyRequiredMethods = (ledger) =>
  Object.fromEntries(REQUIRED.split(" ").map((method) => [method, ledger[method].bind(ledger)]));
