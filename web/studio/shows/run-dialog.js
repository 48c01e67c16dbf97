// Asks where and when to run a saved show, and with which parameters.

import { call, Problem } from "../api.js";
import { Field, plainForm } from "../form/field.js";
import { memberRows } from "../form/rows.js";
import { freeName, NAME } from "../names.js";
import { schemaOf } from "../scenes/params.js";
import { fixedObject } from "../scenes/remote-form.js";
import { tolerating } from "../storage.js";
import { button, oneAtATime } from "../ui/buttons.js";
import { openDialog } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { messageOf, toast } from "../ui/toasts.js";
import { listRuns, listScenes } from "./all-runs.js";
import { describeSchedule } from "./times.js";
import { labelled, whenControls } from "./when.js";

const LAST_SCENE = "sparkcast.show-scene";

/** Of one kind alone, since the menu that changes a kind cannot open over a dialog. @param {any} declared */
function paramSchema(declared) {
  const rules = schemaOf(declared.default, declared);
  if (typeof declared.default === "string") return rules;
  const number = { ...rules, type: "number" };
  return Array.isArray(declared.default)
    ? { ...rules, type: "array", items: number, description: "[low, high]" }
    : number;
}

/** @param {Record<string, any>} declared */
function paramControls(declared) {
  const entries = Object.entries(declared);
  const defaults = Object.fromEntries(entries.map(([name, it]) => [name, it.default]));
  const schema = fixedObject(Object.fromEntries(entries.map(([name, it]) => [name, paramSchema(it)])));
  const form = plainForm(schema);
  let values = defaults;
  const root = new Field(
    form,
    schema,
    () => values,
    (next) => (values = next),
  );
  return {
    element:
      entries.length > 0 &&
      h(
        "div",
        { class: "form", role: "group", "aria-label": "Parameters" },
        h("p", { class: "hint" }, "Parameters"),
        memberRows(root),
      ),
    /** One that is left alone follows the show's default when that is edited. */
    read: () => Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== defaults[name])),
  };
}

/** @param {string[]} scenes */
function sceneControls(scenes) {
  const last = tolerating(() => localStorage.getItem(LAST_SCENE));
  const options = scenes.map((value) => h("option", { value, selected: value === last }, value));
  const select = h("select", { onchange: showName }, options, h("option", { value: "" }, "A new scene…"));
  const name = h("input", { value: freeName("main", scenes), autocapitalize: "off", spellcheck: "false" });
  const nameRow = labelled("Its name", name);

  function showName() {
    nameRow.hidden = !!select.value;
  }

  function read() {
    const scene = select.value || name.value.trim();
    if (!NAME.test(scene)) throw new Problem(422, { detail: "A name has 1 to 64 letters, digits, “-” and “_”." });
    if (!select.value && scenes.includes(scene)) throw new Problem(422, { detail: `“${scene}” is taken.` });
    return scene;
  }

  showName();
  return { element: h("div", { class: "choices" }, labelled("Scene", select), nameRow), read };
}

/** @param {unknown} error */
function explain(error) {
  if (!(error instanceof Problem) || !error.pointer) return messageOf(error);
  if (error.pointer === "/repeat")
    return /never/.test(error.reason) ? "That time never comes." : "That is not a cron line, such as “0 20 * * *”.";
  const param = /^\/params\/([^/]+)/.exec(error.pointer)?.[1];
  return `${param ? `The parameter “${param}” will not do` : "The show cannot run like that"}: ${error.reason}`;
}

/** @param {string} scene @param {{show: string, params: object, start_at?: string, repeat?: string, zone?: string}} body */
async function begin(scene, body) {
  const isTwin = (/** @type {import('../scenes/runs.js').Run} */ it) =>
    it.show === body.show && !it.audience && it.repeat === body.repeat && it.zone === body.zone;
  const exists = (await listScenes()).some(({ name }) => name === scene);
  if (exists && body.repeat && (await listRuns(scene)).some(isTwin)) {
    throw new Problem(409, { detail: `It already has that schedule in “${scene}”.` });
  }
  const run = await call("POST", `/v1/scenes/${scene}/runs`, body);
  // As “New scene” makes one, but only now, so that a refusal leaves none behind. The show runs either way.
  if (!exists) await call("PATCH", `/v1/scenes/${scene}`, { bloom: 1 }).catch(() => {});
  tolerating(() => localStorage.setItem(LAST_SCENE, scene));
  toast(
    body.repeat || body.start_at
      ? `Scheduled in “${scene}”. ${describeSchedule(run)}`
      : `“${body.show}” is playing in “${scene}”`,
  );
}

/** Gives whether a run was made. @param {string} show @returns {Promise<boolean>} */
export async function askToRun(show) {
  const page = location.hash;
  const [scenes, definition] = await Promise.all([listScenes(), call("GET", `/v1/shows/${show}`)]);
  if (location.hash !== page) return false;
  const submit = h("button", { class: "button primary" });
  const scene = sceneControls(scenes.map(({ name }) => name));
  const when = whenControls((isNow) => setText(submit, isNow ? "Run now" : "Schedule"));
  const params = paramControls(definition.params ?? {});
  const fault = h("p", { class: "fault", role: "alert" });

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    setText(fault, "");
    submit.ariaDisabled = "true";
    try {
      await begin(scene.read(), { show, params: params.read(), ...when.read() });
      dialog.close("done");
    } catch (error) {
      if (!dialog.open) throw error;
      setText(fault, explain(error));
    } finally {
      submit.ariaDisabled = null;
    }
  }

  const footer = h(
    "footer",
    {},
    button("Cancel", () => dialog.close()),
    submit,
  );
  const attributes = {
    class: "run-form",
    novalidate: true,
    onsubmit: oneAtATime(onsubmit),
    oninput: () => setText(fault, ""),
  };
  const dialog = openDialog(
    `Run “${show}”`,
    h("form", attributes, scene.element, when.element, params.element, fault, footer),
  );
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "done")));
}
