"use strict";
// Users' text reaches the page only through text nodes and attributes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const PAGE = 25, CARDS = 6, DENSE = 150;
const state = { sort: null, descending: false, all: false };

function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "line", "rect", "circle", "polyline", "text", "title"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

const words = (verdict) => verdict.replace("_", " ");
const distinct = (values) => [...new Set(values)];
const inOrder = (names) => distinct(names).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
const gain = (f) => (f.bar ? (f.lower ? -f.bar[0] : f.bar[0]) : undefined);
const verdictOf = (f) => f.verdict && make("span", { class: `verdict ${f.blocks ? "blocks" : ""}` }, `${data.marks[f.verdict]} ${words(f.verdict)}`);
const link = (row) => make("button", { class: "link", click: () => showDetails(row) }, row.name);
const facts = (pairs) => make("dl", {}, pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]));

const figures = (data?.rows ?? []).flatMap((row) => row.figures.map((f) => Object.assign(f, { row })));
const inCells = figures.filter((f) => f.row.domain !== null);
// One scale per metric, so that bars and colours compare across its cells.
const scales = new Map();
for (const f of figures) {
  const scale = scales.get(f.metric) ?? { reach: 1e-12, change: 1e-12, low: Infinity, high: -Infinity };
  scale.reach = Math.max(scale.reach, ...(f.bar ?? []).map(Math.abs));
  scale.change = Math.max(scale.change, Math.abs(gain(f) ?? 0), 2 * (f.bar?.[3] ?? 0));
  scale.low = Math.min(scale.low, f.value ?? Infinity);
  scale.high = Math.max(scale.high, f.value ?? -Infinity);
  scales.set(f.metric, scale);
}

// A change and its interval. Worse is always to the left, and the shaded part is past the limit.
function bar(f, width = 170, labelled = false) {
  if (!f.bar) return null;
  const [delta, low, high, limit] = f.bar;
  const reach = labelled ? Math.max(1e-12, ...f.bar.map(Math.abs)) : scales.get(f.metric).reach;
  const x = (change) => width / 2 + ((f.lower ? -change : change) / reach) * (width / 2 - 5);
  const edge = limit === null ? null : x(f.lower ? limit : -limit);
  const upright = (at, kind) => make("line", { class: kind, x1: at, x2: at, y1: 0, y2: 18 });
  const label = [f.change, f.certainty, f.limit && `limit ${f.limit}`].filter(Boolean).join("; ");
  return make("svg", { class: gain(f) < 0 ? "worse" : "", width, height: labelled ? 32 : 18, viewBox: `0 0 ${width} ${labelled ? 32 : 18}`, role: "img", "aria-label": label },
    make("title", {}, label),
    edge !== null && [make("rect", { class: "beyond", width: edge, height: 18 }), upright(edge, "limit")],
    upright(width / 2, "zero"),
    low !== null && make("line", { class: "span", x1: x(low), x2: x(high), y1: 9, y2: 9 }),
    make("circle", { cx: x(delta), cy: 9, r: 3.5 }),
    labelled && [["past the limit", 0, "start"], ["0", width / 2, "middle"], [f.better === "neither" ? "the other way" : "better", width, "end"]].map(([text, at, anchor]) => make("text", { x: at, y: 30, "text-anchor": anchor }, text)));
}

function historyOf(f) {
  const points = [...f.past, f.value ?? null].map((value, at) => ({ value, at, name: at < f.past.length ? `entry ${data.entries[at]}` : "now" })).filter((p) => p.value !== null);
  if (points.length < 2) return null;
  const values = points.map((p) => p.value), low = Math.min(...values), high = Math.max(...values);
  const place = (p) => [50 + (p.at / f.past.length) * 240, 42 - ((p.value - low) / (high - low || 1)) * 36];
  const [first, last] = [points[0], points.at(-1)];
  return make("svg", { width: 300, height: 62, viewBox: "0 0 300 62", role: "img", "aria-label": points.map((p) => `${p.name}: ${p.value}`).join(", ") },
    make("polyline", { points: points.map(place).join(" ") }),
    points.map((p) => make("circle", { cx: place(p)[0], cy: place(p)[1], r: 2.5 }, make("title", {}, `${p.name}: ${p.value}`))),
    high > low && make("text", { y: 10 }, high), make("text", { y: 46 }, low),
    make("text", { x: place(first)[0], y: 60 }, first.name), make("text", { x: place(last)[0], y: 60, "text-anchor": "end" }, last.name));
}

function showDetails(row) {
  const dialog = byId("details");
  dialog.replaceChildren(make("div", {},
    make("button", { class: "close", click: () => dialog.close() }, "Close"),
    make("h2", { id: "details-title" }, row.name),
    make("p", { class: "quiet" }, `${row.items.toLocaleString("en")} items, evidence ${row.level}${row.why ? ` because ${row.why}` : ""}`),
    row.figures.map((f) => [
      make("h3", {}, `${f.metric}${["lower", "neither"].includes(f.better) ? ` (${f.better} is better)` : ""} `, verdictOf(f)),
      facts([["Value", f.shown + (f.interval ? ` (95% interval ${f.interval})` : "")], ["Note", f.note], ["Errors", f.errors], ["Baseline → now", f.moved !== f.shown && f.moved],
        ["Change", f.change && [f.change, f.certainty && ` (${f.certainty})`, bar(f, 300, true)]], ["Limit", f.limit], ["Items", f.flips], ["Why", f.reason],
        ["Noise", f.noise], ["Can detect", f.detects && `a drop of ${f.detects}`], ["History", f.past && historyOf(f)]]),
    ])));
  dialog.showModal();
}

function tile(f, named, dense) {
  const { change, low, high } = scales.get(f.metric), row = f.row;
  const mark = data.marks[f.verdict] ?? "", empty = f.value === undefined;
  const label = [row.name, f.metric, f.shown, f.change, f.verdict && words(f.verdict), `evidence ${row.level}`].filter(Boolean).join(", ");
  const node = make("button", { class: `tile ${f.blocks ? "blocks" : ""} ${empty ? "empty" : ""}`, title: label, "aria-label": label, tabindex: -1, click: () => showDetails(row) },
    dense ? mark || (empty ? "?" : "·") : [named && make("span", {}, row.name), make("span", {}, `${mark} ${f.shown}`), make("small", {}, make("span", {}, f.change ?? (f.verdict === "new" ? "new" : "\u00a0")), make("span", {}, row.level.replace("none", "")))]);
  const share = (f.value - low) / (high - low || 1);
  const heat = data.judged ? Math.sign(gain(f) ?? 0) * Math.sqrt(Math.abs(gain(f) ?? 0) / change) : f.lower ? 1 - share : share;
  node.style.setProperty("--fill", heat < 0 ? "var(--worse-fill)" : "var(--better-fill)");
  node.style.setProperty("--heat", `${Math.round(100 * Math.abs(heat || 0))}%`);
  return node;
}

function heatMap(own) {
  const [domains, capabilities] = [inOrder(own.map((f) => f.row.domain)), inOrder(own.map((f) => f.row.capability))];
  const dense = own.length > DENSE, kind = dense ? "dense" : "";
  let map;
  if (Math.min(domains.length, capabilities.length) === 1) {
    map = make("div", { class: `tiles ${kind}` }, own.map((f) => tile(f, true, dense)));
  } else {
    const at = new Map(own.map((f) => [JSON.stringify([f.row.domain, f.row.capability]), f]));
    const entry = (f) => make("td", {}, f && tile(f, false, dense));
    map = make("table", { class: `heat ${kind}` },
      make("thead", {}, make("tr", {}, make("td"), capabilities.map((name) => make("th", { scope: "col", title: name }, name)))),
      make("tbody", {}, domains.map((name) => make("tr", {}, make("th", { scope: "row", title: name }, name), capabilities.map((c) => entry(at.get(JSON.stringify([name, c]))))))));
  }
  map.querySelector(".tile").tabIndex = 0;
  return make("div", { class: "scroll", keydown: moveFocus }, map);
}

// A grid is one stop for Tab, and the arrow keys move within it.
function moveFocus(event) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const here = event.target.getBoundingClientRect();
  const distance = (node) => {
    const there = node.getBoundingClientRect(), [dx, dy] = [there.x - here.x, there.y - here.y];
    const ahead = dx * step[0] + dy * step[1];
    return ahead > 2 ? ahead + 50 * Math.abs(dx * step[1] + dy * step[0]) : Infinity;
  };
  const next = [...event.currentTarget.querySelectorAll(".tile")].reduce((best, node) => (distance(node) < distance(best) ? node : best), event.target);
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function list(columns, rows, sortable) {
  const sortBy = (name) => () => {
    Object.assign(state, { descending: state.sort === name && !state.descending, sort: name });
    draw();
    byId("figures").querySelector("[aria-sort] button").focus();
  };
  const head = ([name, , key]) => make("th", { scope: "col", "aria-sort": sortable && state.sort === name ? (state.descending ? "descending" : "ascending") : undefined },
    sortable && key ? make("button", { class: "link", click: sortBy(name) }, name) : name);
  return make("table", { class: "list" }, make("thead", {}, make("tr", {}, columns.map(head))),
    make("tbody", {}, rows.map((f) => make("tr", {}, columns.map(([, content]) => make("td", {}, content(f)))))));
}

// Name, content, and what to sort by.
const CHANGE = data?.judged ? [["Change", (f) => f.change, gain], ["Against the limit", (f) => bar(f)]] : [["95% interval", (f) => f.interval]];
const COLUMNS = [
  ["Cell", (f) => link(f.row), (f) => f.row.name], ["Metric", (f) => f.metric, (f) => f.metric],
  ...(data?.judged ? [["Verdict", verdictOf, (f) => Object.keys(data.marks).indexOf(f.verdict)]] : []),
  ["Value", (f) => (f.value === undefined ? f.shown : f.moved ?? f.shown), (f) => f.value], ...CHANGE,
  ["Items", (f) => f.row.items.toLocaleString("en"), (f) => f.row.items], ["Evidence", (f) => f.row.level, (f) => f.row.level],
];
const POOLED = [
  ["Capability", (f) => make("button", { class: "link", click: () => showDetails(f.row) }, f.row.capability)], ["Metric", (f) => [f.metric, " ", verdictOf(f)]],
  ["All items", (f) => f.moved ?? f.shown], CHANGE[0], ["Mean of domains", (f) => f.across?.[0]], ["Worst domain", (f) => f.across && `${f.across[1]}  ${f.worst}`],
];

function draw() {
  const [text, verdict, metric] = [byId("filter").value.trim().toLowerCase(), byId("verdict").value, byId("metric").value];
  const named = (f) => f.row.name.toLowerCase().includes(text) && (!metric || f.metric === metric);
  const chosen = inCells.filter((f) => named(f) && (!verdict || f.verdict === verdict || (verdict === "blocking" && f.blocks)));
  const metrics = distinct(chosen.map((f) => f.metric));
  byId("grid").replaceChildren(...metrics.map((name) => make("div", {}, make("h3", {}, name), heatMap(chosen.filter((f) => f.metric === name)))));
  const capabilities = new Set(chosen.map((f) => f.row.capability));
  const pooled = figures.filter((f) => f.row.domain === null && (named(f) || (capabilities.has(f.row.capability) && (!metric || f.metric === metric))));
  byId("pooled").replaceChildren(list(POOLED, pooled.slice(0, state.all ? undefined : PAGE)));

  const key = COLUMNS.find(([name]) => name === state.sort)?.[2];
  const compare = (a, b) => (a === undefined) - (b === undefined) || (state.descending ? -1 : 1) * ((a > b) - (a < b));
  const rows = (key ? chosen.toSorted((a, b) => compare(key(a), key(b))) : chosen).slice(0, state.all ? undefined : PAGE);
  byId("figures").replaceChildren(list(COLUMNS, rows, true));
  byId("showing").textContent = chosen.length ? `${rows.length} of ${chosen.length.toLocaleString("en")}${key || !data.judged ? "" : ", worst first"}.` : "Nothing matches.";
  byId("more").hidden = state.all || Math.max(chosen.length, pooled.length) <= PAGE;
}

function fill(id, ...children) {
  byId(id).append(make("div", {}, ...children));
  byId(id).hidden = false;
}

function start() {
  byId("counts").append(...Object.entries(data.counts).map(([verdict, n]) => make("span", {}, `${data.marks[verdict]} ${n.toLocaleString("en")} ${words(verdict)}`)));
  if (data.standing[0]) fill("standing", make("strong", {}, data.standing[0]), data.standing.slice(1).map((line) => make("p", {}, line)));
  const flagged = data.rows.filter((row) => row.flagged), [advice, command] = data.next ?? [];
  const card = (row) => {
    const faults = row.figures.filter((f) => f.reason && f.verdict !== "new"), f = faults.find((each) => each.blocks) ?? faults[0];
    return make("div", { class: `card ${f.blocks ? "blocks" : ""}` }, link(row), verdictOf(f),
      make("p", {}, `${f.metric} ${f.moved} `, f.flips && make("span", { class: "together" }, `(${f.flips})`)), f.verdict !== "incomparable" && bar(f, 300, true),
      make("p", { class: "quiet" }, `${f.reason[0].toUpperCase()}${f.reason.slice(1)}. ${f.noise ?? ""}`, faults.length > 1 && ` Also: ${faults.filter((each) => each !== f).map((each) => each.metric).join(", ")}.`),
      f.errors && make("p", { class: "quiet" }, `It is ${f.errors}.`), row.owners && make("p", {}, row.owners));
  };
  if (flagged.length || advice) {
    fill("attention", make("div", { class: "cards" }, flagged.slice(0, CARDS).map(card)),
      flagged.length > CARDS && make("p", { class: "quiet" }, `And ${flagged.length - CARDS} more, under Figures.`),
      advice && make("p", {}, make("strong", {}, "Next: "), advice.split("`").map((part, at) => (at % 2 ? make("code", {}, part) : part))), command.length > 0 && make("pre", { tabindex: 0 }, command.join("\n")));
  }
  if (data.notes.length) fill("notes", make("ul", {}, data.notes.map((note) => make("li", {}, note))));
  fill("provenance", facts(Object.entries(data.provenance)));
  const swatch = (kind, text) => make("span", {}, make("i", { class: `swatch ${kind}` }), text);
  byId("legend").append(...(data.judged ? [swatch("worse", "worse"), swatch("better", "better"), make("span", {}, "outlined: blocks")] : [swatch("better", "deeper is better")]),
    make("span", {}, "hatched: no evidence"), make("span", {}, "L0 to L5: evidence level"));
  const options = (id, values) => byId(id).append(make("option", { value: "" }, "all"), ...values.map((value) => make("option", { value }, id === "verdict" ? words(value) : value)));
  options("verdict", ["blocking", ...distinct(inCells.map((f) => f.verdict).filter(Boolean))]);
  options("metric", distinct(figures.map((f) => f.metric)));
  byId("verdict").parentNode.hidden = !data.judged;
  for (const id of ["filter", "verdict", "metric"]) byId(id).addEventListener("input", draw);
  byId("more").addEventListener("click", () => { state.all = true; draw(); });
  draw();
}

if (data) start();
else document.querySelector("main").hidden = true;
