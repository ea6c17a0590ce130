// Runs axe-core on the open page. test_accessibility.py adds both to every page.

const COLOURS = ["color-contrast", "link-in-text-block"];
const [CLEAR, OPAQUE, FADED] = ["rgba(0, 0, 0, 0) none 1;", /^rgb\(.* 1;$/, / 0[.\d]*;/];

async function graveViolations(context, options) {
  // An email's frame is sandboxed, so no script can look into it.
  const quickly = { resultTypes: ["violations"], selectors: false, preload: false };
  const { violations } = await axe.run(context, { iframes: false, ...quickly, ...options });
  const grave = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  return grave.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}

window.auditStructure = () => {
  for (const each of document.querySelectorAll("details:not(.menu)")) {
    each.removeAttribute("name");
    each.open = true;
  }
  // The second is slow, and never more than moderate.
  return graveViolations(document, { rules: { "color-contrast": { enabled: false }, region: { enabled: false } } });
};

// Contrast is most of axe's time, and pages repeat a few looks. So text is judged only if its look is new.
window.auditColours = async (judged) => {
  const fresh = [...looksOf(document.documentElement, "")].filter(([, look]) => !judged.includes(look));
  const elements = fresh.map(([element]) => element);
  const found = fresh.length ? await graveViolations(elements, { runOnly: COLOURS }) : [];
  return [found, [...new Set(fresh.map(([, look]) => look))]];
};

// Each visible element that shows text, with all that decides whether it can be read.
function* looksOf(element, behind) {
  const style = getComputedStyle(element);
  if (style.display === "none") return;
  const layer = `${style.backgroundColor} ${style.backgroundImage} ${style.opacity};`;
  if (layer !== CLEAR) behind = OPAQUE.test(layer) && !FADED.test(behind) ? layer : behind + layer;
  const shows = hasText(element) || element.matches("input, select, textarea");
  if (shows && element.checkVisibility()) {
    const around = element.matches("a") && hasText(element.parentElement) && getComputedStyle(element.parentElement).color;
    yield [element, [behind, style.color, isLarge(style), style.textDecorationLine, around].join()];
  }
  for (const child of element.children) yield* looksOf(child, behind);
}

const isLarge = ({ fontSize, fontWeight }) => parseFloat(fontSize) >= (fontWeight >= 700 ? 18.66 : 24);
const hasText = (element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
