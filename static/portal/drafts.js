// Keeps what is typed in a [data-draft] box until it is sent, so that Back and other tasks do not lose it.
// A draft lasts as long as its tab. Signing out, in any tab, ends it.

if ("signedOut" in document.body.dataset) {
  localStorage.setItem("signed-out-at", Date.now());
  sessionStorage.removeItem("drafts");
}

function drafts() {
  const { at, texts } = JSON.parse(sessionStorage.getItem("drafts")) ?? {};
  if (at > Number(localStorage.getItem("signed-out-at"))) return texts;
  sessionStorage.removeItem("drafts");
  return {};
}

function keep(box, text) {
  const texts = { ...drafts(), [box.dataset.draft]: text || undefined };
  sessionStorage.setItem("drafts", JSON.stringify({ at: Date.now(), texts }));
}

function restore() {
  const texts = drafts();
  for (const box of document.querySelectorAll("[data-draft]")) {
    box.autocomplete = "off"; // The browser's own copy would outlast the sign-in.
    const text = texts[box.dataset.draft] ?? "";
    if (box.value !== text) box.value = text;
    if (text) box.form.setAttribute("data-typed", ""); // So that live.js leaves it alone.
  }
}

document.addEventListener("input", ({ target }) => target.matches("[data-draft]") && keep(target, target.value));
document.addEventListener("planner:changed", ({ target }) => {
  for (const box of target.closest("form").querySelectorAll("[data-draft]")) keep(box, "");
});
for (const name of ["pageshow", "storage", "htmx:afterSettle"]) addEventListener(name, restore);
document.addEventListener("planner:patched", restore);
