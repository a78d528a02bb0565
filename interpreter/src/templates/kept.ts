/** What `make` gives for `key`. The commands are built with `cli/kept-templates.ts` in its place, which keeps it on disk. */
export const kept = <Value>(_key: string, make: () => Promise<Value>): Promise<Value> => make();
