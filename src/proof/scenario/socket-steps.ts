import { parseJson } from "../../domain/json.ts";
import { DEFAULT_ACTOR, type Json, type StepOf } from "../../domain/scenario.ts";
import { clip, findMismatch, show } from "../../rules/scenario/matchers.ts";
import { asText, durationMs, fillValue } from "../../rules/scenario/templates.ts";
import { mismatchFailure, ScenarioFailed } from "./failure.ts";
import { withDeadline } from "./patience.ts";
import { resolveHeaders, resolvePath } from "./request.ts";
import type { ScenarioState } from "./state.ts";
import type { Socket } from "./transport.ts";

type SocketStep = StepOf<"ws">;

/** `read` counts the messages that expectations have used up; `seen` those that had come by the last step's end. */
type Line = { socket: Socket; read: number; seen: number };

const TICK_MS = 25;
const TICKS_BEFORE_ADVANCING = 12;
const TICKS_IN_ALL = 160;
const QUIET_MS = 250;

const describeMessages = (messages: readonly string[]): string =>
  messages.length === 0
    ? "no message"
    : `${messages.length} message(s), ending with ${clip(messages.at(-1) ?? "", 600)}`;

/** A scenario's named WebSockets. */
export class Sockets {
  readonly #lines = new Map<string, Line>();
  readonly #state: ScenarioState;

  constructor(state: ScenarioState) {
    this.#state = state;
  }

  async run(step: SocketStep): Promise<void> {
    const state = this.#state;
    if (step.open !== undefined && !(await this.#open(step, step.open))) return;
    const line = this.#lines.get(step.ws);
    if (!line) throw new ScenarioFailed({ code: "socket_closed", summary: `Socket ${step.ws} is not open.` });
    if (step.send !== undefined) {
      this.#requireOpen(step, line);
      line.socket.send(asText(fillValue(step.send, state.scope())));
    }
    const { status, closed, ...message } = step.expect ?? {};
    if (Object.keys(message).length > 0) await this.#receive(step, line, message as Json);
    else if (step.open !== undefined || step.send !== undefined) await state.setting.transport.pause(QUIET_MS);
    if (closed && !(await this.#eventually(step, () => !line.socket.isOpen()))) {
      throw mismatchFailure({ path: `socket ${step.ws}`, expected: "closed", actual: "open" });
    }
    if (step.silent) await this.#requireSilence(step, line, durationMs(step.silent));
    line.seen = line.socket.messages.length;
    if (step.drop) line.socket.drop();
  }

  dropAll(): void {
    for (const { socket } of this.#lines.values()) socket.drop();
    this.#lines.clear();
  }

  /** False when the app refused the socket, as the step expects. */
  async #open(step: SocketStep, target: string): Promise<boolean> {
    const scope = this.#state.scope();
    const path = resolvePath(target.replace(/^GET /, ""), scope);
    const identity = this.#state.identity(step.as ?? DEFAULT_ACTOR, path);
    const headers = resolveHeaders([{ origin: scope.origin }, identity, step.headers ?? {}], scope);
    const connecting = this.#state.setting.transport.connect(scope.origin + path, headers);
    const socket = await withDeadline(`Opening ${path}`, 20_000, connecting);
    if (typeof socket !== "number") {
      this.#lines.get(step.ws)?.socket.drop();
      this.#lines.set(step.ws, { socket, read: 0, seen: 0 });
    }
    const status = typeof socket === "number" ? socket : 101;
    const mismatch = findMismatch(step.expect?.status ?? 101, status, scope, "status");
    if (mismatch) throw mismatchFailure(mismatch, `WebSocket ${path}`);
    return status === 101;
  }

  #requireOpen(step: SocketStep, { socket }: Line): void {
    if (!socket.isOpen()) throw mismatchFailure({ path: `socket ${step.ws}`, expected: "open", actual: "closed" });
  }

  /** Gives the app `within` on its own clock, and the machine as long as it may need to deliver. */
  async #eventually(step: SocketStep, holds: () => boolean): Promise<boolean> {
    for (let tick = 0; tick < TICKS_IN_ALL && !holds(); tick++) {
      if (tick === TICKS_BEFORE_ADVANCING) {
        await this.#state.settle();
        await this.#state.drive((world) => world.advance(durationMs(step.within ?? "2s")));
      }
      await this.#state.setting.transport.pause(TICK_MS);
    }
    return holds();
  }

  async #receive(step: SocketStep, line: Line, expected: Json): Promise<void> {
    const scope = this.#state.scope();
    const unread = (): string[] => line.socket.messages.slice(line.read);
    const fits = (text: string): boolean => !findMismatch(expected, { text, json: parseJson(text) ?? null }, scope, "");
    if (!(await this.#eventually(step, () => unread().some(fits)))) {
      const wanted = `a message like ${show(fillValue(expected, scope))}`;
      throw mismatchFailure({ path: `socket ${step.ws}`, expected: wanted, actual: describeMessages(unread()) });
    }
    line.read += unread().findIndex(fits) + 1;
    line.seen = line.read;
  }

  async #requireSilence(step: SocketStep, line: Line, ms: number): Promise<void> {
    if (step.open !== undefined) line.seen = line.socket.messages.length;
    await this.#state.settle();
    await this.#state.drive((world) => world.advance(ms));
    await this.#state.setting.transport.pause(QUIET_MS);
    const heard = line.socket.messages.slice(line.seen);
    if (heard.length > 0) {
      throw mismatchFailure({ path: `socket ${step.ws}`, expected: "no message", actual: describeMessages(heard) });
    }
    this.#requireOpen(step, line);
  }
}
