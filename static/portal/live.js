// Keeps a page in step with the server: after one of its forms is sent, and when someone else changes the project.
// It patches the page rather than replace it, so that typing, focus, open folds and the scroll stay as they are.

const main = document.getElementById("main");
const TYPED = "form[data-typed]";
const READERS_OWN = new Set(["open", "aria-current"]);
let latest = 0;
let unanswered = 0;
let owed = false; // A form has been accepted, and the page does not show its outcome yet.

const keyOf = (element) => `${element.tagName} ${element.id || element.getAttribute("action") || element.classList[0]}`;

function patch(old, fresh) {
  if (old.isEqualNode(fresh) || old.matches(`${TYPED}, [data-error], [data-copy]`)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const spare = Map.groupBy(old.children, keyOf);
  const wanted = [...fresh.childNodes].map((node) => {
    const twin = node.tagName && spare.get(keyOf(node))?.shift();
    if (twin) patch(twin, node);
    return twin || node;
  });
  const kept = new Set(wanted);
  for (const node of [...old.childNodes]) {
    if (!kept.has(node) && !node.matches?.(`${TYPED}, :has(${TYPED})`)) node.remove();
  }
  let next = old.firstChild;
  for (const node of wanted) {
    while (next && !kept.has(next)) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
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
