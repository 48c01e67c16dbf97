// The conditions that a call must meet.

import { button, iconButton } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { withMenu } from "../ui/menu.js";
import { choice, hint, numberBox, panel, row, textBox } from "./controls.js";
import { fieldPicker } from "./picker.js";
import { fieldAt, isAmount } from "./sample.js";

/** @import { Draft } from './draft.js' */

const MOST = 16;
/** A condition with none of these asks only that its field is there. @type {[string, string][]} */
const TESTS = [
  ["is", "Is"],
  ["is_not", "Is not"],
  ["min", "Is at least"],
  ["max", "Is at most"],
];

/** @param {string} test */
const isLimit = (test) => test === "min" || test === "max";

/** As a number, 5 also matches "5.00". An id too long for a number stays text. @param {string} text @param {unknown} like */
function typedLike(text, like) {
  return isAmount(like) && Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}

/** @param {Draft} draft @param {number} index @param {string} test Or "" for none. */
function testRow(draft, index, test) {
  const condition = draft.value.when[index];
  const [label, pointer] = [`Condition ${index + 1}`, `/when/${index}`];
  const values = [condition[test]].flat();
  const like = fieldAt(draft.fields, condition.from)?.values[0] ?? values[0];
  const free = TESTS.filter(([key]) => key === test || condition[key] === undefined);
  const tests = choice(`${label}: Test`, [["", "Is there"], ...free], test, (next) => {
    const old = condition[test] ?? like ?? "";
    delete condition[test];
    if (next) condition[next] = !isLimit(next) ? old : Number(old) || 1;
    draft.reshaped(`${pointer}/${next || "test"}`);
  });
  /** @param {unknown} value @param {number} at */
  function boxOf(value, at) {
    /** @param {unknown} typed */
    const set = (typed) => {
      condition[test] = Array.isArray(condition[test]) ? condition[test].with(at, typed) : typed;
      draft.changed();
    };
    const name = `${label}: ${at ? `Or ${at}` : "Value"}`;
    if (isLimit(test)) return numberBox(name, value, "", (number) => set(number ?? ""));
    return textBox(name, value, "(empty)", (text) => set(typedLike(text ?? "", like)));
  }
  const boxes = test ? values.flatMap((value, at) => [at > 0 && h("span", {}, "or"), boxOf(value, at)]) : [];
  return row("", `${pointer}/${test || "test"}`, [tests, ...boxes]);
}

/** @param {Draft} draft @param {number} index */
function conditionBlock(draft, index) {
  const { when } = draft.value;
  const [condition, label] = [when[index], `Condition ${index + 1}`];
  const tests = TESTS.map(([key]) => key).filter((key) => condition[key] !== undefined);
  const picker = fieldPicker(
    `${label}: Field`,
    draft.fields,
    { from: condition.from },
    condition.from ? [] : [["", "Choose a field"]],
    (from) => {
      condition.from = from;
      draft.reshaped();
    },
  );
  const listed = tests.find((test) => !isLimit(test));
  /** @param {(values: unknown[]) => unknown[]} change */
  const changeList = (change) => () => {
    const values = change([condition[listed ?? ""]].flat());
    condition[listed ?? ""] = values.length === 1 ? values[0] : values;
    draft.reshaped(`/when/${index}/${listed}`);
  };
  const remove = () => {
    when.splice(index, 1);
    draft.reshaped("/when");
  };
  const options = withMenu(iconButton("more", `Options for ${label}`), () => [
    !!listed && { label: "Add another value", choose: changeList((values) => [...values, ""]) },
    !!listed &&
      [condition[listed]].flat().length > 1 && {
        label: "Drop the last value",
        choose: changeList((it) => it.slice(0, -1)),
      },
    { label: "Remove", isDanger: true, choose: remove },
  ]);
  const head = row(index ? "And if" : "Only if", `/when/${index}/from`, picker, { action: options });
  const rows = (tests.length ? tests : [""]).map((test) => testRow(draft, index, test));
  return h("div", { class: "slot condition", "data-pointer": `/when/${index}` }, head, rows);
}

/** @param {Draft} draft */
export function conditionsPanel(draft) {
  const { when } = draft.value;
  const add = () => draft.reshaped(`/when/${when.push({}) - 1}/from`);
  return panel(
    "Conditions",
    hint(when.length ? "A call that fails one of these is skipped." : "With none, every call fires it."),
    when.map((_, index) => conditionBlock(draft, index)),
    h(
      "div",
      { class: "buttons", "data-pointer": "/when" },
      when.length < MOST && button("Add a condition", add, { icon: "plus" }),
    ),
  );
}
