// The heat map of one metric.
const DENSE = 150; // figures, beyond which a tile shows one number

function tile(f, named, dense) {
  const row = f.row, mark = data.marks[f.verdict] ?? "", empty = f.value === undefined;
  const label = [row.name, f.metric, f.moved ?? f.shown, f.all, f.change, f.status, f.drop === "doubtful" && "could be noise", `evidence ${row.level}`].filter(Boolean).join(", ");
  const change = f.change ? f.change + (f.all ? " shared" : "") : f.verdict === "new" ? "new" : "\u00a0";
  const warning = f.verdict === "regressed" && !f.blocks && (dense ? " ⚠" : " ⚠ warning");
  const numbers = dense
    ? make("span", { class: "number" }, `${f.verdict === "pass" ? "" : mark} ${empty ? "none" : (f.change ?? f.shown)}`, warning)
    : [make("span", { class: "number" }, `${mark} ${f.now ?? f.shown}`, warning),
      make("small", {}, make("span", {}, change), row.level !== "none" && levelOf(row)), f.all && make("small", {}, `${f.shown} on all items`)];
  const kind = ["tile", f.blocks && "blocks", f.drop, empty && "empty"].filter(Boolean).join(" ");
  const node = make("button", { class: kind, title: label, "aria-label": label, tabindex: -1, click: () => choose({ cell: row.key }) },
    named && make("span", { class: "name" }, row.name), numbers);
  const heat = heatOf(f) || 0;
  node.style.setProperty("--fill", heat < 0 ? "var(--worse-fill)" : "var(--better-fill)");
  node.style.setProperty("--heat", `${Math.round((f.drop === "doubtful" ? 40 : 100) * Math.abs(heat))}%`);
  return node;
}

// `own` comes worst first, and so do the domains.
function heatMap(own) {
  const domains = distinct(own.map((f) => f.row.domain)), capabilities = distinct(own.map((f) => f.row.capability)).sort(byName);
  const dense = own.length > DENSE, kind = dense ? "dense" : "";
  let map;
  if (Math.min(domains.length, capabilities.length) === 1) {
    map = make("div", { class: `tiles ${kind}` }, own.map((f) => tile(f, true, dense)));
  } else {
    const at = new Map(own.map((f) => [JSON.stringify([f.row.domain, f.row.capability]), f]));
    const entry = (f) => make("td", {}, f && tile(f, false, dense));
    map = make("table", { class: `heat ${kind}` },
      make("thead", {}, make("tr", {}, make("td"), capabilities.map((name) => make("th", { scope: "col" }, name)))),
      make("tbody", {}, domains.map((name) => make("tr", {}, make("th", { scope: "row" }, make("span", {}, name)), capabilities.map((c) => entry(at.get(JSON.stringify([name, c]))))))));
  }
  map.querySelector(".tile").tabIndex = 0;
  return [dense && data.judged && make("p", { class: "quiet" }, "Each tile shows the change on the items that both runs have. Choose one for the rest."), make("div", { class: "scroll", keydown: moveFocus }, map)];
}

// A grid is one stop for Tab, and the arrow keys move within it. With a modifier they are the browser's.
function moveFocus(event) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!step || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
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
