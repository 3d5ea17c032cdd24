"use strict";

// Op graphs as SVG: inputs at the top, each op in a layer below all that it reads.

const BOX = { height: 42, character: 7.3, padding: 22, longest: 44, gapX: 18, gapY: 34, margin: 14 };

// Strings become text nodes. Nothing on this page is ever parsed as HTML.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

// Control and direction characters could make code read as something that it is not.
function visible(text) {
  return text.replace(/[^\P{C}\n\t]/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);
}

function el(tag, className, ...children) {
  return fill(document.createElement(tag), className ? { class: className } : {}, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function clipped(text) {
  return text.length > BOX.longest ? text.slice(0, BOX.longest - 1) + "…" : text;
}

function layOut(steps) {
  const nodes = steps.map((step) => ({
    step,
    layer: 0,
    users: [],
    width: Math.max(clipped(step.op).length, clipped(step.result).length, 4) * BOX.character + BOX.padding,
  }));
  for (const node of nodes) {
    node.inputs = node.step.inputs.map((index) => nodes[index]);
    for (const input of node.inputs) {
      node.layer = Math.max(node.layer, input.layer + 1);
      input.users.push(node);
    }
  }
  // A leaf sits just above its first use, which keeps edges short.
  for (const node of nodes) {
    if (!node.inputs.length && node.users.length) node.layer = Math.min(...node.users.map((user) => user.layer)) - 1;
  }
  const layers = [];
  for (const node of nodes) (layers[node.layer] ??= []).push(node);
  // An edge that skips layers gets a slot in each, so that it runs beside the boxes and not behind them.
  for (const node of nodes) {
    node.slots = [];
    const last = Math.max(...node.users.map((user) => user.layer));
    for (let layer = node.layer + 1; layer < last; layer++) {
      node.slots.push({ layer, width: 0, inputs: [node.slots.at(-1) ?? node] });
      layers[layer].push(node.slots.at(-1));
    }
  }
  layers.forEach(place);
  const left = nodes.flatMap((node) => [node, ...node.slots]).reduce((x, n) => Math.min(x, n.x - n.width / 2), 0);
  let width = 0;
  for (const node of layers.flat()) {
    node.x += BOX.margin - left;
    node.y = BOX.margin + node.layer * (BOX.height + BOX.gapY);
    width = Math.max(width, node.x + node.width / 2 + BOX.margin);
  }
  return { nodes, width, height: layers.length * (BOX.height + BOX.gapY) - BOX.gapY + 2 * BOX.margin + 10 };
}

// Order a layer by where its inputs are, and centre it.
function place(layer) {
  for (const node of layer) {
    const above = node.inputs.map((input) => (input.slots?.[node.layer - input.layer - 2] ?? input).x);
    node.pull = above.length ? above.reduce((sum, x) => sum + x) / above.length : Number.MAX_VALUE;
  }
  layer.sort((one, other) => one.pull - other.pull);
  let x = -layer.reduce((sum, node) => sum + node.width + BOX.gapX, -BOX.gapX) / 2;
  for (const node of layer) {
    node.x = x + node.width / 2;
    x += node.width + BOX.gapX;
  }
}

// An edge ends at the place of its argument, so that swapped arguments show as crossed edges.
function edge(input, node, position) {
  const end = { x: node.x + ((position + 1) / (node.inputs.length + 1) - 0.5) * node.width, y: node.y };
  let { x } = input;
  let path = `M${x},${input.y + BOX.height}`;
  for (const next of [...input.slots.slice(0, node.layer - input.layer - 1), end]) {
    const bend = next.y - BOX.gapY / 2;
    path += `C${x},${bend} ${next.x},${bend} ${next.x},${next.y}`;
    if (next !== end) path += `v${BOX.height}`;
    x = next.x;
  }
  return [svg("path", { d: path }), svg("circle", { cx: end.x, cy: end.y - 1, r: 3 })];
}

function box({ step, x, y, width }, isParting) {
  const line = step.line ? `line ${step.line}` : "";
  const classes = [!step.shared && "own", isParting && "parting", step.op === "raises" && "different"];
  return svg(
    "g",
    { class: classes.filter(Boolean).join(" "), transform: `translate(${x},${y})` },
    svg("title", {}, [step.op, step.result, line].join("\n")),
    svg("rect", { x: -width / 2, width, height: BOX.height, rx: step.inputs.length ? 6 : 20 }),
    svg("text", { class: "op", y: 18 }, clipped(step.op)),
    svg("text", { class: "shape", y: 33 }, clipped(step.result)),
    isParting && svg("text", { class: "flag", y: BOX.height + 14 }, "parts here" + (line && `, ${line}`)),
  );
}

function drawGraph(steps, parting) {
  if (!steps.length) return el("p", "reason", "No tensor ops.");
  const { nodes, width, height } = layOut(steps);
  const spare = Math.max(160 - width, 0);
  return svg(
    "svg",
    { width: width + spare, height, viewBox: `${-spare / 2} 0 ${width + spare} ${height}`, role: "img" },
    nodes.flatMap((node) => node.inputs.flatMap((input, position) => edge(input, node, position))),
    nodes.map((node, index) => box(node, index === parting?.index)),
  );
}
