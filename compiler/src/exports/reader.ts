// Reading a skill's manifest and its tests. This loads the YAML parser and the schemas.

export { filesOnDisk } from "../1-parse/files.ts";
export { fencedStart } from "../1-parse/front-matter.ts";
export type { RuleList } from "../2-resolve/original.ts";
export { fingerprintOf, type ReadResult, readSkill } from "../read.ts";
export { parseTests, readTests, type SkillTest, TEST_FILE, type TestFile, type TestStep } from "../read-tests.ts";
