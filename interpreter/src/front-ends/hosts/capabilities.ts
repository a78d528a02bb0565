import type { Model } from "@rsa/schemas";
import packageJson from "../../../../package.json" with { type: "json" };

export type Transport = "mcp" | "cli";

/** The level of the skill format that runs here. Skills compare it with `min_runtime_version`. */
export const RUNTIME_VERSION = "0.22.0";

const CAPABILITIES = [
  "runtime.bootloader",
  "runtime.transport_handshake",
  "runtime.preflight",
  "runtime.accepted_update_replay",
  "state.runtime_actions",
  "state.payload_contracts",
  "context.routing",
  "judgment",
  "judgment.script",
  "judgment.adapter_evidence",
  "judgment.probability_thresholds",
  "judgment.context_paths",
  "judgment.payload_selection",
  "judgment.total_deadline",
  "evidence.local_registry",
  "evidence.reference_submission",
];

/** Jev counts only where it can be asked. */
const capabilitiesHere = (): string[] => [
  ...CAPABILITIES,
  ...(process.env.TYPESAFE_API_KEY?.trim() ? ["judgment.jev"] : []),
];

interface Capabilities {
  runtime_version: string;
  package_version: string;
  transport: Transport;
  launcher: "rsa";
  capabilities: string[];
  workspace: string;
}

export function capabilitiesOf(transport: Transport, workspace: string): Capabilities {
  return {
    runtime_version: RUNTIME_VERSION,
    package_version: packageJson.version,
    transport,
    launcher: "rsa",
    capabilities: capabilitiesHere(),
    workspace,
  };
}

interface Preflight {
  compatible: boolean;
  runtime_version: string;
  min_runtime_version?: string;
  missing_capabilities: string[];
  /** One sentence for each requirement that is not met. */
  problems: string[];
}

const numbersOf = (version: string): number[] | undefined =>
  /^(?:>=\s*|[v^~])?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:[-+].*)?$/
    .exec(version.trim())
    ?.slice(1)
    .map((part = "0") => Number(part));

function versionProblem(wanted: string): string | undefined {
  const ours = numbersOf(RUNTIME_VERSION) as number[];
  const gaps = numbersOf(wanted)?.map((part, index) => part - (ours[index] as number));
  if (!gaps) return `min_runtime_version ${JSON.stringify(wanted)} is not a version such as 0.20.0.`;
  if ((gaps.find(Boolean) ?? 0) <= 0) return undefined;
  return `The skill needs runtime ${wanted}, and this is ${RUNTIME_VERSION}.`;
}

/** Holds what a skill requires against what this runtime has. */
export function preflight({ requirements }: Model): Preflight {
  const { minRuntimeVersion, capabilities } = requirements;
  const missing = capabilities.filter((name) => !capabilitiesHere().includes(name));
  const problems = [
    minRuntimeVersion !== undefined && versionProblem(minRuntimeVersion),
    missing.length > 0 && `This runtime lacks ${missing.join(", ")}.`,
    missing.includes("judgment.jev") && "Jev needs TYPESAFE_API_KEY.",
  ].filter((problem) => typeof problem === "string");
  return {
    compatible: problems.length === 0,
    runtime_version: RUNTIME_VERSION,
    min_runtime_version: minRuntimeVersion,
    missing_capabilities: missing,
    problems,
  };
}
