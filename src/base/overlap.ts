// Lets a few steps of a loop run at once.

/** The results of `work` on each of `items`, in their order. At most `width` are under way. */
export async function* overlapping<Item, Result>(
  items: Iterable<Item>,
  width: number,
  work: (item: Item) => Promise<Result>,
): AsyncGenerator<Result> {
  const underWay: Promise<Result>[] = [];
  for (const item of items) {
    const result = work(item);
    result.catch(() => {}); // It is thrown in its turn, unless an earlier error ends the loop.
    underWay.push(result);
    if (underWay.length >= width) yield await underWay.shift()!;
  }
  for (const result of underWay) yield await result;
}
