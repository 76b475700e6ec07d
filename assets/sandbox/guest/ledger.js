// What each invocation asked of the platform, and the one call that the sandbox has been told to fail.
import { Invocation } from "./invocation.js";

/** Nothing reads the ledger of a preview, which may run for days. */
const MAX_ENTRIES = 2000;
const MAX_CALLS = 1200;

let entries = new Map();
let hindrance = {};
let passedOver = 0;

export function openEntry(invocation, request) {
  if (entries.size >= MAX_ENTRIES) entries.delete(entries.keys().next().value);
  const entry = { kind: invocation.kind, calls: [], derivations: [] };
  if (request) {
    const { pathname, search } = new URL(request.url);
    Object.assign(entry, { method: request.method, path: pathname + search });
  }
  entries.set(invocation, entry);
  return entry;
}

/** A Durable Object does not learn who calls it, so its work goes to the latest invocation that is under way. */
function currentInvocation() {
  return Invocation.current ?? [...entries.keys()].findLast((invocation) => invocation.holds > 0);
}

function currentEntry() {
  const invocation = currentInvocation();
  return invocation && (entries.get(invocation) ?? openEntry(invocation));
}

/** Notes a call that is about to be made. Gives how it is to fail, if this is the chosen one. */
export function noteCall(call) {
  const entry = currentEntry();
  const { fault } = hindrance;
  const fails = entry?.kind === fault?.during && call.label === fault?.label && passedOver++ === fault.nth;
  if (entry && entry.calls.length < MAX_CALLS) entry.calls.push(fails ? { ...call, failed: true } : call);
  return fails ? fault.how : undefined;
}

export function noteDerivation({ name, iterations = 1, salt }) {
  const isBytes = salt instanceof ArrayBuffer || ArrayBuffer.isView(salt);
  const bytes = isBytes ? new Uint8Array(salt.buffer ?? salt, salt.byteOffset, salt.byteLength) : new Uint8Array();
  currentEntry()?.derivations.push({ name: String(name).toUpperCase(), iterations, salt: bytes.toHex() });
}

export const pageSize = () => hindrance.pageSize;

export function hinder(next) {
  hindrance = next;
  passedOver = 0;
}

export function takeEntries() {
  const taken = [...entries.values()];
  entries = new Map();
  return taken;
}

export function clearLedger() {
  hinder({});
  takeEntries();
}
