import { type Draft, listIn, type Part } from "../work/draft.ts";

/** On a change, the planner adds to its assumptions and to what is set aside, and need not send them whole. */
export function spellOutAdditions(draft: Draft, part: Part): Part {
  const isRemoved = (list: string, index: number) => part.remove?.includes(`${list}:${index + 1}`);
  const joined = (list: string): unknown[] => {
    const all = [...listIn(draft, list).filter((_, index) => !isRemoved(list, index)), ...listIn(part, list)];
    return [...new Map(all.map((entry) => [JSON.stringify(entry), entry])).values()];
  };
  return { ...part, assumptions: joined("assumptions"), setAside: joined("setAside") };
}
