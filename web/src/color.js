// Colours as linear light.

/** @param {number} srgb From 0 to 1. */
export function toLinear(srgb) {
  return srgb <= 0.04045 ? srgb / 12.92 : ((srgb + 0.055) / 1.055) ** 2.4;
}

/** A CSS colour's sRGB and straight alpha, or nothing if it is no colour. @param {string} text */
export function bytesOfColor(text) {
  const pen = CSS.supports("color", text) && document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  if (!pen) return;
  pen.fillStyle = text;
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data];
}

/** Likewise its light over black. @param {string} text */
export function lightOfColor(text) {
  const bytes = bytesOfColor(text);
  return bytes?.slice(0, 3).map((byte) => (toLinear(byte / 255) * bytes[3]) / 255);
}
