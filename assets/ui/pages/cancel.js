import { call } from "../lib/api.js";
import { button, form } from "../lib/forms.js";
import { h } from "../lib/h.js";

export function cancelForm(run) {
  async function cancel() {
    if (confirm(`Stop this run of ${run.app}? You can resume it later.`)) await call("run_cancel", { runId: run.id });
  }
  return form(`cancel-${run.id}`, cancel, h("div", button("Cancel the run")));
}
