// A trigger's sample, which is pasted or is the last call's, and how that call went.

import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h, newId, setChildren, setText } from "../ui/dom.js";
import { hint, panel } from "./controls.js";
import { nameOfField, parseSample } from "./sample.js";
import { sentence, valueList } from "./trial.js";

/** @import { Draft } from './draft.js' */

/** @typedef {{at: string, body: unknown, outcome: string, detail: string | null}} Call As the API gives it. */

/** @type {Record<string, string>} */
const LOOKS = { fired: "good", queued: "good", skipped: "warm", refused: "bad" };

/** Null if it had no body that could be read. @param {Call | null} call */
export function sampleOfCall(call) {
  return call?.body && typeof call.body === "object" ? JSON.stringify(call.body, null, 2) : null;
}

/** @param {Draft} draft */
function openPaste(draft) {
  const fault = h("p", { class: "fault", role: "alert", id: newId() });
  const oninput = () => setText(fault, "");
  const text = h(
    "textarea",
    { rows: 10, spellcheck: "false", "aria-label": "Sample", "aria-describedby": fault.id, oninput },
    draft.sample,
  );
  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    if (parseSample(text.value) === undefined) {
      setText(
        fault,
        "This cannot be read. Paste all of it: JSON from the first { to the last }, or a form such as name=Ada&amount=5.",
      );
      return text.focus();
    }
    dialog.close();
    draft.setSample(text.value);
  }
  const footer = h(
    "footer",
    {},
    button("Cancel", () => dialog.close()),
    h("button", { class: "button primary" }, "Use it"),
  );
  const dialog = openDialog(
    "Paste a sample",
    h("p", {}, "The service’s help pages show what it sends. They may call it a payload or a body."),
    h("form", { onsubmit }, text, fault, footer),
  );
  text.select();
}

/** @param {Draft} draft */
export function samplePanel(draft) {
  const fields = h("div", { class: "sample", role: "group", "aria-label": "Fields of the sample", tabindex: 0 });
  const none = hint("Paste what the service sends, or have it call once. Then you can pick its fields.");
  const lastCall = h("p", { class: "last-call", role: "status", "aria-label": "Last call" });
  const useLast = button("Use the last call", () => draft.setSample(sampleOfCall(last) ?? ""));
  /** @type {Call | null} */
  let last = null;
  /** @type {string | undefined} */
  let shown;

  function showFields() {
    if (shown === draft.sample) return;
    shown = draft.sample;
    setChildren(fields, valueList(draft.fields.map(({ from, values }) => [nameOfField(from), values])));
    fields.hidden = !draft.fields.length;
    none.hidden = !fields.hidden;
  }

  /** @param {Call | null} call */
  function showCall(call) {
    if (lastCall.firstChild && JSON.stringify(call) === JSON.stringify(last)) return;
    last = call;
    useLast.hidden = !sampleOfCall(call);
    if (!call) return setText(lastCall, "No call has come since the server started.");
    const time = new Date(call.at).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
    const outcome = h("span", { class: `badge ${LOOKS[call.outcome] ?? ""}` }, sentence(call.outcome).slice(0, -1));
    setChildren(lastCall, `Last call: ${time} `, outcome, call.detail && ` ${sentence(call.detail)}`);
  }

  draft.addEventListener("change", showFields);
  showFields();
  const buttons = h(
    "div",
    { class: "buttons" },
    button("Paste a sample", () => openPaste(draft)),
    useLast,
  );
  return { element: panel("A sample of a call", none, fields, lastCall, buttons), showCall };
}
