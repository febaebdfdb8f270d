"use strict";
// The report's data, and the small parts that every section is made of.
// Users' text reaches the page only through text nodes and attributes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const figures = (data?.rows ?? []).flatMap((row) => row.figures.map((f) => Object.assign(f, { row })));
const byId = (id) => document.getElementById(id);

function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "line", "rect", "circle", "polyline", "text", "title"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const words = (verdict) => verdict.replace("_", " ");
const distinct = (values) => [...new Set(values)];
const byName = new Intl.Collator("en", { numeric: true }).compare;
const gain = (f) => (f.bar ? (f.lower ? -f.bar[0] : f.bar[0]) : undefined);
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? make("code", {}, part) : part));
const facts = (pairs) => make("dl", {}, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));
const levelOf = (row) => make("abbr", { title: data.levels[row.level] }, row.level);

function verdictOf(f) {
  if (!f.verdict) return null;
  const kind = f.blocks ? "blocks" : "";
  return make("span", { class: `verdict ${kind}`, title: data.verdicts[f.verdict] },
    `${data.marks[f.verdict]} ${f.status}`, f.drop && [" ", make("span", { class: `tag ${f.drop}` }, f.drop === "clear" ? "clear" : "could be noise")]);
}

// On a phone each row becomes a block, in which every value is shown after its column's name.
function table(head, rows, kind = "") {
  const titles = head.map((each) => each.textContent ?? each);
  const heading = (each) => (each.tagName === "TH" ? each : make("th", { scope: "col" }, each));
  return make("table", { class: `list ${kind}` }, make("thead", {}, make("tr", {}, head.map(heading))),
    make("tbody", {}, rows.map((row) => make("tr", {}, row.map((value, at) => make("td", { "data-title": titles[at] }, value))))));
}

function command(lines) {
  const text = make("pre", { tabindex: 0 }, lines.join("\n"));
  const copy = async (event) => {
    const button = event.currentTarget;
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(text.textContent);
      button.textContent = "Copied";
    } catch { // as on a page served without TLS, or in a notebook's frame
      button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
    }
  };
  return make("div", { class: "command" }, text, make("button", { class: "plain", "aria-live": "polite", click: copy }, "Copy"));
}

function itemsOf(f) {
  return (f.culprits ?? []).map(({ summary, head, rows }) =>
    [make("p", {}, make("strong", {}, summary)), rows.length > 0 && table(head, rows, "items")]);
}
