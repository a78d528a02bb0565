/** First in, first out. An item that is still waiting is not added again. */
export class Queue<Item> {
  readonly #items: Item[];
  readonly #waiting: Set<Item>;
  #next = 0;

  constructor(items: Iterable<Item> = []) {
    this.#waiting = new Set(items);
    this.#items = [...this.#waiting];
  }

  get size(): number {
    return this.#waiting.size;
  }

  add(item: Item): void {
    if (!this.#waiting.has(item)) this.#items.push(item);
    this.#waiting.add(item);
  }

  take(): Item | undefined {
    if (this.size === 0) return undefined;
    const item = this.#items[this.#next++] as Item;
    this.#waiting.delete(item);
    return item;
  }
}
