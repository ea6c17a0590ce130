// What every page does beyond links and forms. Each page still works without it.

const toast = document.getElementById("toast");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

// A form's messages float, since the reader may be far down the page. A warning stays until it is clicked or replaced.

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id !== "messages") return;
  target.classList.add("floating");
  for (const each of target.querySelectorAll(".success")) setTimeout(() => each.remove(), 6000);
});

// Failures

function withCode(message) {
  const code = (textContent) => Object.assign(document.createElement("code"), { textContent });
  return message.split(/`([^`\n]+?)(?:`|(?<=…)(?=”|$))/).map((part, at) => (at % 2 ? code(part) : part));
}

function showFailure(source, message) {
  const beside = source.closest("form")?.querySelector("[data-error]");
  (beside ?? toast).hidden = false;
  (beside ?? toast.firstElementChild).replaceChildren(...withCode(message));
  beside?.scrollIntoView({ block: "nearest" });
}

function messageOf(xhr) {
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  const page = new DOMParser().parseFromString(xhr.responseText, "text/html");
  return page.querySelector("[data-failure]")?.textContent ?? `The server answered ${xhr.status}. Try again.`;
}

document.addEventListener("htmx:responseError", ({ target, detail }) => showFailure(target, messageOf(detail.xhr)));
document.addEventListener("htmx:sendError", ({ target }) =>
  showFailure(target, "Planner did not answer. Check that it is running, then try again."),
);
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) toast.hidden = true;
});

document.addEventListener("planner:stale", ({ detail }) =>
  showFailure(document.body, detail === 401 ? "Your sign-in has expired. Reload the page." : "This page is out of date. Reload it."),
);

// htmx leaves a button disabled when it follows a redirect, and Back can restore the page like that.
addEventListener("pageshow", () => {
  for (const button of document.querySelectorAll("[data-disabled-by-htmx]")) button.disabled = false;
});

// Filters apply to the address as it now stands, which changes as tasks open, and empty ones stay out of it.

document.addEventListener("htmx:configRequest", ({ target, detail }) => {
  if (!target.matches("[data-filters]")) return;
  detail.path = location.pathname;
  for (const [name, value] of [...detail.formData]) if (!value) detail.formData.delete(name);
});

// The open task

function markOpenTask() {
  document.querySelector(".task[aria-current]")?.removeAttribute("aria-current");
  const row = document.getElementById(document.querySelector(".brief")?.dataset.row);
  row?.setAttribute("aria-current", "true");
  return row;
}

document.addEventListener("htmx:afterSettle", ({ target }) => {
  showLocalTimes();
  const row = markOpenTask();
  const close = document.querySelector("[data-close]");
  if (close && target.id === "task-list") close.search = location.search;
  if (target.id !== "pane") return;
  row?.scrollIntoView({ block: "nearest" });
  target.scrollTop = 0;
  if (row && !row.offsetParent) scrollTo(0, 0);
  document.getElementById("task-title").focus({ preventScroll: true });
});

document.addEventListener("planner:patched", () => {
  showLocalTimes();
  markOpenTask();
});

// Copying

async function copy(control) {
  const label = control.querySelector("span");
  control.dataset.label ??= label.textContent;
  try {
    await navigator.clipboard.writeText(control.dataset.copy || (await textAt(control.href)));
    label.textContent = "Copied";
    setTimeout(() => (label.textContent = control.dataset.label), 1500);
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP.
    if (control.href) location.assign(control.href);
    else showFailure(control, "The browser would not copy it. Select the text and copy it yourself.");
  }
}

async function textAt(address) {
  const response = await fetch(address, { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

// Clicks

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
  if (event.target.closest("[data-dismiss]")) toast.hidden = true;
  if (event.target.closest(".messages.floating")) document.getElementById("messages").replaceChildren();
  const control = event.target.closest("[data-copy]");
  if (control) {
    event.preventDefault();
    copy(control);
  }
});

function showLocalTimes() {
  if ("zone" in document.body.dataset) return;
  for (const time of document.querySelectorAll("time")) time.textContent = dates.format(new Date(time.dateTime));
}

showLocalTimes();
const openRow = markOpenTask();
if (!location.hash) openRow?.scrollIntoView({ block: "nearest" });
