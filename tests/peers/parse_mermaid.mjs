// Reads a JSON list of diagrams from stdin, and prints what Mermaid takes each for, or null if it cannot parse it.
import { readFileSync } from "node:fs";
import { JSDOM } from "jsdom";

globalThis.window = new JSDOM("").window;
globalThis.document = window.document;
const { default: mermaid } = await import("mermaid");

const types = [];
for (const diagram of JSON.parse(readFileSync(0, "utf8"))) {
  const parsed = await mermaid.parse(diagram, { suppressErrors: true });
  types.push(parsed ? parsed.diagramType : null);
}
console.log(JSON.stringify(types));
