import { plural, readable, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { badge, checklist, disclosure, facts, findingList, icon, scrolling } from "./parts.js";
import { requirementState } from "./vision.js";

const message = (title, firstLine, { headers, body }) =>
  h(
    "div.stack.tight",
    h("p.label", title),
    h(
      "pre",
      `${firstLine}\n`,
      h(
        "span.quiet",
        Object.entries(headers).map(([name, value]) => `${name}: ${value}\n`),
      ),
      body && `\n${readable(body)}`,
    ),
  );

const exchange = ({ step, place, byPage, request, response }) =>
  disclosure(
    [
      h("span.id", step),
      h("code.grow", h("b", request.method), ` ${request.path}`),
      byPage && h("span.id", "by the page"),
      place?.of > 1 && h("span.id", `${place.nth} of ${place.of}`),
      h("code.tag", response.status),
    ],
    { class: "exchange" },
    message("Request", `${request.method} ${request.path}`, request),
    message("Response", `Status ${response.status}`, response),
  );

const leftOut = (exchanges) =>
  [...Map.groupBy(exchanges, ({ step }) => step)].map(([step, kept]) => {
    const count = (kept[0].place?.of ?? 0) - kept.length;
    const text = `Step ${step} sent ${plural(count, "more request")}. The first and last with each answer are shown.`;
    return count > 0 && h("p.quiet.small", text);
  });

const FIRST_EXCHANGES = 6;

function exchangeList(exchanges) {
  const rest = exchanges.slice(FIRST_EXCHANGES);
  return h(
    "div",
    exchanges.slice(0, FIRST_EXCHANGES).map(exchange),
    rest.length > 0 &&
      disclosure(plural(rest.length, "more request"), { class: "small" }, h("div", rest.map(exchange))),
    leftOut(exchanges),
  );
}

/** A popover enlarges it with no script, so that this works in the shared report too. */
export function screenshot({ name, viewport, image }, id, caption = `${words(name)}, ${viewport}`) {
  const close = h("button.close", { type: "button", popovertarget: id, popovertargetaction: "hide" }, "Close");
  return h(
    "figure.shot",
    { class: viewport },
    h("div.picture", { id, popover: "auto" }, close, h("img", { src: image, alt: `${name}, at ${viewport} width` })),
    h("figcaption", h("button.plain", { type: "button", popovertarget: id }, caption)),
  );
}

function failureView({ step, summary, request, expected, actual, log }) {
  const shown = [
    ["Request", request],
    ["Expected", expected],
    ["Actual", actual],
    ["Worker's log", log.join("\n")],
  ];
  return h(
    "div.callout.bad.stack.tight",
    h("p.prose", `Step ${step}: ${summary}`),
    facts(shown.map(([name, text]) => [name, text && h("code", text)])),
  );
}

/** `place` keeps ids apart where one scenario is shown under several requirements. */
export function scenarioView(scenario, { links, place, open }) {
  const { id, name, status, failure, exchanges, screenshots, steps, event } = scenario;
  return disclosure(
    [icon(status), h("span.grow.prose", name)],
    { key: id, class: "scenario", open: open || status === "failed" },
    failure && failureView(failure),

    screenshots.length > 0 &&
      h(
        "div.shots",
        screenshots.map((each, index) => screenshot(each, `shot-${place}-${id}-${index}`)),
      ),
    exchanges.length > 0 && exchangeList(exchanges),
    disclosure(
      h("span", "The steps of ", h("code", id)),
      { class: "small" },
      scrolling(JSON.stringify(steps, null, 2)),
    ),
    event && links.event && h("p.small", h("a", { href: links.event(event) }, `Recorded in event ${event}`)),
  );
}

export const reviewRow = ({ verdict, reason, evidence }, title) => [
  verdict,
  title,
  [h("p", reason), evidence.map(({ file, quote }) => h("pre", h("span.quiet", `${file}\n`), quote))],
];

const PROOFS = {
  scenario: "No scenario covers it yet.",
  review: "The tester checks this by reading the code.",
  manual: "Only a person can check this.",
};

/** `scenarios` is the drawn evidence for it. */
export function requirementView(requirement, report, scenarios) {
  const { id, text, proof, review, failures } = requirement;
  const others = failures.filter((finding) => finding.code !== "scenario_failed");
  return h(
    "article.requirement.stack",
    { key: id, id },
    h(
      "div.row.spread.top-aligned",
      h("h3.prose", h("span.id", id), " ", text),
      badge(requirementState(requirement, report)),
    ),
    others.length > 0 && findingList(others),
    review && checklist([review], (item) => reviewRow(item, "The tester's review")),
    scenarios,
    !review && requirement.scenarios.length === 0 && h("p.quiet", PROOFS[proof]),
  );
}
