import { z } from "zod";

export const name = z.string().min(1);
export const count = z.number().int().nonnegative();
export const list = <Item extends z.ZodType>(item: Item) => z.array(item).default([]);
