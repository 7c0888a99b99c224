// The host table. Text from the survey only ever becomes text nodes.
"use strict";

const PAGE_ROWS = 15;
const byId = (id) => document.getElementById(id);
const textAt = (pooled, i) => pooled.texts[pooled.at[i]] ?? "";
const fixed = (value, digits = 1) => (value === null ? "" : value.toFixed(digits));
const rate = (value) => fixed(value, value < 10 ? 3 : 1);
const withBits = (value, isNetwork) =>
  rate(value) + (isNetwork ? ` (${fixed(8 * value, value < 12.5 ? 1 : 0)} Gb/s)` : "");

function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const row = (cells, name = "td") => element("tr", "", ...cells.map((c) => element(name, "", c)));
const badge = (verdict) => element("span", `badge ${verdict}`, verdict);

const data = JSON.parse(byId("host-data").textContent);
const hosts = data.name.map((name, index) => {
  const [model, cause, detail] = [data.model, data.cause, data.detail].map((c) => textAt(c, index));
  const verdict = textAt(data.verdict, index) || "unknown";
  const words = [name, verdict, model, cause, detail].join("\n").toLowerCase();
  return { index, name, verdict, model, detail, words, lowest: data.lowest[index] };
});
const view = { key: "verdict", direction: 1, page: 0 };

// The file has hosts in natural order, so the index sorts names.
function sortValue(host) {
  if (view.key === "name") return host.index;
  if (view.key === "verdict") return data.verdictOrder.indexOf(host.verdict);
  return host[view.key] === "" ? null : host[view.key];
}

// Unknown values go last in either direction. Of hosts that tie, the lowest comes first.
function compare(a, b) {
  const [x, y] = [sortValue(a), sortValue(b)];
  if (x === y) return (a.lowest ?? Infinity) - (b.lowest ?? Infinity) || a.index - b.index;
  if (x === null || y === null) return x === null ? 1 : -1;
  return x < y ? -view.direction : view.direction;
}

function hostRow(host) {
  const name = element("button", "", host.name);
  const made = row([name, badge(host.verdict), fixed(host.lowest), host.model, host.detail]);
  made.addEventListener("click", () => showHost(host));
  return made;
}

function drawTable(page = 0) {
  const wanted = byId("filter").value.toLowerCase().split(/\s+/);
  const only = byId("only").value;
  const kept = hosts
    .filter((host) => (!only || host.verdict === only) && wanted.every((w) => host.words.includes(w)))
    .sort(compare);
  view.page = page;
  const first = page * PAGE_ROWS;
  const shown = kept.slice(first, first + PAGE_ROWS);
  byId("host-table").tBodies[0].replaceChildren(...shown.map(hostRow));
  byId("shown").textContent = kept.length
    ? `${first + 1} to ${first + shown.length} of ${kept.length}`
    : "No host matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_ROWS >= kept.length;
  for (const heading of document.querySelectorAll("th[data-key]")) {
    const order = view.direction > 0 ? "ascending" : "descending";
    heading.setAttribute("aria-sort", heading.dataset.key === view.key ? order : "none");
  }
}

// Every figure of every host is compressed, and unpacked at the first click. They are columns
// of 32-bit numbers, one after another.
let unpacking;
function figureData() {
  if (!unpacking) {
    const bytes = Uint8Array.from(atob(byId("peer-data").textContent), (c) => c.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacking = new Response(stream).arrayBuffer().then((buffer) => new Float32Array(buffer));
  }
  return unpacking;
}

function figuresOf(host, numbers) {
  const [peers, figures] = [data.peers, []];
  const count = peers.starts.at(-1);
  for (let i = peers.starts[host.index]; i < peers.starts[host.index + 1]; i++) {
    const figure = Object.fromEntries(peers.columns.map((key, n) => [key, numbers[n * count + i]]));
    figure.device = peers.devices[figure.device];
    for (const key in peers.cohorts) figure[key] = peers.cohorts[key][figure.cohort];
    figures.push(figure);
  }
  return figures;
}

// The figure among its peers, on a scale from `least` to `most` times the cohort's median.
function scale(figure, least, most) {
  const place = (value) => (100 * Math.max(0, value / figure.median - least)) / (most - least);
  const mark = (className, from, to) => {
    const made = element("span", className);
    made.style.left = `${place(from)}%`;
    if (to) made.style.width = `${place(to) - place(from)}%`;
    return made;
  };
  const marks = [mark("peers", figure.low, figure.high), mark("median", figure.median)];
  if (figure.threshold > 0) marks.push(mark("threshold", figure.threshold));
  return element("div", "scale", ...marks, mark(figure.slow ? "own slow" : "own", figure.rate));
}

function figureTable(figures) {
  const hasPeers = (figure) => !Number.isNaN(figure.threshold);
  const ratios = figures
    .filter(hasPeers)
    .flatMap((f) => [f.rate, f.low, f.high, Math.max(f.threshold, 0)].map((v) => v / f.median));
  const [least, most] = [Math.min(0.9, ...ratios) - 0.02, Math.max(1.05, ...ratios) + 0.02];
  const headings = ["Device", "Access", "GB/s", "Median", "% of it", "Among its peers", ""];
  const rows = figures.map((f) =>
    row([
      f.device,
      f.access,
      withBits(f.rate, f.isNetwork),
      hasPeers(f) ? withBits(f.median, f.isNetwork) : "",
      hasPeers(f) ? fixed((100 * f.rate) / f.median) : "",
      hasPeers(f) ? scale(f, least, most) : "too few peers",
      f.slow ? badge("slow") : f.counts ? "" : "busy or partly owned",
    ]),
  );
  const head = element("thead", "", row(headings, "th"));
  return element("table", "", head, element("tbody", "", ...rows));
}

async function showHost(host) {
  const figures = figuresOf(host, await figureData());
  const dialog = byId("host-detail");
  const close = element("button", "", "Close");
  close.addEventListener("click", () => dialog.close());
  const facts = Object.entries(data.inventory)
    .map(([name, column]) => [name, textAt(column, host.index)])
    .concat([["CPU", host.model]])
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  const key = figures.length
    ? "The band is the cohort's 5th to 95th percentile, and the dashed line its threshold."
    : "The file has no deciding figure for this host.";
  dialog.replaceChildren(
    close,
    element("h3", "", host.name),
    element("p", "", badge(host.verdict), " ", host.detail),
    element("dl", "", ...facts),
    element("p", "note", key),
    figures.length ? figureTable(figures) : "",
  );
  if (!dialog.open) dialog.showModal();
}

for (const heading of document.querySelectorAll("th[data-key]")) {
  heading.addEventListener("click", () => {
    view.direction = view.key === heading.dataset.key ? -view.direction : 1;
    view.key = heading.dataset.key;
    drawTable();
  });
}
byId("filter").addEventListener("input", () => drawTable());
byId("only").addEventListener("change", () => drawTable());
byId("previous").addEventListener("click", () => drawTable(view.page - 1));
byId("next").addEventListener("click", () => drawTable(view.page + 1));
drawTable();
