
// The totals, the to-do list, the filters and a card for each finding or function.

const BATCH = 40;
const LEFT = "left to do";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const filters = ["search", "status", "verdict", "api"].map(byId);
const number = (value) => value.toLocaleString("en");
const isLeft = (item) => item.status === "held" || item.status === "manual";

// Each tile: its colour, its name, what it means, and the filters that select it.
const TILES = data.command === "verify"
  ? [
      ["equivalent", "equivalent", "the same op graph", { verdict: "equivalent" }],
      ["unmodelled", "unmodelled", "outside the verifier's field", { verdict: "unmodelled" }],
      ["same-shapes", "same shapes", "values may differ", { verdict: "same-shapes" }],
      ["undecided", "undecided", "depends on something unknown", { verdict: "undecided" }],
      ["different", "different", "refuted by a witness", { verdict: "different" }],
    ]
  : [
      ["equivalent", "written, proved", "the same op graph", { status: "fixed", verdict: "equivalent" }],
      ["unmodelled", "written, unmodelled", "outside the verifier's field", { status: "fixed", verdict: "unmodelled" }],
      ["different", "written, unproved", "by --unsafe-fixes", { status: "fixed", verdict: "unproved" }],
      ["equivalent", "can be written, proved", "the same op graph", { status: "fixable", verdict: "equivalent" }],
      ["unmodelled", "can be written, unmodelled", "outside the verifier's field", { status: "fixable", verdict: "unmodelled" }],
      ["different", "can be written, unproved", "by --unsafe-fixes", { status: "fixable", verdict: "unproved" }],
      ["held", "held", "a rewrite that was not proved", { status: "held" }],
      ["manual", "manual", "no rewrite to offer", { status: "manual" }],
    ];

let matches = [];

// Messages mark code with backticks.
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", "", part) : part));
}

// A long dotted name wraps at its dots.
function dotted(name) {
  return name.split(/(?=\.)/).flatMap((part) => [el("wbr"), part]);
}

function selected({ search = "", status, verdict, api }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const isUnproved = (item) => ["same-shapes", "undecided", "different"].includes(item.verdict);
  return data.items.filter(
    (item) =>
      (!status || (status === LEFT ? isLeft(item) : item.status === status)) &&
      (!verdict || (verdict === "unproved" ? isUnproved(item) : item.verdict === verdict)) &&
      (!api || item.api === api) &&
      words.every((word) => searchText(item).includes(word)),
  );
}

function searchText(item) {
  item.text ??= [item.place, item.api, item.rule, item.message, item.reason, item.replacement]
    .concat((item.hunks ?? []).map((hunk) => hunk.old.join("")))
    .join("\n")
    .toLowerCase();
  return item.text;
}

function choose(values) {
  for (const filter of filters) filter.value = values[filter.id] ?? "";
  refresh();
}

function refresh() {
  matches = selected(Object.fromEntries(filters.map((filter) => [filter.id, filter.value])));
  byId("count").textContent = `${number(matches.length)} of ${number(data.items.length)}`;
  byId("items").replaceChildren();
  scrollTo(0, Math.min(scrollY, byId("columns").offsetTop));
  showMore();
}

function showMore() {
  const shown = byId("items").childElementCount;
  byId("items").append(...matches.slice(shown, shown + BATCH).map(card));
  byId("more").hidden = shown + BATCH >= matches.length;
}

function card(item) {
  const badge = (name) => name && el("span", `badge ${name}`, name);
  const title = el("div", "title", badge(item.status ?? item.verdict), el("code", "api", item.api));
  title.append(el("code", "place", item.place));
  return el(
    "article",
    "",
    title,
    item.message && el("p", "", prose(item.message), releaseNote(item.link)),
    item.hunks && code(item),
    item.verdict &&
      el("p", "reason", item.status && badge(item.verdict), item.result && el("code", "result", item.result), el("span", "", prose(item.reason))),
    item.witness && witness(item.witness),
    item.graphs && graphs(item),
  );
}

function releaseNote(link) {
  return /^https?:\/\//.test(link) && [" ", fill(el("a", "", "Release note"), { href: link, rel: "noreferrer" }, [])];
}

// Pieces of text, unchanged and changed by turns, as lines of such pieces.
function splitLines(pieces) {
  const lines = [[]];
  pieces.forEach((piece, index) => {
    piece.split(/\r\n?|\n/).forEach((text, part) => {
      if (part) lines.push([]);
      if (text) lines.at(-1).push({ text, changed: index % 2 === 1 });
    });
  });
  return lines;
}

function row(kind, line, sign, pieces) {
  const text = pieces.map((piece) => (piece.changed ? el("mark", "", piece.text) : piece.text));
  return el("div", `row ${kind}`, el("span", "", String(line)), el("span", "", sign), el("span", "", text));
}

function hunkRows(hunk) {
  const [old, now] = [splitLines(hunk.old), splitLines(hunk.new ?? hunk.old)];
  const text = (line) => line.map((piece) => piece.text).join("");
  let [head, tail] = [0, 0];
  const spare = () => head + tail < Math.min(old.length, now.length);
  while (spare() && text(old[head]) === text(now[head])) head++;
  while (spare() && text(old.at(-1 - tail)) === text(now.at(-1 - tail))) tail++;
  const numbered = (kind, sign, from, to) =>
    old.slice(from, to).map((line, index) => {
      const pieces = kind === "same" && hunk.new ? [{ text: text(line) }] : line;
      return row(kind, hunk.line + from + index, sign, pieces);
    });
  return [
    ...numbered("same", "", 0, head),
    ...numbered("old", "−", head, old.length - tail),
    ...now.slice(head, now.length - tail).map((line) => row("new", "", "+", line)),
    ...numbered("same", "", old.length - tail),
  ];
}

function code(item) {
  const offered = item.hunks[0].new || item.replacement === undefined ? [] : splitLines([item.replacement]);
  const kind = isLeft(item) ? "held" : "new";
  return el("div", "code", item.hunks.flatMap(hunkRows), offered.map((line, index) => row(kind, "", index ? "" : "→", line)));
}

function witness({ inputs, old, new: now }) {
  const given = Object.entries(inputs).map(([name, value]) => `${name}: ${value}`).join(", ") || "any input";
  const entry = (kind, name, value) => [el("dt", kind, name), el("dd", "", el("code", "", value))];
  return el("dl", "", entry("", "with", given), entry("old", "old", old), entry("new", "new", now));
}

// Graphs are laid out when opened, and start open where they part.
function graphs(item) {
  const details = el("details", "", el("summary", "", "Op graphs"));
  const figure = (side) =>
    el("figure", side, el("figcaption", "", side), el("div", "canvas", drawGraph(item.graphs[side], item.parting?.[side])));
  const draw = () => {
    details.append(el("div", "graphs", figure("old"), figure("new")));
    for (const canvas of details.querySelectorAll(".canvas")) {
      const [view, focus] = [canvas, canvas.querySelector(".parting") ?? canvas.firstChild].map((node) =>
        node.getBoundingClientRect(),
      );
      const below = canvas.querySelector(".parting") ? focus.top - view.top - view.height / 2 : 0;
      canvas.scrollTo(focus.left + focus.width / 2 - view.left - view.width / 2, below);
    }
  };
  details.addEventListener("toggle", draw, { once: true });
  details.open = Boolean(item.parting) && item.verdict !== "undecided";
  return details;
}

function button(className, values, ...children) {
  const node = el("button", className, ...children);
  node.addEventListener("click", () => choose(values));
  return node;
}

function showTotals() {
  document.title = `codemods ${data.command}`;
  byId("command").textContent = data.command;
  fill(byId("lead"), {}, [data.lead]);
  fill(byId("notes"), {}, data.notes.map((note) => el("li", "", prose(note))));
  for (const [tone, name, meaning, values] of TILES) {
    const { length } = selected(values);
    if (!length) continue;
    byId("tiles").append(button(tone, values, el("b", "", number(length)), name, el("small", "", meaning)));
    byId("bar").append(fill(el("span", tone), { style: `flex: ${length}` }, []));
  }
}

function showList(id, entries) {
  fill(byId(id), {}, entries).hidden = !entries.length;
}

function offer(id, values) {
  const options = [...new Set(values)].filter(Boolean).sort();
  fill(byId(id), {}, options.map((value) => fill(el("option", "", value), { value }, []))).hidden = !options.length;
}

showTotals();
showList("errors", data.errors.map(([place, message]) => el("div", "", el("code", "", place), el("small", "", message))));
showList(
  "to-do",
  data.toDo.map(([api, count, message]) =>
    button("", { api, status: LEFT }, el("code", "", dotted(api)), el("b", "", number(count)), el("small", "", prose(message))),
  ),
);
offer("status", [...data.items.map((item) => item.status), data.toDo.length && LEFT]);
offer("verdict", [...data.items.map((item) => item.verdict), selected({ verdict: "unproved" }).length && "unproved"]);
offer("api", data.command === "verify" ? [] : data.items.map((item) => item.api));
byId("filters").addEventListener("input", refresh);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => choose({}));
byId("more").addEventListener("click", showMore);
new IntersectionObserver(([more]) => more.isIntersecting && showMore(), { rootMargin: "600px" }).observe(byId("more"));
refresh();
