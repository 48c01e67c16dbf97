// The game's effects. A bolt is five white sparks, which each shot tints, and which stick where they strike.

export const EFFECTS = {
  bolt: {
    layers: [
      {
        emit: { burst: 5 },
        life: 3,
        init: [{ type: "velocity", direction: [0, 0, 1], spread: 0.7, speed: [16, 22] }],
        update: [{ type: "collide", with: "scene", bounce: 0, friction: 1, particle_radius: 0.15 }],
        look: { size: { from: 0.6, to: 0, ease: "in_cubic" }, stretch: 0.04, brightness: 2, blend: "add" },
        // A wall stops them too, but only a player is reported.
        events: ["collided"],
        report_group: "players",
      },
    ],
  },
  torch: {
    layers: [
      {
        emit: { rate: 8 },
        life: 0.7,
        init: [{ type: "velocity", spread: 15, speed: [0.5, 1] }],
        look: { size: { from: 0.55, to: 0.1 }, color: { from: "#ffb040", to: "#c03000" }, blend: "add" },
      },
    ],
  },
  marker: {
    layers: [
      {
        emit: { rate: 30 },
        life: 0.6,
        init: [{ type: "velocity", spread: 25, speed: [0.5, 1] }],
        look: { size: { from: 0.35, to: 0.1 }, color: { from: "#40ff60", to: "#10a030" }, blend: "add" },
      },
    ],
  },
};
