// One Durable Object per poll. The poll is one stored record; its votes are a table, one row per voter.
// Changes await nothing but storage, so no other call can come between their read and their write,
// and the runtime holds back answers and broadcasts until the write is durable.
import { DurableObject } from "cloudflare:workers";
import { json, matchesSecret } from "./factory/http.js";
import { NO_SUCH_POLL } from "./codes.js";

const POLL_KEY = "poll";
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;
const NORMAL_CLOSURE = 1000;

/**
 * @typedef {{code: string, question: string, options: string[], hostKeyHash: string}} NewPoll
 * @typedef {NewPoll & {closed: boolean, round: number, expiresAt: number}} StoredPoll
 */

/** @extends {DurableObject<Env>} */
export class Poll extends DurableObject {
  /**
   * @param {any} ctx
   * @param {Env} env
   */
  constructor(ctx, env) {
    super(ctx, env);
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
  }

  /**
   * Gives false if this code is already in use.
   * @param {NewPoll} newPoll
   */
  async create({ code, question, options, hostKeyHash }) {
    const { storage } = this.ctx;
    if (await storage.get(POLL_KEY)) return false;
    const expiresAt = Date.now() + LIFETIME_MS;
    storage.sql.exec("CREATE TABLE IF NOT EXISTS votes (voter_id TEXT PRIMARY KEY, option INTEGER NOT NULL)");
    await Promise.all([
      storage.put(POLL_KEY, { code, question, options, hostKeyHash, closed: false, round: 1, expiresAt }),
      storage.setAlarm(expiresAt),
    ]);
    return true;
  }

  async results() {
    const poll = await this.#load();
    return poll ? this.#tally(poll) : null;
  }

  /** @param {string} voterId */
  async pick(voterId) {
    const poll = await this.#load();
    if (!poll) return null;
    const [row] = this.ctx.storage.sql.exec("SELECT option FROM votes WHERE voter_id = ?", voterId).toArray();
    return { option: row ? Number(row.option) : null, round: poll.round };
  }

  /**
   * Sets or moves this voter's single vote.
   * @param {string} voterId
   * @param {number} option
   */
  async vote(voterId, option) {
    const poll = await this.#load();
    if (!poll) return { status: 404, error: NO_SUCH_POLL };
    if (poll.closed) return { status: 409, error: "Voting closed" };
    if (!Number.isInteger(option) || option < 0 || option >= poll.options.length) {
      return { status: 400, error: "No such option" };
    }
    this.ctx.storage.sql.exec("INSERT OR REPLACE INTO votes (voter_id, option) VALUES (?, ?)", voterId, option);
    this.#broadcast(this.#tally(poll));
    return { option, round: poll.round };
  }

  /** @param {string} keyHash */
  async checkHost(keyHash) {
    const poll = await this.#load();
    if (!poll) return "missing";
    return (await matchesSecret(keyHash, poll.hostKeyHash)) ? "ok" : "wrong";
  }

  async close() {
    const poll = await this.#load();
    return poll ? this.#saveAndBroadcast({ ...poll, closed: true }) : null;
  }

  async reset() {
    const poll = await this.#load();
    if (!poll) return null;
    // Nothing is awaited between the two writes, so they are committed together.
    this.ctx.storage.sql.exec("DELETE FROM votes");
    return this.#saveAndBroadcast({ ...poll, closed: false, round: poll.round + 1 });
  }

  /** Accepts a WebSocket and sends it the current numbers. */
  async fetch() {
    const poll = await this.#load();
    if (!poll) return json({ error: NO_SUCH_POLL }, 404);
    const pair = new WebSocketPair();
    this.ctx.acceptWebSocket(pair[1]);
    trySend(pair[1], JSON.stringify(this.#tally(poll)));
    return new Response(null, { status: 101, webSocket: pair[0] });
  }

  webSocketMessage() {
    // Sockets only listen: "ping" is answered by the runtime, and anything else is ignored.
  }

  /** @param {WebSocket} socket */
  webSocketClose(socket) {
    tryClose(socket);
  }

  async alarm() {
    for (const socket of this.ctx.getWebSockets()) tryClose(socket);
    await this.ctx.storage.deleteAll();
  }

  /** @returns {Promise<StoredPoll | null>} Null if the poll was never made or has expired. */
  async #load() {
    const poll = /** @type {StoredPoll | undefined} */ (await this.ctx.storage.get(POLL_KEY));
    return poll && Date.now() < poll.expiresAt ? poll : null;
  }

  /** @param {StoredPoll} poll */
  async #saveAndBroadcast(poll) {
    await this.ctx.storage.put(POLL_KEY, poll);
    const results = this.#tally(poll);
    this.#broadcast(results);
    return results;
  }

  /**
   * The public Results: no voter ids and no host key.
   * @param {StoredPoll} poll
   */
  #tally({ code, question, options: texts, closed, round }) {
    const rows = this.ctx.storage.sql.exec("SELECT option, COUNT(*) AS count FROM votes GROUP BY option").toArray();
    const counts = new Map(rows.map((row) => [Number(row.option), Number(row.count)]));
    const options = texts.map((text, index) => ({ text, count: counts.get(index) ?? 0 }));
    const total = options.reduce((sum, { count }) => sum + count, 0);
    return { code, question, options, total, closed, round };
  }

  /** @param {object} results */
  #broadcast(results) {
    const message = JSON.stringify(results);
    for (const socket of this.ctx.getWebSockets()) trySend(socket, message);
  }
}

/**
 * @param {WebSocket} socket
 * @param {string} message
 */
function trySend(socket, message) {
  try {
    socket.send(message);
  } catch {
    // A dead socket must not fail a vote. Its page reconnects and catches up.
    tryClose(socket);
  }
}

/** @param {WebSocket} socket */
function tryClose(socket) {
  try {
    socket.close(NORMAL_CLOSURE);
  } catch {
    // It was closed already.
  }
}
