const KIB = 1024;
const MIB = 1024 * KIB;

export const LIMITS = {
  manifestBytes: 4 * MIB,
  states: 10_000,
  stateDepth: 32,
  guardBytes: 16 * KIB,
  payloadBytes: 4 * MIB,
  payloadDepth: 64,
  hookSignalsInARow: 50,
  childrenOfACall: 1000,
  callDepth: 8,
  actionsInARow: 50,
  guardModuleMs: 120_000,
} as const;
