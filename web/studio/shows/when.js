// The controls that say when a show runs: now, once, daily, on weekdays or by a cron line.

import { Problem } from "../api.js";
import { h } from "../ui/dom.js";
import { cronLine, instantOf, localZone, wallTime, WEEK, WEEKDAYS, zoneTitle } from "./times.js";

/** Each choice's title, and the controls that it needs. @type {Record<string, [string, ...string[]]>} */
const CHOICES = {
  now: ["Now"],
  once: ["Once, at a date and time", "date", "time", "zone"],
  daily: ["Every day", "time", "zone"],
  weekly: ["On chosen weekdays", "days", "time", "zone"],
  cron: ["By a cron line", "line", "zone"],
};
const CRON_HINT =
  "The minute, the hour, the day of the month, the month and the weekday. “*/15 18-22 * * *” is every 15 minutes in the evening.";

/** @param {string} label @param {HTMLElement} control */
export function labelled(label, control) {
  // Or a select's name would take in its options.
  control.ariaLabel = label;
  return h("label", { class: "stacked" }, label, control);
}

/** @param {string} detail */
function refusal(detail) {
  return new Problem(422, { detail });
}

/** @param {(isNow: boolean) => void} onChoice */
export function whenControls(onChoice) {
  const options = Object.entries(CHOICES).map(([value, [title]]) => h("option", { value }, title));
  const choice = h("select", { onchange: showChoice }, options);
  const date = h("input", { type: "date", max: "9999-12-31", value: wallTime(Date.now(), localZone()).slice(0, 10) });
  const time = h("input", { type: "time", value: "20:00" });
  const line = h("input", { value: "0 20 * * *", spellcheck: "false", autocapitalize: "off" });
  const zones = [...new Set([localZone(), "UTC", ...Intl.supportedValuesOf("timeZone")])];
  const zone = h(
    "select",
    {},
    zones.map((value) => h("option", { value }, zoneTitle(value))),
  );
  const days = WEEK.map((value) => h("input", { type: "checkbox", value }));
  const dayLabels = days.map((box, index) => h("label", { class: "inline" }, box, WEEKDAYS[WEEK[index]]));
  const rows = {
    days: h("div", { class: "checklist weekdays", role: "group", "aria-label": "Weekdays" }, dayLabels),
    line: h("div", { class: "cron" }, labelled("Cron line", line), h("p", { class: "hint" }, CRON_HINT)),
    date: labelled("Date", date),
    time: labelled("Time", time),
    zone: labelled("Time zone", zone),
  };

  function showChoice() {
    for (const [name, row] of Object.entries(rows)) row.hidden = !CHOICES[choice.value].includes(name);
    onChoice(choice.value === "now");
  }

  /** The fields of a run. @returns {{start_at?: string, repeat?: string, zone?: string}} @throws {Problem} */
  function read() {
    if (choice.value === "now") return {};
    if (choice.value === "cron") return { repeat: line.value.trim(), zone: zone.value };
    if (!time.value) throw refusal("Give a time.");
    if (choice.value === "daily") return { repeat: cronLine(time.value), zone: zone.value };
    if (choice.value === "weekly") {
      const chosen = WEEK.filter((_, index) => days[index].checked);
      if (!chosen.length) throw refusal("Choose at least one weekday.");
      return { repeat: cronLine(time.value, chosen), zone: zone.value };
    }
    if (!date.value || !date.validity.valid) throw refusal("Give a date.");
    // A half-typed year is far in the past, where a zone's clocks cannot be read.
    const instant = date.value < "2000" ? 0 : instantOf(`${date.value}T${time.value}`, zone.value);
    // The server would start the show at once.
    if (instant <= Date.now()) throw refusal("That time has passed.");
    return { start_at: new Date(instant).toISOString() };
  }

  showChoice();
  return { element: h("div", { class: "choices" }, labelled("When", choice), Object.values(rows)), read };
}
