// What a person has typed into a form lasts through a reload or Back, for as long as the tab is open.

/** Never a secret, a file, or the typed name that stands for a yes. */
const isKept = (control) =>
  control.name &&
  control.matches("input, textarea, select") &&
  !["password", "file", "hidden"].includes(control.type) &&
  !("once" in control.dataset);

const isTicked = ({ type }) => type === "checkbox" || type === "radio";
const placeOf = (control) => (control.type === "radio" ? `${control.name}=${control.value}` : control.name);
const keyOf = (name) => `draft:${name}`;

export function keepDraft(name, form) {
  const controls = [...form.elements].filter(isKept);
  const draft = controls.map((control) => [placeOf(control), isTicked(control) ? control.checked : control.value]);
  sessionStorage.setItem(keyOf(name), JSON.stringify(draft));
}

export function restoreDraft(name, form) {
  const draft = new Map(JSON.parse(sessionStorage.getItem(keyOf(name))));
  for (const control of [...form.elements].filter(isKept)) {
    if (draft.has(placeOf(control))) control[isTicked(control) ? "checked" : "value"] = draft.get(placeOf(control));
  }
}

export const dropDraft = (name) => sessionStorage.removeItem(keyOf(name));
