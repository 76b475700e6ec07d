// Runs in a page. From the next press on, its time stops at the gap of a double click, however slow the machine is.
(() => {
  const GAP_MS = 120;
  const NEVER_MS = 2 ** 30;
  const key = Symbol.for("workerwright.press");

  function stopTime({ clientX: x, clientY: y }) {
    if (globalThis[key]) return;
    globalThis[key] = { x, y };
    const [realNow, RealDate, realTimeout] = [performance.now.bind(performance), Date, setTimeout];
    const [until, untilDate] = [realNow() + GAP_MS, Date.now() + GAP_MS];
    const now = () => Math.min(realNow(), until);
    const dateNow = () => Math.min(RealDate.now(), untilDate);
    performance.now = now;
    Object.defineProperty(Event.prototype, "timeStamp", { get: now });
    globalThis.Date = new Proxy(RealDate, { get: (target, name) => (name === "now" ? dateNow : target[name]) });
    globalThis.setTimeout = (work, ms, ...rest) => realTimeout(work, ms > GAP_MS ? NEVER_MS : ms, ...rest);
  }

  for (const type of ["click", "keydown"]) addEventListener(type, stopTime, { capture: true });
})();
