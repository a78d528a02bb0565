const add = (sum: number, byte: number): number => Math.imul(sum ^ byte, 0x01000193);

/** FNV-1a, for where a collision does no harm and `node:crypto` would take too long to load. Definitions store it. */
export const checksum = (parts: Buffer[]): number =>
  parts.reduce((sum, part) => part.reduce(add, add(sum, 0)), 0x811c9dc5);
