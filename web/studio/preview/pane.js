// An editor's preview: a stage to turn, and a scrubber.

import { iconButton, relabel, repeatable } from "../ui/buttons.js";
import { h, setText } from "../ui/dom.js";
import { arrowOf, followDrag, keyZoom, RADIANS_PER_PIXEL, wheelZoom } from "../ui/gestures.js";
import { slider } from "../ui/slider.js";

/** @import { Player } from './player.js' */

const LENGTHS = [2, 4, 8, 15, 30, 60];

/** @param {Player} player */
function turnableStage(player) {
  /** @param {PointerEvent} down */
  function onpointerdown(down) {
    if (down.button) return;
    let last = down;
    followDrag(down, (event) => {
      player.turn(
        (last.clientX - event.clientX) * RADIANS_PER_PIXEL,
        (event.clientY - last.clientY) * RADIANS_PER_PIXEL,
      );
      last = event;
    });
  }

  /** @param {WheelEvent} event */
  function onwheel(event) {
    event.preventDefault();
    player.turn(0, 0, wheelZoom(event));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey) return;
    const [arrow, zoom] = [arrowOf(event), keyZoom(event)];
    if (arrow) player.turn(arrow[0] / 8, arrow[1] / 8);
    else if (zoom) player.turn(0, 0, zoom);
    else if (event.key === " ") player.play(!player.isPlaying);
    else return;
    event.preventDefault();
  }

  const label = "Preview. Arrows turn it, plus and minus zoom, and space plays or pauses.";
  const attributes = { class: "surface turnable", role: "application", tabindex: 0, "aria-label": label };
  return h("div", { ...attributes, onpointerdown, onwheel, onkeydown }, player.canvas);
}

/**
 * @typedef {object} PaneOptions
 * @property {boolean} [hasOwnLength] Whether what it shows decides how long it is.
 * @property {(seconds: number) => string} [clockText]
 * @property {(seconds: number) => void} [onFrame]
 */

/**
 * @param {Player} player @param {() => void} onSettings Called when another preview is needed.
 * @param {PaneOptions} options
 */
export function previewPane(
  player,
  onSettings,
  { hasOwnLength, clockText = (it) => `${it.toFixed(2)} s`, onFrame } = {},
) {
  const settings = { seed: 1, seconds: 8 };
  /** @param {Partial<typeof settings>} changes */
  const change = (changes) => {
    Object.assign(settings, changes);
    onSettings();
  };
  const toggle = iconButton("play", "Play", () => player.play(!player.isPlaying));
  const scrubber = h("input", {
    type: "range",
    "aria-label": "Time",
    oninput: () => player.seek(scrubber.valueAsNumber),
  });
  const track = slider([scrubber]);
  const clock = h("span", { class: "clock", "aria-hidden": "true" });
  const options = LENGTHS.map((value) => h("option", { value, selected: value === settings.seconds }, `${value} s`));
  const length = h(
    "select",
    { "aria-label": "Length of the preview", onchange: () => change({ seconds: Number(length.value) }) },
    options,
  );
  const glow = iconButton("glow", "Bloom", () => {
    player.setBloom(player.bloom ? 0 : 1);
    glow.ariaPressed = String(player.bloom > 0);
  });
  glow.ariaPressed = "true";
  const reseed = iconButton("dice", "Try another seed", () => change({ seed: Math.floor(Math.random() * 2 ** 32) }));
  const tools = h(
    "div",
    { class: "stage-tools" },
    glow,
    repeatable(reseed),
    iconButton("frame", "Frame it", () => player.reframe()),
  );
  const failure = h("p", { class: "stage-note" });
  const standIns = h("p", { class: "stage-caption" });
  const stage = h("div", { class: "stage" }, turnableStage(player), failure, standIns, tools);

  player.onFrame = () => {
    const seconds = clockText(player.time / 60);
    relabel(toggle, player.isPlaying ? "pause" : "play", player.isPlaying ? "Pause" : "Play");
    scrubber.max = String(player.ticks);
    // A screen reader would read out every frame.
    if (!player.isPlaying) scrubber.ariaValueText = seconds;
    scrubber.valueAsNumber = Math.round(player.time);
    track.style.setProperty("--to", String(player.time / (player.ticks || Infinity)));
    setText(clock, seconds);
    setText(failure, player.failure && `No preview: ${player.failure}`);
    setText(standIns, player.standIns ? `With ${player.standIns} in place of a scene` : "");
    stage.classList.toggle("waiting", !player.hasDrawn);
    onFrame?.(player.time / 60);
  };
  player.onFrame();

  const transport = h("div", { class: "transport" }, toggle, track, clock, !hasOwnLength && length);
  return {
    element: h("section", { class: "preview-pane", "aria-label": "Preview" }, stage, transport),
    stage,
    settings,
  };
}
