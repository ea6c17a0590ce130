// Gathers dropped and chosen files into one file input, each named by its path.

async function* filesUnder(entry) {
  if (entry.isFile) {
    yield [entry.fullPath.slice(1), await new Promise((resolve, reject) => entry.file(resolve, reject))];
    return;
  }
  const reader = entry.createReader();
  const nextBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await nextBatch(); batch.length; batch = await nextBatch()) {
    for (const child of batch) yield* filesUnder(child);
  }
}

async function isSame(one, other) {
  if (one.size !== other.size) return false;
  // A file that was saved again after it was chosen can no longer be read.
  const read = (file) => file.arrayBuffer().then((buffer) => new Uint8Array(buffer), () => null);
  const [ours, theirs] = await Promise.all([one, other].map(read));
  return Boolean(ours && theirs) && ours.every((byte, at) => byte === theirs[at]);
}

function setUp(zone) {
  const input = zone.querySelector("input[name]");
  const folderInput = zone.querySelector("[data-folder]");
  const suffixes = zone.dataset.drop.split(",");
  const chosen = new Map();
  const leftOut = new Set();
  const renamed = new Map();

  // A file given by itself is always sent, so that the server can say what is wrong with it.
  async function add(path, file) {
    const isDesign = suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));
    if (path.includes("/") && !isDesign) {
      leftOut.add(path);
      return;
    }
    let name = path;
    for (let number = 2; chosen.has(name); number++) {
      if (await isSame(chosen.get(name), file)) return;
      name = path.replace(/(\.[^./]*)?$/, ` (${number})$1`);
    }
    chosen.set(name, new File([file], name));
    if (name !== path) renamed.set(name, `Another file was called ${path}, so this one is sent as ${name}.`);
  }

  function row(path) {
    const item = document.createElement("li");
    const remove = Object.assign(document.createElement("button"), {
      type: "button",
      className: "button quiet",
      textContent: "Remove",
      ariaLabel: `Remove ${path}`,
      onclick: () => {
        chosen.delete(path);
        renamed.delete(path);
        show();
      },
    });
    item.append(Object.assign(document.createElement("span"), { textContent: path }), remove);
    return item;
  }

  function show() {
    const transfer = new DataTransfer();
    for (const file of chosen.values()) transfer.items.add(file);
    input.files = transfer.files;
    zone.querySelector(".chosen").replaceChildren(...[...chosen.keys()].map(row));
    Object.assign(zone.querySelector("[data-renamed]"), {
      hidden: !renamed.size,
      textContent: [...renamed.values()].join(" "),
    });
    const note = zone.querySelector("[data-left-out]");
    const more = leftOut.size > 5 ? ` and ${leftOut.size - 5} more` : "";
    note.hidden = !leftOut.size;
    note.textContent = `Left out, as Planner does not read their type: ${[...leftOut].slice(0, 5).join(", ")}${more}.`;
  }

  for (const picker of [input, folderInput]) {
    picker.addEventListener("change", async () => {
      for (const file of [...picker.files]) await add(file.webkitRelativePath || file.name, file);
      folderInput.value = "";
      show();
    });
  }

  // The whole page takes the drop: a near miss would otherwise open the file and lose the form.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    zone.classList.remove("over");
    for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
      if (entry?.isDirectory) for await (const found of filesUnder(entry)) await add(...found);
      else await add(file.name, file);
    }
    show();
  });
}

document.querySelectorAll("[data-drop]").forEach(setUp);
