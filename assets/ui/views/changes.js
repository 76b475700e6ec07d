import { plural, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { screenshot } from "./evidence.js";
import { disclosure } from "./parts.js";

const SIGNS = {
  added: ["good", "Adds"],
  changed: ["info", "Changes"],
  removed: ["bad", "Removes"],
  struck: ["idle", "Was"],
  written: ["good", "Now"],
};

const line = (kind, text, was) =>
  h(
    "li",
    { class: SIGNS[kind][0] },
    h("b", SIGNS[kind][1]),
    h("div", h("p.prose", text), was && h("p.prose.quiet.small", `Was: ${was}`)),
  );

/** What a change does to the app's requirements, its labels and its data. What is lost comes first. */
export function differences({ change, dataLoss = [] }, renames = []) {
  const lines = [
    ...dataLoss.map(({ what }) => line("removed", `Stored data: ${what}`)),
    ...["removed", "added", "changed"].flatMap((kind) =>
      (change?.[kind] ?? []).map(({ text, was }) => line(kind, text, was)),
    ),
    ...renames.map(({ from, to }) => line("changed", `“${from}” to “${to}”`)),
  ];
  return lines.length > 0 ? h("ul.differences", lines) : h("p.quiet", "It adds no requirement and removes none.");
}

/** The lines of the vision that went and came. Those around them would only hide them. */
export function visionEdit(diff) {
  const edited = diff.split("\n").filter((text) => /^[+-].*\S/.test(text));
  return h(
    "ul.differences.edit",
    edited.map((text) => line(text[0] === "+" ? "written" : "struck", text.slice(1))),
  );
}

const FIRST_PICTURES = 2;

/** Each page as it was and as it is. `before` and `after` are data URLs, and either may be missing. */
export function pictureRows(pictures, id) {
  const rows = pictures.map(({ name, viewport, ...sides }, index) => {
    const side = (when) =>
      sides[when]
        ? screenshot(
            { name: `${name}, ${when}`, viewport, image: sides[when] },
            `${when}-${id}-${index}`,
            `${words(when)}: ${name}, ${viewport}`,
          )
        : h("p.empty", when === "before" ? "There is no picture from before." : "There is no picture from after.");
    return h("div.before-after", { class: viewport }, side("before"), side("after"));
  });
  const rest = rows.slice(FIRST_PICTURES);
  return [
    rows.slice(0, FIRST_PICTURES),
    rest.length > 0 && disclosure(plural(rest.length, "more picture"), { class: "small" }, rest),
  ];
}

/** What a change did to the vision and to the files, and which proof it did not have to run again. */
export function changeResult({ visionDiff, visionFile, files, longerWay, reused }) {
  const kept = reused.scenarios.length + reused.probes.length;
  const counts = `${plural(reused.scenarios.length, "scenario")} and ${plural(reused.probes.length, "probe")}`;
  const fileLine = ({ path, status }) => line(status, h("code", path));
  return [
    visionDiff && disclosure("What it changed in the vision", {}, visionEdit(visionDiff)),
    files.length > 0 && disclosure(plural(files.length, "file"), {}, h("ul.differences", files.map(fileLine))),
    longerWay && h("p.quiet.small.prose", longerWay),
    visionFile?.updated === false && h("p.quiet.small", `Your own ${visionFile.path} was left as it is.`),
    kept > 0 && h("p.quiet.small", `${counts} were not run again, since nothing that they depend on had changed.`),
  ];
}
