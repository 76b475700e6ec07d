const offline = () => ({
  code: "offline",
  message: document.body.dataset.stopped,
  hint: document.body.dataset.restart,
});

const failure = ({ message, ...fault }) => Object.assign(new Error(message), fault);

/** Calls an operation. The address is relative, so it carries the token that this page was opened with. */
export async function call(name, input = {}) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(input) };
  const response = await fetch(`api/${name}`, request).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (!body) throw failure(offline());
  if (!response.ok) throw failure(body.error);
  return body;
}

/** Asks the page to fetch its data again, now. */
export const reload = () => dispatchEvent(new Event("reload"));

/** Asks the page to draw what it has again. */
export const redraw = () => dispatchEvent(new Event("redraw"));
