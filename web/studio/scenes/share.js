// A link to a scene, with a QR code. It carries a token minted for it, and never the studio's own.

import { call, send } from "../api.js";
import { currentToken } from "../session.js";
import { button, icon, iconButton, oneAtATime } from "../ui/buttons.js";
import { copy } from "../ui/clipboard.js";
import { openDialog } from "../ui/dialogs.js";
import { h, setChildren } from "../ui/dom.js";
import { messageOf, toast } from "../ui/toasts.js";

const HOUR = 3600;

/** Whether the studio's address works only on this computer. */
export function isLoopback() {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
}

/** @param {[text: string, value: string | number][]} options @param {string | number} chosen */
function select(options, chosen) {
  return h(
    "select",
    {},
    options.map(([text, value]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** Which effects a player may fire, besides the one that a tap starts. @param {string[]} effects */
function effectLimit(effects) {
  const mode = select(
    [
      ["No other effect", "none"],
      ["The effects chosen here", "some"],
      ["Any effect", "any"],
    ],
    "none",
  );
  const boxes = effects.map((value) => h("input", { type: "checkbox", value }));
  const list = h(
    "div",
    { class: "checklist", role: "group", "aria-label": "Other effects", hidden: true },
    boxes.map((box) => h("label", { class: "inline" }, box, box.value)),
  );
  mode.addEventListener("change", () => (list.hidden = mode.value !== "some"));
  return {
    element: h("div", { class: "effect-limit" }, h("label", { class: "stacked" }, "They can also fire", mode), list),
    /** Undefined for no limit. @param {string} first */
    allowed(first) {
      const others = mode.value === "some" ? boxes.filter((it) => it.checked).map((it) => it.value) : [];
      return mode.value === "any" ? undefined : [...new Set([first, ...others])];
    },
  };
}

/** @param {string} link @param {(() => void) | undefined} revoke */
async function linkParts(link, revoke) {
  const input = h("input", { readonly: true, value: link, "aria-label": "Link", onfocus: () => input.select() });
  const drawing = await (await send("GET", `/web/qr?text=${encodeURIComponent(link)}`)).text();
  const code = h("img", {
    class: "qr",
    alt: "The link as a QR code",
    src: `data:image/svg+xml,${encodeURIComponent(drawing)}`,
  });
  const open = h(
    "a",
    { class: "icon-button", href: link, target: "_blank", rel: "noreferrer", "aria-label": "Open the link" },
    icon("open"),
  );
  return [
    code,
    h(
      "div",
      { class: "link" },
      input,
      iconButton("copy", "Copy the link", () => copy(link, "the link")),
      open,
    ),
    isLoopback() &&
      h(
        "p",
        { class: "hint" },
        "This address works only on this computer. For phones, serve with --listen 0.0.0.0:7878 and open the studio by the computer’s own address.",
      ),
    revoke && button("Revoke this link", revoke, { look: "quiet" }),
  ];
}

/** @param {{name: string, public: boolean}} scene @param {string[]} effects @param {string} chosenEffect */
export function openShare(scene, effects, chosenEffect) {
  const role = select(
    [
      ["Watch", "view"],
      ["Watch, and tap to play", "play"],
    ],
    "view",
  );
  const effect = select(
    effects.map((name) => [name, name]),
    chosenEffect,
  );
  const lasts = select(
    [
      ["An hour", HOUR],
      ["A day", 24 * HOUR],
      ["30 days", 720 * HOUR],
      ["For ever", ""],
    ],
    24 * HOUR,
  );
  const groups = h("input", { placeholder: "None", pattern: "[\\w\\-, ]*", title: "Names, with commas between them" });
  const groupsRow = h("label", { class: "stacked" }, "Its groups", groups);
  const isClear = h("input", { type: "checkbox", role: "switch" });
  const [effectRow, lastsRow] = [
    h("label", { class: "stacked" }, "A tap starts", effect),
    h("label", { class: "stacked" }, "It works for", lasts),
  ];
  const limit = effectLimit(effects);
  const result = h("div", { class: "shared" });
  const create = h("button", { class: "button primary" }, "Create the link");
  const groupNames = () => groups.value.match(/[\w-]+/g) ?? undefined;
  const needsToken = () => !!currentToken() && !(scene.public && role.value === "view" && !groupNames());

  function reset() {
    effectRow.hidden = role.value !== "play";
    limit.element.hidden = effectRow.hidden || !needsToken();
    lastsRow.hidden = !needsToken();
    groupsRow.hidden = !currentToken();
    create.hidden = false;
    result.replaceChildren();
  }

  /** @param {string} id */
  async function revoke(id) {
    await call("DELETE", `/v1/tokens/${id}`);
    reset();
    create.focus();
    toast("The link no longer works");
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const link = new URL(`/view/${scene.name}`, location.origin);
    if (role.value === "play") link.searchParams.set("effect", effect.value);
    if (isClear.checked) link.searchParams.set("transparent", "");
    try {
      const grant = {
        scenes: [scene.name],
        role: role.value,
        expires_in: Number(lasts.value) || undefined,
        effects: role.value === "play" ? limit.allowed(effect.value) : undefined,
        groups: groupNames(),
      };
      const minted = needsToken() ? await call("POST", "/v1/tokens", grant) : undefined;
      if (minted) link.searchParams.set("token", minted.token);
      setChildren(
        result,
        await linkParts(link.href.replace("transparent=", "transparent"), minted && (() => revoke(minted.id))),
      );
      create.hidden = true;
      result.querySelector("button")?.focus();
    } catch (error) {
      setChildren(result, h("p", { class: "fault", role: "alert" }, messageOf(error)));
    }
  }

  reset();
  const choices = h(
    "div",
    { class: "choices" },
    h("label", { class: "stacked" }, "Whoever has it can", role),
    lastsRow,
    effectRow,
    groupsRow,
  );
  const form = h(
    "form",
    { onsubmit: oneAtATime(onsubmit), onchange: reset },
    choices,
    limit.element,
    h("label", { class: "inline" }, isClear, "Transparent, for an overlay"),
    create,
  );
  openDialog(`Share “${scene.name}”`, form, result);
}
