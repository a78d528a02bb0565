/** Names the base. `unagreed` is one that the caller gave, and that no person has agreed to yet. */
export function describeBase(name: string, unagreed?: string): string {
  const why = `${unagreed} would hide commits of this branch, so it counts only once a person agrees.`;
  return unagreed === undefined ? `The base is ${name}.` : `The base is ${name}. ${why}`;
}
