import { z } from "zod";
import { parseJson } from "../../domain/json.ts";
import { MARKUP_ATTRIBUTE, MARKUP_ELEMENT } from "../../rules/probes/values.ts";
import type { BrowserPool } from "../browser/pool.ts";

/** `injected` is the HTML around markup that became part of the page. */
const sightingSchema = z.object({ path: z.string(), injected: z.string().optional() });

export type Sighting = z.infer<typeof sightingSchema>;

const SIGNAL = "workerwright-markup ";

/** Runs in every document. It needs no script in the payload to run, so a content security policy hides nothing. */
const OBSERVER = `(() => {
  let told = "";
  const look = () => {
    const element = document.querySelector("${MARKUP_ELEMENT}, [${MARKUP_ATTRIBUTE}]");
    if (!element && !document.documentElement?.textContent.includes("<${MARKUP_ELEMENT}>")) return;
    const injected = element?.parentElement?.outerHTML.slice(0, 300);
    const report = JSON.stringify({ path: location.pathname, injected });
    if (report !== told) console.debug("${SIGNAL}" + (told = report));
  };
  new MutationObserver(look).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
})()`;

/** The same browser, which tells whenever a page shows the markup, as text or as an element. */
export function watching(browser: BrowserPool, onSighting: (sighting: Sighting) => void): BrowserPool {
  return {
    ...browser,
    skipsAudit: true,
    async newContext(options) {
      const context = await browser.newContext(options);
      context.on("console", (message) => {
        if (!message.text().startsWith(SIGNAL)) return;
        const sighting = sightingSchema.safeParse(parseJson(message.text().slice(SIGNAL.length))).data;
        if (sighting) onSighting(sighting);
      });
      await context.addInitScript(OBSERVER);
      return context;
    },
  };
}
