import { RsaError } from "@rsa/schemas";
import { gitIn } from "../../workspace/files/git.ts";

const FULL_HISTORY = "In GitHub Actions, check out with `fetch-depth: 0`. Elsewhere, run `git fetch --unshallow`.";

export async function tipOf(tree: string, ref: string): Promise<string> {
  const [tip] = await gitIn(tree).lines(["rev-parse", "--quiet", "--verify", "--end-of-options", `${ref}^{commit}`]);
  if (tip) return tip;
  throw new RsaError(
    "no-base",
    `${JSON.stringify(ref)} names no commit in this clone. Fetch that branch. In GitHub Actions, check out with \`fetch-depth: 0\`.`,
  );
}

export interface MergeBases {
  /** What the change is held against. */
  base: string;
  /** Where the branch itself left the base. It is older than `base` on the merge commit that CI makes. */
  fork: string;
}

export async function mergeBasesOf(tree: string, ref: string, tip: string): Promise<MergeBases> {
  const git = gitIn(tree);
  const [[base], [, first, second]] = await Promise.all([
    git.lines(["merge-base", tip, "HEAD"]),
    git.lines(["rev-parse", "HEAD", "HEAD^@"]),
  ]);
  if (!base) throw new RsaError("no-base", `HEAD and ${ref} have no commit in common in this clone. ${FULL_HISTORY}`);
  const [fork = base] = second && first === base ? await git.lines(["merge-base", tip, second]) : [];
  return { base, fork };
}
