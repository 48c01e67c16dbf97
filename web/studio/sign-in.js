// Asks for a token, and tries it before keeping it.

import { Problem, send } from "./api.js";
import { signIn } from "./session.js";
import { h, newId } from "./ui/dom.js";
import { messageOf } from "./ui/toasts.js";

/** @param {boolean} wasRefused Whether the last token has stopped working. @param {() => void} onSignedIn */
export function signInPage(wasRefused, onSignedIn) {
  const fault = h("p", { class: "fault", role: "alert", id: newId() }, wasRefused && "That token no longer works.");
  const input = h("input", {
    type: "password",
    autofocus: true,
    required: true,
    autocomplete: "current-password",
    "aria-describedby": fault.id,
  });
  const remember = h("input", { type: "checkbox", role: "switch" });

  /** @param {string} reason */
  function refuse(reason) {
    fault.textContent = reason;
    input.setAttribute("aria-invalid", "true");
    input.select();
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const token = input.value.trim();
    if (!/^[ -~]+$/.test(token)) return refuse("The server does not accept this token.");
    try {
      await send("GET", "/v1/textures", { token });
    } catch (error) {
      return refuse(
        error instanceof Problem && error.status === 401 ? "The server does not accept this token." : messageOf(error),
      );
    }
    signIn(token, remember.checked);
    onSignedIn();
  }

  const form = h(
    "form",
    { onsubmit },
    h("img", { src: "/web/studio/logo.svg", alt: "" }),
    h("h1", {}, "Sign in"),
    h("p", {}, "Use the admin token that the server was given or printed, or a token minted with it."),
    h("label", { class: "stacked" }, "Token", input),
    fault,
    h("label", { class: "inline" }, remember, "Stay signed in on this device"),
    h("button", { class: "button primary" }, "Sign in"),
  );
  return h("div", { class: "sign-in" }, form);
}
