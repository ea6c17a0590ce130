// Keeps a page in step with the server: after one of its forms is sent, and when someone else changes the project.
// It patches the page rather than replace it, so that typing, focus, open folds and the scroll stay as they are.

import { Idiomorph } from "../vendor/idiomorph/idiomorph.esm.js";

const main = document.getElementById("main");
const TYPED = "form[data-typed]";
const READERS_OWN = new Set(["open", "aria-current"]);
let latest = 0;
let unanswered = 0;
let owed = false; // A form has been accepted, and the page does not show its outcome yet.

// Idiomorph pairs elements by id, or else by tag alone. These hold state, and must not be taken for a neighbour.
const STATEFUL = "form, details, [form], [hx-get], [data-error], [data-copy], [data-as-opened]";

function giveIds(root) {
  const seen = new Map();
  for (const element of root.querySelectorAll(`:is(${STATEFUL}):is(:not([id]), [id^="live:"])`)) {
    const within = element.parentElement.closest("[id]")?.getAttribute("id") ?? "";
    const purpose = element.matches("[form]") ? element.value : (element.getAttribute("action") ?? element.getAttribute("href"));
    const key = `live:${within}:${element.tagName}:${encodeURIComponent(purpose ?? element.classList[0] ?? "")}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    element.setAttribute("id", `${key}:${seen.get(key)}`);
  }
}

const isInUse = (node) => node.matches?.(`${TYPED}, [data-error], [data-copy]`) || node.form?.matches(TYPED);

const callbacks = {
  beforeNodeMorphed: (old, fresh) => !old.isEqualNode(fresh) && !isInUse(old),
  beforeNodeRemoved: (old) => !old.matches?.(`${TYPED}, :has(${TYPED})`),
  beforeAttributeUpdated: (name) => !READERS_OWN.has(name),
};

function patch(old, fresh) {
  [old, fresh].forEach(giveIds);
  for (const { id, value } of old.querySelectorAll("[data-as-opened]")) {
    fresh.ownerDocument.getElementById(id)?.setAttribute("value", value);
  }
  const typed = old.querySelectorAll(TYPED);
  Idiomorph.morph(old, fresh, { callbacks });
  // Idiomorph does not ask before it removes an element from which it has moved something else.
  old.append(...[...typed].filter((form) => !form.isConnected));
}

async function refresh() {
  const [turn, address] = [++latest, location.href];
  const response = await fetch(address, { headers: { "Planner-Seen": owed ? "" : main.dataset.live }, cache: "no-store" });
  const text = await response.text();
  if (turn !== latest || address !== location.href || response.status === 204) return;
  // A patch could remove a form that awaits its answer, which would then reach nobody. The next poll tries again.
  if (unanswered) return;
  owed = false;
  if (!response.ok) {
    if (response.status < 500) delete main.dataset.live;
    return document.dispatchEvent(new CustomEvent("planner:stale", { detail: response.status }));
  }
  const page = new DOMParser().parseFromString(text, "text/html");
  for (const selector of [".top", "#main"]) patch(document.querySelector(selector), page.querySelector(selector));
  htmx.process(main);
  document.dispatchEvent(new Event("planner:patched"));
}

async function poll() {
  // The next try will tell whether a server that did not answer is back.
  if ((owed || "live" in main.dataset) && !document.hidden) await refresh().catch(() => {});
  setTimeout(poll, main.dataset.live === "" ? 1000 : 2000);
}

document.addEventListener("htmx:beforeSend", ({ detail }) => {
  unanswered++;
  detail.xhr.addEventListener("loadend", () => unanswered--);
});
document.addEventListener("input", ({ target }) => target.form?.setAttribute("data-typed", ""));
document.addEventListener("planner:changed", ({ target }) => {
  const form = target.closest("form");
  form.removeAttribute("data-typed");
  form.reset();
  form.querySelector("[data-error]")?.setAttribute("hidden", "");
  form.closest("details.act")?.removeAttribute("open");
  owed = true;
  refresh();
});
setTimeout(poll, 1000);
