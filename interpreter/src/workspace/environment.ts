/**
 * What a git hook or a test runner tells its own child alone. Git's variables would point a command at the hook's
 * repository and index, and with `NODE_TEST_CONTEXT`, `node --test` runs nothing and succeeds.
 * `GIT_CONFIG_COUNT` is passed on, since it is how a CI system or a sandbox configures git everywhere.
 */
const NOT_INHERITED = new Set([
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_COMMON_DIR",
  "GIT_CONFIG",
  "GIT_CONFIG_PARAMETERS",
  "GIT_DIR",
  "GIT_GRAFT_FILE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_NAMESPACE",
  "GIT_NO_REPLACE_OBJECTS",
  "GIT_OBJECT_DIRECTORY",
  "GIT_PREFIX",
  "GIT_QUARANTINE_PATH",
  "GIT_REPLACE_REF_BASE",
  "GIT_SHALLOW_FILE",
  "GIT_WORK_TREE",
  "NODE_TEST_CONTEXT",
]);

/** Returns the environment for a process that we start. */
export const inheritedEnv = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !NOT_INHERITED.has(name)));
