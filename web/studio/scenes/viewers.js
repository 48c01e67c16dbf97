// Who is watching a scene, and how well they keep up.

import { h, keyedList, setText } from "../ui/dom.js";
import { duration } from "./timers.js";

/** @type {[label: string, key: string, unit: string, digits: number][]} */
const FIGURES = [
  ["Frames", "frame_rate", "/s", 0],
  ["Round trip", "round_trip_ms", " ms", 0],
  ["Clock error", "clock_error_ms", " ms", 1],
  ["Particles", "particles", "", 0],
];
/** Viewers report every five or six seconds while they draw. */
const SILENT_TICKS = 12 * 60;

export function viewersPane() {
  let now = 0;

  /** @param {any} viewer */
  function row({ id, name }) {
    const [since, adapter] = [h("span", { class: "timer" }), h("p")];
    const figures = FIGURES.map(([label]) => h("div", {}, h("dt", {}, label), h("dd")));
    const head = h("header", {}, h("strong", {}, name ?? `Viewer ${id}`), since);
    const element = h("li", { class: "viewer" }, head, h("dl", { class: "figures" }, figures), adapter);
    /** @param {any} viewer */
    function update(viewer) {
      const isSilent = viewer.frame_tick === null || now - viewer.frame_tick > SILENT_TICKS;
      element.dataset.state = isSilent ? "asleep" : "awake";
      setText(since, isSilent ? "Not drawing" : `Joined ${duration(now - viewer.join_tick)} ago`);
      const passed = viewer.self_test_passed && "passed its self-test";
      setText(adapter, [viewer.adapter, passed, viewer.device_problem].filter(Boolean).join(" · "));
      FIGURES.forEach(([, key, unit, maximumFractionDigits], index) => {
        setText(
          figures[index].children[1],
          viewer[key] === null ? "–" : viewer[key].toLocaleString("en", { maximumFractionDigits }) + unit,
        );
      });
    }
    return { element, update };
  }

  const list = h("ul", { "aria-label": "Viewers" });
  const more = h("p", { class: "actions" });
  const showRows = keyedList(list, (viewer) => String(viewer.id), row);
  return {
    element: h("div", {}, list, more),
    /** @param {any[]} viewers @param {number} total @param {number} tick */
    show(viewers, total, tick) {
      now = tick;
      showRows(viewers);
      const none = viewers.length ? "" : "No one is watching.";
      setText(more, total > viewers.length ? `And ${(total - viewers.length).toLocaleString("en")} more` : none);
    },
  };
}
