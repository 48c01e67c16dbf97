// Colours as linear light.

/** @param {number} srgb From 0 to 1. */
export function toLinear(srgb) {
  return srgb <= 0.04045 ? srgb / 12.92 : ((srgb + 0.055) / 1.055) ** 2.4;
}

/** That of a CSS colour over black, or nothing if it is no colour. @param {string} text */
export function lightOfColor(text) {
  const pen = CSS.supports("color", text) && document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!pen) return;
  pen.fillStyle = text;
  pen.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = pen.getImageData(0, 0, 1, 1).data;
  return [red, green, blue].map((byte) => (toLinear(byte / 255) * alpha) / 255);
}
