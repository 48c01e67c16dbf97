// Runs the doctor's checks, and shows the result as text for a bug report.

import { BACKENDS } from "../src/gpu/backends.js";
import { examine } from "./checks.js";

/** @import { Backend } from "../sparkcast.js" */
/** @import { Golden } from "./checks.js" */

const [verdict, button, result] = ["#verdict", "button", "pre"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);
const print = (line = "") => result.append(line + "\n");

/** Gives each back end's outcome. */
async function examineAll() {
  const query = new URLSearchParams(location.search);
  const answer = await fetch("web/goldens");
  if (!answer.ok) throw new Error(`the server answered ${answer.status}`);
  /** @type {{version: string, goldens: Golden[]}} */
  const { version, goldens } = await answer.json();
  const fountain = /** @type {Golden} */ (goldens.find(({ name }) => name === "fountain"));
  const chosen = goldens.filter(({ name }) => !query.has("only") || query.getAll("only").includes(name));
  const unknown = query.getAll("only").find((wanted) => !goldens.some(({ name }) => name === wanted));
  if (unknown !== undefined) throw new Error(`"${unknown}" is none of ${goldens.map((it) => it.name).join(", ")}`);
  print(`Sparkcast ${version}\n${navigator.userAgent}`);
  const outcomes = [];
  for (const backend of /** @type {Backend[]} */ (Object.keys(BACKENDS))) {
    print();
    outcomes.push(await examine(backend, chosen, fountain, print));
  }
  return outcomes;
}

button.onclick = () => {
  // The clipboard's own API is missing on plain http.
  getSelection()?.selectAllChildren(result);
  document.execCommand("copy");
};

examineAll()
  .catch(({ message }) => (print(`The checks could not be run: ${message}`), [false]))
  .then((outcomes) => {
    const isOk = outcomes.includes(true) && !outcomes.includes(false);
    document.body.dataset.ok = String(isOk);
    verdict.textContent = isOk
      ? "This browser shows the same particles as every other viewer."
      : "This browser has a fault. Please paste the result into a bug report.";
    button.removeAttribute("disabled");
  });
