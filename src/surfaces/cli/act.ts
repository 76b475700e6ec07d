import { InvalidArgumentError } from "commander";
import type { Invocation } from "./invocation.ts";

/**
 * Turns a handler into a Commander action. The handler gets the invocation, then the command's arguments and options,
 * and returns the exit code.
 */
export type Act = <Args extends unknown[]>(
  handler: (cli: Invocation, ...args: Args) => Promise<number>,
) => (...args: Args) => Promise<void>;

function numberOption(expected: string, accepts: (value: number) => boolean): (text: string) => number {
  return (text) => {
    if (/^\d*\.?\d+$/.test(text) && accepts(Number(text))) return Number(text);
    throw new InvalidArgumentError(`Give ${expected}.`);
  };
}

export const dollarsOption = numberOption("an amount in dollars above 0, like 2.50", (value) => value > 0);
export const countOption = numberOption("a whole number above 0", (value) => Number.isSafeInteger(value) && value > 0);
export const portOption = numberOption("a port from 0 to 65535", (value) => Number.isInteger(value) && value <= 65535);
export const secondsOption = numberOption("a number of seconds from 0 to 600", (value) => value <= 600);
export const repeatedOption = (value: string, earlier: string[] = []): string[] => [...earlier, value];
