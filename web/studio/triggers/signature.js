// Who may call a trigger: anyone with its address, or only a service that signs its calls.

import { iconButton } from "../ui/buttons.js";
import { copy } from "../ui/clipboard.js";
import { choice, panel, row, textBox, toggle } from "./controls.js";

/** @import { Draft } from './draft.js' */

/** @type {Record<string, string>} */
export const SIGNERS = { twitch: "Twitch", github: "GitHub" };

export function newSecret() {
  return [...crypto.getRandomValues(new Uint8Array(20))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {Draft} draft @param {{type: string, secret: string}} signature */
function secretRow(draft, signature) {
  const box = textBox("Secret", signature.secret, "", (text) => {
    signature.secret = text ?? "";
    draft.changed();
  });
  box.classList.add("secret");
  const generate = iconButton("dice", "Generate a new secret", () => {
    box.value = signature.secret = newSecret();
    draft.changed();
  });
  const action = iconButton("copy", "Copy the secret", () => copy(signature.secret, "the secret"));
  const note = `Give ${SIGNERS[signature.type] ?? "the service"} the same secret. Calls that are not signed with it are refused.`;
  return row("Secret", "/signature/secret", [box, generate], { note, action });
}

/** @param {Draft} draft */
export function callersPanel(draft) {
  const { value } = draft;
  const signer = choice(
    "Signature",
    [["", "None"], ...Object.entries(SIGNERS)],
    value.signature?.type ?? "",
    (type) => {
      // The service may have the saved secret already.
      const secret = (value.signature ?? draft.base.signature)?.secret ?? newSecret();
      value.signature = type ? { ...value.signature, type, secret } : null;
      draft.reshaped();
    },
  );
  const allowGet = toggle("Allow GET", value.allow_get, (isOn) => {
    value.allow_get = isOn;
    draft.changed();
  });
  return panel(
    "Who may call it",
    row("Signature", "/signature", signer, {
      note: !value.signature && "Anyone who has the address. For Twitch itself, choose Twitch.",
    }),
    value.signature && secretRow(draft, value.signature),
    row("Allow GET", "/allow_get", allowGet, {
      note: "Opening the address fires it too, as a Stream Deck does. So may a chat that previews links.",
    }),
  );
}
