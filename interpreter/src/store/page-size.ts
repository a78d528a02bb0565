const PAGE_BYTES = 1 << 20;
const [LEAST_EVENTS, MOST_EVENTS] = [8, 1000];

/** How many events to read at a time, of a history that has `seq` of them in `bytes`. */
export function pageSizeOf({ seq, bytes }: { seq: number; bytes: number }): number {
  return Math.min(MOST_EVENTS, Math.max(LEAST_EVENTS, Math.floor((PAGE_BYTES * seq) / (bytes || 1))));
}
