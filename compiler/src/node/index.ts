// The small helpers for Node that all workspaces share.

export { calledFolders } from "./called-folders.ts";
export {
  changedAt,
  folderOf,
  isInside,
  isPlainSkill,
  isSkill,
  MANIFEST_FILE,
  misnamedManifest,
  namesIn,
  realPath,
  writeAtomically,
} from "./disk.ts";
export {
  BOOTLOADER_END,
  BOOTLOADER_START,
  ENTRY_FILE,
  isSkillName,
  LONGEST_DESCRIPTION,
  NAME_RULE,
} from "./entry-file.ts";
export { sha256 } from "./hash.ts";
export { enableProgress, reportProgress, withProgress } from "./progress.ts";
export { bundledSkillsFolder, folderHolding, isBundled, referencedFolder, referencedName } from "./skill-references.ts";
export { doubtAbout, findWorkspace } from "./workspace.ts";
