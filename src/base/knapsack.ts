// The multiple-choice knapsack: one option from each group, for the least error within a size.

/** One way to store one tensor. */
export interface Option {
  readonly bytes: number;
  readonly error: number;
}

/** A choice for the groups so far. `spent` counts the bytes beyond their smallest options. */
interface Choice<T> {
  readonly spent: number;
  readonly error: number;
  readonly option?: T;
  readonly before?: Choice<T>;
}

/** Choices closer in size than this fraction of the spare bytes count as equally large. */
const RESOLUTION = 2 ** -14;

/** The size of a group's smallest option. */
export function leastBytes(options: readonly Pick<Option, "bytes">[]): number {
  return Math.min(...options.map(({ bytes }) => bytes));
}

/**
 * Chooses by dynamic programming over sizes. `spare` is what may be spent beyond the smallest
 * option of every group. It is never exceeded, and the choice is at least as good as any that
 * leaves `RESOLUTION` of it unspent per group.
 */
export function cheapestChoice<T extends Option>(groups: readonly T[][], spare: number): T[] {
  const slotBytes = Math.max(1, spare * RESOLUTION);
  let front: Choice<T>[] = [{ spent: 0, error: 0 }];
  for (const options of groups) {
    const least = leastBytes(options);
    const slots = new Array<Choice<T>>(1 / RESOLUTION + 1);
    for (const before of front) {
      for (const option of options) {
        const spent = before.spent + option.bytes - least;
        const error = before.error + option.error;
        const slot = Math.ceil(spent / slotBytes);
        if (spent > spare || slots[slot]?.error <= error) continue;
        slots[slot] = { spent, error, option, before };
      }
    }
    front = [];
    slots.forEach((choice) => {
      if (front.length === 0 || choice.error < front.at(-1)!.error) front.push(choice);
    });
  }
  const chosen: T[] = [];
  for (let choice = front.at(-1)!; choice.before; choice = choice.before) {
    chosen.push(choice.option!);
  }
  return chosen.reverse();
}
