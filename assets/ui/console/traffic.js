import { clock, readable } from "../lib/format.js";
import { h } from "../lib/h.js";
import { linked } from "../views/lists.js";
import { badge, disclosure, empty, facts, outsideLink, scrolling } from "../views/parts.js";

const ANSWERS = {
  mock: ["reviewed", "Kept here", "A scenario's mock"],
  blank: ["reviewed", "Kept here", "No mock fits, so the answer was empty"],
  real: ["blocked", "Really sent", "The real server"],
  nobody: ["failed", "Refused", "Nobody: neither the blueprint nor a mock knows this call"],
};

const time = ({ at }) => h("time.quiet.small", { datetime: at }, clock(at));

const inNewTab = (url) => outsideLink("a", url, url);

function sentCall(call) {
  const { seq, request, headers, body, mail, links, answeredBy, status, answer } = call;
  const [state, label, answerer] = ANSWERS[answeredBy];
  const headerLines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  const envelope = mail && [
    ["To", mail.to.join(", ")],
    ["From", mail.from],
  ];
  return h(
    "article.card.stack.call",
    { key: seq },
    h("div.row", h("h2.grow.prose", mail ? mail.subject || "No subject" : request), badge(state, label), time(call)),
    mail
      ? [facts(envelope), h("p.prose.letter", linked(mail.text, links, inNewTab))]
      : body && h("pre.scrolling", { tabindex: 0 }, linked(readable(body), links, inNewTab)),
    disclosure(
      "The call and its answer",
      {},
      scrolling([request, ...headerLines, "", mail ? readable(body) : ""].join("\n").trim()),
      facts([
        ["Answered by", answerer],
        ["Status", status ?? "No answer"],
      ]),
      answer && scrolling(readable(answer)),
    ),
  );
}

export const outboxTab = {
  label: ({ calls }) => (calls.length > 0 ? `Outbox (${calls.length})` : "Outbox"),
  view: ({ calls, realCalls }) => [
    realCalls.length > 0 && h("p.callout.warn", `Calls to ${realCalls.join(", ")} are really sent.`),
    calls.length > 0
      ? calls.map(sentCall)
      : h("div.card", empty("Nothing yet. Mail and other calls that the app makes will appear here.")),
  ],
};

/** Each gives `[is it trouble, lead, text]`. */
const HAPPENINGS = {
  request: ({ status, method, path, ms }) => [status >= 500, status, `${method} ${path} (${ms} ms)`],
  log: ({ level, text }) => [level !== "log", level, text],
  call: ({ answeredBy, request }) => [answeredBy === "nobody", "out", request],
  notice: ({ isTrouble, text }) => [isTrouble, "preview", text],
};

function happening(event) {
  const [isTrouble, lead, text] = HAPPENINGS[event.kind](event);
  const attributes = { key: event.seq, class: isTrouble ? "bad" : "idle" };
  return h("li.happening", attributes, time(event), h("span.prose.grow", h("b", lead), ` ${text}`));
}

export const logTab = {
  label: () => "Log",
  view: ({ recent }) =>
    recent.length > 0
      ? h("ul.card.rows", { "aria-label": "Newest first" }, recent.map(happening))
      : h("div.card", empty("Nothing yet. Requests, the app's log and its errors will appear here.")),
};
