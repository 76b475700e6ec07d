import { call, redraw } from "../../lib/api.js";
import { fetched, whenFetched } from "../../lib/fetched.js";
import { clock, words } from "../../lib/format.js";
import { button, form, primary } from "../../lib/forms.js";
import { h } from "../../lib/h.js";
import { aside } from "../../views/lists.js";
import { badge, card, disclosure, fault, scrolling } from "../../views/parts.js";
import { runOptions } from "../fields.js";
import { modelOptions } from "./change.js";

/** The errors whose reports were opened. */
const opened = new Set();

/** The person reads exactly what a model will be given, before it is. */
function report(errorId, { app, link }) {
  const ontoggle = () => {
    opened.add(errorId);
    redraw();
  };
  const view = ({ text }) => {
    async function send(values) {
      await call("app_change", { app, text: "The live app throws this error.", evidence: text, ...runOptions(values) });
      location.hash = link();
    }
    const note = "This is all that the model is sent. Secrets and private values have been removed.";
    return form(
      `mend-${errorId}`,
      send,
      aside(note),
      scrolling(text),
      modelOptions(),
      h("div", primary("Send it as a bug report")),
    );
  };
  const content = opened.has(errorId) && whenFetched(fetched("error_report", { app, errorId }), view);
  return disclosure("Have it mended", { ontoggle }, content);
}

function happening({ seq, at, trigger, status, outcome, failed, logs, errors, errorId }, place) {
  const lines = [
    ...logs.map(({ level, text }) => `${level}: ${text}`),
    ...errors.map(({ name, message, stack }) => [`${name}: ${message}`, stack].filter(Boolean).join("\n")),
  ];
  return h(
    "li.stack.flush.tailed",
    { key: seq, class: failed ? "bad" : "idle" },
    h(
      "p.happening",
      h("time.quiet", { datetime: at }, clock(at)),
      h("span.prose.grow", h("b", status ?? outcome), ` ${trigger}`),
    ),
    lines.length > 0 && scrolling(lines.join("\n")),
    errorId && report(errorId, place),
  );
}

export function tailCard(target, { standing, events, error }, place) {
  const isListening = standing !== "stopped";
  const toggle = async () => void (await call(isListening ? "tail_stop" : "tail_start", target));
  return card(
    "Requests and errors",
    form(
      "tail",
      toggle,
      h("div.row", button(isListening ? "Stop listening" : "Listen"), isListening && badge("running", words(standing))),
    ),
    error && h("div.callout.bad", fault(error)),
    events.length > 0
      ? h(
          "ul.rows.tail",
          { "aria-label": "Newest first", tabindex: 0 },
          events.map((event) => happening(event, place)),
        )
      : aside("While you listen, each request shows here with the app's log and its errors."),
  );
}
