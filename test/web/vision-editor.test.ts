import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { endOf, handInEdits, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION } from "../support/wall-app.ts";
import { audit, button, link, see, serve, useBrowser } from "./support.ts";

const openPage = useBrowser();

test("a vision cut to one sentence is confirmed first; an edit reaches the owner's file, is pictured and is undone", async () => {
  const shop = await openWorkshop(scriptedTeam());
  expect(endOf(await shop.build({ browser: true }))).toBe("ready");
  const page = await openPage((await serve(shop.settings)).link("/apps/wall/vision"));
  async function plan(text: string) {
    await page.getByLabel("The vision").fill(text);
    await button(page, "Plan the change").click();
  }
  await page.getByLabel("The vision").waitFor();
  await audit(page, "app-vision");

  const remove = ["R1", "R2", "R3"].map((id) => `requirements:${id}`);
  shop.recast(scriptedTeam({ "plan/1/1": call("submit_plan", { remove }) }));
  await plan('The home page is headed "The wall".');
  await see(page, "This would drop 3 of the 4 requirements");
  await see(page, "Messages are listed newest first.");
  await audit(page, "app-drops");
  await button(page, "Set it aside").click();
  await page.getByLabel("What should be different?").waitFor();

  shop.recast(
    scriptedTeam({
      "plan.sort/1/1": call("submit_sorting", {
        path: "look",
        summary: "Green",
        pages: ["home"],
        files: ["public/index.html"],
      }),
      "look/1/1": handInEdits(["public/index.html", "<h1>", '<h1 style="color: darkgreen">']),
    }),
  );
  await link(page, "Vision").click();
  await plan(`${WALL_VISION}The heading is green.`);
  await button(page, "Build it").click();
  await see(page, "The last change");
  expect(readFileSync(join(shop.dir, "wall.md"), "utf8")).toBe(`${WALL_VISION}The heading is green.\n`);

  await link(page, "Before and after").click();
  const picture = (name: RegExp) => page.getByRole("img", { name }).first().getAttribute("src");
  expect(await picture(/, before, at/)).not.toBe(await picture(/, after, at/));
  await audit(page, "app-history");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Undo").click();
  await see(page, "Undone");
  expect(readFileSync(join(shop.dir, "wall.md"), "utf8")).toBe(WALL_VISION);
});
