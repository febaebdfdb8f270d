// One scale for each metric, so that bars and colours compare across its cells and with nothing else.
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
  const [delta, low, high, limit] = f.bar, height = labelled ? 32 : 18;
  const reach = labelled ? Math.max(1e-12, ...f.bar.map(Math.abs)) : scales.get(f.metric).reach;
  const x = (change) => width / 2 + ((f.lower ? -change : change) / reach) * (width / 2 - 5);
  const edge = limit === null ? null : x(f.lower ? limit : -limit);
  const upright = (at, kind) => make("line", { class: kind, x1: at, x2: at, y1: 0, y2: 18 });
  const label = [f.change, f.certainty, f.limit && `limit ${f.limit}`].filter(Boolean).join("; ");
  const ends = [[edge === null ? "worse" : "past the limit", 0, "start"], ["0", width / 2, "middle"], [f.better === "neither" ? "the other way" : "better", width, "end"]];
  return make("svg", { class: gain(f) < 0 ? "worse" : "", width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    make("title", {}, label),
    edge !== null && [make("rect", { class: "beyond", width: edge, height: 18 }), upright(edge, "limit")],
    upright(width / 2, "zero"),
    low !== null && make("line", { class: "span", x1: x(low), x2: x(high), y1: 9, y2: 9 }),
    make("circle", { cx: x(delta), cy: 9, r: 3.5 }),
    labelled && ends.map(([text, at, anchor]) => make("text", { x: at, y: 30, "text-anchor": anchor }, text)));
}

// The figure in each signed baseline and in this run, on a scale that takes in its limits.
function historyOf(f) {
  const signed = f.past.map((value, at) => ({ value, at, ...data.entries[at], name: `entry ${data.entries[at].seq}` }));
  const points = [...signed, { value: f.value ?? null, at: signed.length, name: "now" }].filter((p) => p.value !== null);
  if (points.length < 2) return null;
  const lines = f.lines ?? [], values = [...points.map((p) => p.value), ...lines.map(([, value]) => value)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (p) => 46 + (p.at / signed.length) * 190, y = (value) => 82 - ((value - low) / (high - low || 1)) * 72;
  const [first, last] = [points[0], points.at(-1)];
  const chart = make("svg", { width: 320, height: 104, viewBox: "0 0 320 104", role: "img", "aria-label": points.map((p) => `${p.name}: ${p.value}`).join(", ") },
    lines.map(([name, value]) => [make("line", { class: "limit", x1: 46, x2: 240, y1: y(value), y2: y(value) }), make("text", { x: 244, y: y(value) + 4 }, `${name} ${value}`)]),
    make("polyline", { points: points.map((p) => [x(p), y(p.value)]).join(" ") }),
    points.map((p) => make("circle", { class: p.name === "now" && f.blocks ? "fault" : "", cx: x(p), cy: y(p.value), r: 3 }, make("title", {}, `${p.name}: ${p.value}`))),
    high > low && make("text", { y: 14 }, high), make("text", { y: 86 }, low),
    make("text", { x: x(first), y: 102 }, first.date), make("text", { x: x(last), y: 102, "text-anchor": "end" }, last.date ?? "now"));
  const rows = signed.toReversed().map((p) => [p.seq, p.date, p.value ?? "no evidence", p.signer, p.reason]);
  const list = table(["Entry", "Date", "Value", "Signed by", "Reason"], rows, "items");
  return make("div", { class: "history" }, make("h4", {}, "History"), chart, make("details", { open: rows.length <= 5 ? "" : undefined }, make("summary", {}, "Signed baselines"), list));
}

function heatOf(f) {
  const { change, low, high } = scales.get(f.metric), share = (f.value - low) / (high - low || 1);
  if (data.judged) return Math.sign(gain(f) ?? 0) * Math.sqrt(Math.abs(gain(f) ?? 0) / change);
  return f.lower ? 1 - share : share;
}
