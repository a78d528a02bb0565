/**
 * The fewest nodes from which `next` leads to all, each with the others that it leads to. Of the nodes in a loop, the
 * first in the list stands for the rest.
 */
export function rootsOf<Node>(nodes: Node[], next: (node: Node) => Node[]): Map<Node, Node[]> {
  function sweep(starts: Node[]): Map<Node, Node[]> {
    const [seen, found] = [new Set<Node>(), new Map<Node, Node[]>()];
    for (const start of starts) {
      if (seen.has(start)) continue;
      const reached = [start];
      seen.add(start);
      for (const node of reached)
        for (const other of next(node)) if (seen.size < seen.add(other).size) reached.push(other);
      found.set(start, reached.slice(1));
    }
    return found;
  }
  // A later start of the first sweep may lead to an earlier one, and never the other way round.
  return sweep([...sweep(nodes).keys()].reverse());
}
