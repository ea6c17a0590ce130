// Keyboard shortcuts, and the selection of tasks. A control names its own keys in `data-keys`.

const ROWS = "#main :is(a.task, a.ticket, a.project, a.row, .margin a.cited)";
const sheet = document.getElementById("shortcuts");
const useKeys = sheet.querySelector("[data-use-keys]");
const picks = () => [...document.querySelectorAll(".pick input")];
let prefix = "";

function step(by) {
  const rows = [...document.querySelectorAll(ROWS)].filter((row) => row.checkVisibility());
  const focused = rows.findIndex((row) => row.parentElement.matches(".task-row:focus-within") || row.matches(":focus"));
  const at = focused < 0 ? rows.findIndex((row) => row.hasAttribute("aria-current")) : focused;
  rows[Math.max(at + by, 0)]?.focus();
}

function escape() {
  const menu = document.querySelector(".menu[open]");
  if (menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  } else if (picks().some((box) => box.checked)) document.getElementById("bulk").reset();
  else if (!document.querySelector(".brief form[data-typed]")) document.querySelector("[data-close]")?.click();
}

const follow = (keys) => document.querySelector(`[data-keys="${CSS.escape(keys)}"]`)?.click();

const ACTIONS = {
  "?": () => sheet.showModal(),
  "/": () => {
    const search = document.querySelector("#main input[type=search]");
    if (search?.checkVisibility()) search.focus();
    else follow("s");
  },
  j: () => step(1),
  k: () => step(-1),
  x: () => document.querySelector(".task-row:focus-within .pick input")?.click(),
  a: () => document.querySelector("#bulk select")?.focus(),
  g: () => {
    prefix = "g ";
    setTimeout(() => (prefix = ""), 1500);
  },
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || sheet.open) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape" && event.target.type === "search") event.target.blur();
    return;
  }
  if (event.key === "Escape") return escape();
  if (!useKeys.checked) return;
  const keys = prefix + event.key;
  prefix = "";
  if (!Object.hasOwn(ACTIONS, keys)) return follow(keys);
  event.preventDefault();
  ACTIONS[keys]();
});

function countSelected() {
  const label = document.querySelector("[data-selected]");
  if (label) label.textContent = `${picks().filter((box) => box.checked).length} selected`;
}

document.addEventListener("change", countSelected);
document.addEventListener("planner:patched", countSelected);
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-shortcuts]")) sheet.showModal();
  else if (target.closest("[data-select-all]")) {
    for (const box of picks()) box.checked = true;
    countSelected();
  }
});

useKeys.checked = localStorage.getItem("keys") !== "off";
useKeys.addEventListener("change", () => localStorage.setItem("keys", useKeys.checked ? "on" : "off"));
