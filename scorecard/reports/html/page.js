// The page's sections. `show` draws whatever depends on the reader's choices.
const PAGE = 25, CARDS = 6;
const metrics = distinct(figures.map((f) => f.metric));
const isPooled = (f) => f.row.domain === null;
const link = (row, text = row.name) => make("button", { class: "link", click: () => choose({ cell: row.key }) }, text);
const valueOf = (f) => [f.value === undefined ? f.shown : (f.moved ?? f.shown), f.all && make("small", {}, f.all)];
const ascending = (a, b) => (a > b) - (a < b);

// Figures of two metrics have other units, so only their verdicts are ever compared.
const byMetric = (a, b) => metrics.indexOf(a.metric) - metrics.indexOf(b.metric);
const severity = (f) => Object.keys(data.marks).indexOf(f.verdict ?? "pass") + (f.blocks ? 0 : 100);
const goodness = (f) => (data.judged ? gain(f) : f.lower ? -f.value : f.value) ?? Infinity;
const worstFirst = (a, b) => severity(a) - severity(b) || byMetric(a, b) || ascending(goodness(a), goodness(b));

const VERDICT_FILTERS = {
  blocking: ["all that block", (f) => f.blocks],
  clear: ["clear regressions", (f) => f.drop === "clear"],
  doubtful: ["drops that could be noise", (f) => f.drop === "doubtful"],
  warning: ["warnings", (f) => f.verdict === "regressed" && !f.blocks],
  ...Object.fromEntries(Object.keys(data?.marks ?? {}).map((verdict) => [verdict, [words(verdict), (f) => f.verdict === verdict]])),
};

// Each has a title, its content, what to sort by, and whether that is in the metric's units.
const VERDICT = data?.judged ? [["Verdict", verdictOf, severity]] : [];
const CHANGE = data?.judged ? [["Change", (f) => f.change, gain, true], ["Against the limit", (f) => bar(f)]] : [["95% interval", (f) => f.interval]];
const COLUMNS = [
  ["Cell", (f) => link(f.row), (f) => f.row.name], ["Metric", (f) => f.metric, (f) => f.metric], ...VERDICT,
  ["Value", valueOf, (f) => (f.now ? parseFloat(f.now.replaceAll(",", "")) : f.value), true], ...CHANGE,
  ["Items", (f) => f.row.items.toLocaleString("en"), (f) => f.row.items], ["Evidence", (f) => levelOf(f.row), (f) => f.row.level],
];
const POOLED = [
  ["Name", (f) => link(f.row)], ["Metric", (f) => f.metric], ...(figures.some((f) => isPooled(f) && f.verdict) ? VERDICT : []),
  ["Value", valueOf], CHANGE[0], ["Mean of domains", (f) => f.across?.[0]], ["Worst domain", (f) => f.across && `${f.across[1]} in ${f.worst}`],
];

function list(columns, rows, sortable) {
  const sortBy = (name) => () => {
    choose({ sort: name, descending: state.sort === name && !state.descending ? "yes" : "" });
    byId("figures").querySelector("[aria-sort] button").focus();
  };
  const head = ([name, , key]) => make("th", { scope: "col", "aria-sort": sortable && state.sort === name ? (state.descending ? "descending" : "ascending") : undefined },
    sortable && key ? make("button", { class: "link", click: sortBy(name) }, name) : name);
  return table(columns.map(head), rows.map((f) => columns.map(([, content]) => content(f))));
}

function sorted(chosen) {
  const [, , key, hasUnits] = COLUMNS.find(([name]) => name === state.sort) ?? [];
  if (!key) return chosen;
  const compare = (a, b) => (a === undefined) - (b === undefined) || (state.descending ? -1 : 1) * ascending(a, b);
  return chosen.toSorted((a, b) => (hasUnits && byMetric(a, b)) || compare(key(a), key(b)));
}

function showFigures() {
  const text = state.filter.trim().toLowerCase(), hasVerdict = VERDICT_FILTERS[state.verdict]?.[1] ?? (() => true);
  const wanted = figures.filter((f) => (!state.metric || f.metric === state.metric) && hasVerdict(f)).sort(worstFirst);
  const isNamed = (f) => f.row.name.toLowerCase().includes(text), chosen = wanted.filter((f) => !isPooled(f) && isNamed(f));
  byId("grid").replaceChildren(...Map.groupBy(chosen, (f) => f.metric).entries().map(([name, own]) => make("div", {}, make("h3", {}, name), heatMap(own))));

  const capabilities = new Set(chosen.map((f) => f.row.capability)), most = state.all ? undefined : PAGE;
  const pooled = wanted.filter((f) => isPooled(f) && (isNamed(f) || capabilities.has(f.row.capability)));
  byId("pooled").replaceChildren(list(POOLED, pooled.slice(0, most)));
  byId("all-domains").hidden = !pooled.length;

  // A pooled figure that is at fault is listed with the cells, so that the list has all that blocks.
  const listed = wanted.filter((f) => isNamed(f) && (!isPooled(f) || f.row.flagged)), rows = sorted(listed).slice(0, most);
  byId("figures").replaceChildren(list(COLUMNS, rows, true));
  const order = state.sort ? "" : metrics.length > 1 && !state.metric ? ", worst first within each metric" : ", worst first";
  byId("showing").textContent = listed.length ? `${rows.length.toLocaleString("en")} of ${listed.length.toLocaleString("en")}${order}.` : "Nothing matches.";
  byId("more").hidden = Math.max(listed.length, pooled.length) <= PAGE;
  byId("more").textContent = state.all ? "Show fewer" : "Show all";
}

function details(row) {
  const figure = (f) => [
    make("h3", {}, `${f.metric}${["lower", "neither"].includes(f.better) ? ` (${f.better} is better)` : ""} `, verdictOf(f)),
    f.verdict && make("p", { class: "quiet" }, data.verdicts[f.verdict]),
    facts([[f.all ? "On all items" : "Value", f.shown + (f.interval ? ` (95% interval ${f.interval})` : "")], ["Note", f.note], ["Errors", f.errors],
      ["Baseline → now", f.moved !== f.shown && f.moved], ["Change", f.change && [f.change, f.certainty && ` (${f.certainty})`, bar(f, 300, true)]],
      ["Limit", f.limit], ["Items", f.flips], ["Why", f.reason], ["Noise", f.noise], ["Can detect", f.detects && `a drop of ${f.detects}`]]),
    itemsOf(f), f.past && historyOf(f),
  ];
  const level = data.levels[row.level] && ` The evidence level is ${row.level}: ${data.levels[row.level]}${row.why ? `. That is because ${row.why}` : ""}.`;
  return make("div", {},
    make("button", { class: "plain close", click: () => choose({ cell: "" }) }, "Close"),
    make("h2", { id: "details-title" }, row.name),
    make("p", { class: "quiet" }, `${row.items.toLocaleString("en")} ${row.items === 1 ? "item" : "items"}.`, level),
    row.figures.toSorted(worstFirst).map(figure));
}

const drawn = {};
function show() {
  for (const id of ["filter", "verdict", "metric"]) if (byId(id).value !== state[id]) byId(id).value = state[id];
  // Opening a cell leaves the rest as it is, so the focus has somewhere to return to.
  const choices = JSON.stringify({ ...state, cell: "" });
  if (choices !== drawn.choices) showFigures();
  const dialog = byId("details"), row = data.rows.find((each) => each.key === state.cell);
  if (row && row !== drawn.row) dialog.replaceChildren(details(row));
  if (!row) dialog.close();
  else if (!dialog.open) dialog.showModal();
  Object.assign(drawn, { choices, row });
}

function card(row) {
  const faults = row.figures.filter((f) => f.reason && f.verdict !== "new").sort(worstFirst), [f, ...others] = faults;
  const culprits = f.culprits?.[0], ids = culprits?.rows.map(([id]) => id) ?? [];
  return make("div", { class: `card ${f.blocks ? "blocks" : ""} ${f.drop ?? ""}` }, link(row), verdictOf(f),
    make("p", {}, `${f.metric} ${f.moved} `, f.flips && make("span", { class: "together" }, `(${f.flips})`)), f.all && make("p", {}, f.all),
    f.verdict !== "incomparable" && bar(f, 300, true),
    make("p", { class: "quiet" }, `${f.reason[0].toUpperCase()}${f.reason.slice(1)}.`, others.length > 0 && ` Also at fault: ${others.map((each) => each.metric).join(", ")}.`),
    f.errors && make("p", { class: "quiet" }, `It is ${f.errors}.`), row.owners && make("p", {}, row.owners),
    culprits && make("p", {}, `${culprits.summary} `, ids.length > 0 && link(row, `See ${ids.slice(0, 3).join(", ")}${ids.length > 3 ? ", …" : ""}`)));
}

function fill(id, ...children) {
  byId(id).append(make("div", {}, ...children));
  byId(id).hidden = false;
}

function start() {
  byId("counts").append(...data.counts.map(([verdict, text]) => make("span", { title: data.verdicts[verdict] }, text)));
  if (data.standing[0]) fill("standing", make("strong", {}, data.standing[0]), data.standing.slice(1).map((line) => make("p", {}, line)));
  const flagged = data.rows.filter((row) => row.flagged);
  if (flagged.length || data.steps.length) {
    const seeAll = () => { choose({ filter: "", verdict: "", metric: "", sort: "", all: "yes" }); byId("more").focus(); byId("showing").scrollIntoView(); };
    fill("attention", make("div", { class: "cards" }, flagged.slice(0, CARDS).map(card)),
      flagged.length > CARDS && make("p", {}, make("button", { class: "link", click: seeAll }, `See ${(flagged.length - CARDS).toLocaleString("en")} more`)),
      data.steps.map(([advice, lines]) => [make("p", {}, withCode(advice)), lines.length > 0 && command(lines)]));
  }
  if (data.notes.length) fill("notes", make("ul", {}, data.notes.map((note) => make("li", {}, note))));
  fill("provenance", facts(Object.entries(data.provenance)));

  const swatch = (kind, text) => make("span", {}, make("i", { class: `swatch ${kind}` }), text);
  const ofChanges = [swatch("worse", "worse"), swatch("better", "better"), swatch("blocks", "blocks (dark outline)"), swatch("doubtful", "past its limit, but could be noise")];
  byId("legend").append(...(data.judged ? ofChanges : [swatch("better", "deeper is better")]), swatch("empty", "no evidence"));
  fill("glossary", data.judged && facts(Object.entries(data.verdicts).map(([verdict, text]) => [`${data.marks[verdict]} ${words(verdict)}`, text])),
    make("p", {}, "The evidence level says what kind of data a cell was scored on:"), facts(Object.entries(data.levels)));

  const options = (id, pairs) => byId(id).append(make("option", { value: "" }, "all"), ...pairs.map(([value, text]) => make("option", { value }, text)));
  options("verdict", Object.entries(VERDICT_FILTERS).filter(([, [, fits]]) => figures.some(fits)).map(([value, [text]]) => [value, text]));
  options("metric", metrics.map((name) => [name, name]));
  byId("verdict").parentNode.hidden = !data.judged;
  for (const id of ["filter", "verdict", "metric"]) {
    byId(id).addEventListener("input", () => choose({ [id]: byId(id).value }, id === "filter" && state.filter !== ""));
  }
  byId("more").addEventListener("click", () => choose({ all: state.all ? "" : "yes" }));
  byId("details").addEventListener("close", () => state.cell && !byId("details").open && choose({ cell: "" }));
  const follow = () => { readAddress(); show(); };
  addEventListener("popstate", follow);
  follow();
}

if (data) start();
else document.querySelector("main").hidden = true;
