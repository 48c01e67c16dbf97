// Whether a trigger's alerts wait their turn, and how often it may fire.

import { numberBox, panel, row, toggle } from "./controls.js";

/** @import { Draft } from './draft.js' */

/** In seconds. A queue needs none, since it drops no call. @param {boolean | undefined} isQueued */
const usualCooldown = (isQueued) => (isQueued ? 0 : 1);

/** @param {Draft} draft */
export function timingPanel(draft) {
  const { value } = draft;
  const { command } = value;
  const queue = toggle("Queue", value.queue, (isOn) => {
    if (value.cooldown === usualCooldown(value.queue)) value.cooldown = usualCooldown(isOn);
    // The queue was what made it play once.
    if (!isOn && command.type === "spawn") command.schedule ??= { cycles: 1 };
    if (!isOn) value.hold = null;
    value.queue = isOn;
    draft.reshaped();
  });
  const hold = numberBox("Hold", value.hold, 30, (seconds) => {
    value.hold = seconds ?? null;
    draft.changed();
  });
  const cooldown = numberBox("Cooldown", value.cooldown, usualCooldown(value.queue), (seconds) => {
    value.cooldown = seconds ?? usualCooldown(value.queue);
    draft.changed();
  });
  return panel(
    "Timing",
    ["spawn", "run"].includes(command.type) &&
      row("Queue", "/queue", queue, { note: "Alerts wait their turn, and play one at a time." }),
    value.queue &&
      row("Hold", "/hold", [hold, "seconds"], {
        note: "The next alert waits until this one ends, but no longer than this.",
      }),
    row("Cooldown", "/cooldown", [cooldown, "seconds"], {
      note: "Calls that come this soon after it fires are turned away.",
    }),
  );
}
