// The controls and the canvas. A review's text is only ever assigned as text, never as HTML.

const { BAR_WIDTH, BOX, FONT, GAUGE_WIDTH, clamp, computeArc, computeLayout, isWord, measureBox, truncateLabel } = window.graphLayout;
const originalDocument = document.documentElement.cloneNode(true);
const $ = (selector) => document.querySelector(selector);
const getColor = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

const graphs = JSON.parse($("#graphs").textContent);
const isDhg = document.body.dataset.modelType === "dhg";
const switches = [...document.querySelectorAll(".switch input")];
const nodes = new vis.DataSet();
const edges = new vis.DataSet();
const network = new vis.Network($("#picture"), { nodes, edges }, {
  physics: false,
  autoResize: false,
  layout: { improvedLayout: false },
  nodes: { chosen: false },
  edges: { chosen: false, arrowStrikethrough: false },
  interaction: { dragNodes: false, dragView: false, zoomView: false, selectable: false, tooltipDelay: 150 },
});
let graph, layout, step, playTimer, layoutRequest, highlightedId;

const getEdges = (type) => graph.edges.filter((edge) => edge.type === type);
const getSentimentEdges = () => getEdges("sentiment").filter((edge) => edge.step === step);
const isEnabled = (type) => $(`input[name="${type}"]`).checked;
const isArc = (edge) => isWord(edge.from) && isWord(edge.to);
const isSameSpan = (first, second) => first.start === second?.start && first.end === second.end;
// The slider counts edges, because the attention distribution may be flat or peaked.
const getThreshold = () => getEdges("attention").at(-1 - $("#threshold").value)?.weight;

function selectGraph(index, selectedSpan) {
  [graph, layout, highlightedId] = [graphs[index], undefined, undefined];
  Object.assign($("#graph-index"), { value: index, title: graph.label });
  $("main").hidden = $("#download").disabled = false;
  const labels = graph.mentions.map((mention) =>
    createElement("b", {
      className: mention.style,
      textContent: mention.text,
      ariaCurrent: isSameSpan(mention, selectedSpan) ? "true" : null,
    }),
  );
  $("#mentions").replaceChildren(...(labels.length ? labels : ["No mention in this sentence"]));
  const steps = [...Array(graph.step_count + 1).keys()].slice(isDhg ? 0 : 1);
  $("#steps").replaceChildren(
    ...steps.map((value) => createElement("button", { value, textContent: value || "Start", onclick: () => setStep(value) })),
  );
  $("#stepper").hidden = !graph.step_count;
  if (!isDhg) {
    const count = getEdges("attention").length;
    Object.assign($("#threshold"), { max: count - 1, value: count - Math.min(count, 8) });
    $("#strength").hidden = !count;
  }
  setStep(isDhg ? graph.step_count : Math.min(graph.step_count, 1));
  drawNodes();
}

// Show the graph of a span. HIG2CN has one graph per target, so only an exact match is that span's graph.
function selectSpan(span) {
  const containsStart = ({ start, end }) => start <= span.start && span.start < end;
  const index = graphs.findIndex(isDhg ? containsStart : (candidate) => isSameSpan(candidate, span));
  if (index >= 0) return selectGraph(index, span);
  $("main").hidden = $("#download").disabled = true;
  $("#chooser").hidden = false;
  $("#graph-index").selectedIndex = -1;
  $("#mentions").textContent = span.fallbackMessage;
}

function setStep(value, isPlaying = false) {
  step = value;
  clearTimeout(playTimer);
  if (isPlaying && step < graph.step_count) playTimer = setTimeout(setStep, 1200, step + 1, true);
  for (const button of $("#steps").children) button.ariaPressed = Number(button.value) === step;
  $("#status").textContent = describeStep();
  drawEdges();
}

function describeStep() {
  if (!graph.step_count) return "";
  if (!isDhg) return `Layer ${step}: each word gathers from its neighbours, through their gates. Select a word to see its edges.`;
  if (!step) return "At the start, only syntax and position link the words.";
  const count = (status) => getSentimentEdges().filter((edge) => edge.status === status).length;
  return `Sentiment edges after iteration ${step}: ${count("added")} added, ${count("kept")} kept, ${count("dropped")} dropped.`;
}

function drawNodes() {
  // A hidden frame has no width, and gets no resize event if it reappears at its previous size.
  const availableWidth = $("#picture").clientWidth;
  cancelAnimationFrame(layoutRequest);
  if (!availableWidth) {
    if (!$("main").hidden) layoutRequest = requestAnimationFrame(drawNodes);
    return;
  }
  layout = { ...computeLayout(graph.nodes, availableWidth), availableWidth };
  const scale = availableWidth / layout.width;
  edges.clear();
  nodes.clear();
  nodes.add(graph.nodes.flatMap((node) => [buildBoxNode(node), ...buildPortNodes(node)]));
  $("#picture").style.height = `${layout.height * scale}px`;
  network.setSize(`${availableWidth}px`, $("#picture").style.height);
  network.moveTo({ position: { x: layout.width / 2, y: layout.height / 2 }, scale });
  $("#picture").ariaLabel = `A graph of: ${graph.nodes.map((node) => node.label).join(" ")}`;
  $("#node-buttons").replaceChildren(...graph.nodes.map((node, index) => buildNodeButton(node, index, scale)));
  highlightNode(undefined);
}

function buildBoxNode({ id, role, style }) {
  const { label, x, y, width } = layout.boxes[id];
  const padding = (layout.boxHeight - BOX.font) / 2;
  const [background, border, color] = {
    word: [getColor("box"), getColor("box"), getColor("ink")],
    aspect: [getColor(style), getColor(style), "#ffffff"],
    sentiment: [getColor(style), getColor(style), "#ffffff"],
    implicit: [`${getColor(style)}24`, getColor(style), getColor(`${style}-ink`)],
    opinion: [getColor("card"), getColor(style), getColor(`${style}-ink`)],
    attribute: [getColor("card"), getColor("attribute"), getColor("ink")],
  }[role];
  return {
    id, label, x, y,
    shape: "box",
    margin: { left: BOX.margin, right: BOX.margin, top: padding, bottom: padding },
    borderWidth: 2,
    widthConstraint: width ? { minimum: width - 2 * BOX.margin - 2 } : false,
    shapeProperties: { borderRadius: isWord(id) ? 6 : 14, borderDashes: role === "implicit" && [5, 3] },
    color: { background, border },
    font: { color, size: BOX.font, face: FONT },
  };
}

function buildPortNodes({ id }) {
  const sides = ["near", "far"].filter((side) => layout.boxes[id][side]);
  const invisible = { shape: "dot", size: 1, borderWidth: 0, color: "rgba(0,0,0,0)" };
  return sides.map((side) => ({ id: `${id} ${side}`, ...layout.boxes[id][side], ...invisible }));
}

// A transparent button over each node makes its tooltip and edges available by pointer, touch and keyboard.
function buildNodeButton({ id, title }, index, scale) {
  const { label, x, y, width = measureBox(label) } = layout.boxes[id];
  const button = createElement("button", { ariaLabel: title, tabIndex: index ? -1 : 0 });
  const geometry = { left: x, top: y, width, height: layout.boxHeight + 7 };
  for (const [property, value] of Object.entries(geometry)) button.style[property] = `${value * scale}px`;
  button.onfocus = button.onmouseenter = () => highlightNode(id, button);
  button.onblur = button.onmouseleave = () => highlightNode(undefined);
  button.onkeydown = (event) => {
    const offset = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!offset) return;
    event.preventDefault();
    $("#node-buttons").children[index + offset]?.focus();
  };
  return button;
}

function highlightNode(id, button) {
  highlightedId = id;
  const tooltip = Object.assign($("#tooltip"), { hidden: !button, textContent: button?.ariaLabel ?? "" });
  if (button) {
    const maxLeft = layout.availableWidth - tooltip.offsetWidth;
    tooltip.style.left = `${clamp(button.offsetLeft - tooltip.offsetWidth / 2, 0, maxLeft)}px`;
    tooltip.style.top = `${button.offsetTop + button.offsetHeight / 2}px`;
  }
  drawEdges();
}

function drawEdges() {
  if (!layout) return;
  const threshold = isDhg ? undefined : getThreshold();
  if (threshold !== undefined) $("output").textContent = `≥ ${threshold.toFixed(3)}`;
  const visibleEdges = graph.edges.filter(
    (edge) => isEnabled(edge.type) && (edge.step ?? step) === step && (edge.type !== "attention" || edge.weight >= threshold),
  );
  const maxLengths = {};
  for (const edge of graph.edges.filter(isArc)) maxLengths[edge.type] = Math.max(maxLengths[edge.type] ?? 0, measureArc(edge));
  edges.clear();
  edges.add(visibleEdges.map((edge) => ({ type: edge.type, title: edge.title, ...getPath(edge, maxLengths), ...getStroke(edge) })));
}

function measureArc(edge) {
  const [from, to] = [layout.boxes[edge.from], layout.boxes[edge.to]];
  return Math.hypot(to.x - from.x, to.y - from.y);
}

function getPath(edge, maxLengths) {
  const port = isArc(edge) && edge.type !== "position" ? "near" : "far";
  const isReversed = isArc(edge) && edge.from > edge.to;
  const [from, to] = isReversed ? [edge.to, edge.from] : [edge.from, edge.to];
  const maxLength = maxLengths[edge.type] * (edge.type === "syntax" ? 1.7 : 1); // keeps syntax below attention
  const smooth = isArc(edge)
    ? computeArc(layout, measureArc(edge), maxLength, port)
    : { type: "cubicBezier", forceDirection: layout.isVertical ? "horizontal" : "vertical", roundness: 0.55 };
  const isDirected = ["to", "from", "attention", "opinion"].includes(edge.type);
  const arrows = { [isReversed ? "from" : "to"]: { enabled: isDirected, scaleFactor: 0.45 } };
  return { from: `${from} ${port}`, to: `${to} ${port}`, smooth, arrows };
}

function getStroke(edge) {
  const [colorName, width, dashes, opacity] = {
    position: ["syntax", 1.2, [2, 3], 0.7],
    attention: ["attention", 1.2 + 2.5 * edge.weight, [6, 4], 0.95],
    attribute: ["attribute", 1.2, false, 0.55],
    opinion: [`${edge.style}-ink`, 2.6, false, 1],
    added: [edge.to, 4, false, 1],
    kept: [edge.to, 2, false, 1],
    dropped: [edge.to, 1.6, [5, 6], 0.7],
  }[edge.status ?? edge.type] ?? ["syntax", 1.2, false, isDhg ? 0.6 : 0.9];
  const isDimmed = highlightedId !== undefined && highlightedId !== edge.from && highlightedId !== edge.to;
  return { width, dashes, color: { color: getColor(colorName), opacity: isDimmed ? 0.1 : opacity } };
}

function drawAnnotations(context) {
  Object.assign(context, { font: `11px ${FONT}`, textAlign: "center", textBaseline: "middle" });
  const sentimentEdges = isDhg && isEnabled("sentiment") ? getSentimentEdges() : [];
  for (const node of graph.nodes) {
    const { x, y } = layout.boxes[node.id].note;
    const nodeEdges = sentimentEdges.filter((edge) => edge.from === node.id);
    const edge = nodeEdges.find(({ status }) => status !== "dropped") ?? nodeEdges[0];
    if (edge) {
      context.fillStyle = getColor(`${edge.to}-ink`);
      context.fillText(`${edge.status === "dropped" ? "×" : ""}${Math.round(100 * edge.weight)}%`, x, y);
    }
    drawGauge(context, x, y, node.gates?.[step - 1], "ink");
    drawGauge(context, x, y + 12, node.position, "syntax");
  }
}

function drawGauge(context, x, y, value, colorName) {
  if (value === undefined) return;
  context.fillStyle = getColor("rule");
  context.fillRect(x - GAUGE_WIDTH / 2, y - 3, BAR_WIDTH, 5);
  context.fillStyle = getColor(colorName);
  context.fillRect(x - GAUGE_WIDTH / 2, y - 3, BAR_WIDTH * value, 5);
  const text = value.toFixed(3).replace(/^0/, "").replace("1.000", "1");
  context.fillText(text, x + BAR_WIDTH / 2, y, GAUGE_WIDTH - BAR_WIDTH - 4);
}

// The downloaded copy stores the state of the controls in body[data-view], and opens in that state.
function downloadView() {
  const index = graphs.indexOf(graph);
  const view = { index, step, threshold: $("#threshold")?.value, enabled: switches.map((input) => input.checked) };
  originalDocument.querySelector("body").dataset.view = JSON.stringify(view);
  const href = URL.createObjectURL(new Blob([`<!doctype html>\n${originalDocument.outerHTML}`], { type: "text/html" }));
  const download = `${$("h1").textContent}-${isDhg ? "sentence" : "target"}-${index + 1}.html`;
  createElement("a", { href, download }).click();
}

function restoreView(view) {
  selectGraph(view.index);
  for (const [index, input] of switches.entries()) input.checked = view.enabled[index];
  if (!isDhg) $("#threshold").value = view.threshold;
  setStep(view.step);
}

network.on("afterDrawing", (context) => layout && drawAnnotations(context));
$("#graph-index").append(
  ...graphs.map(({ label }, value) => createElement("option", { value, textContent: truncateLabel(label, 520), title: label })),
);
$("#chooser").hidden = graphs.length === 1;
$("#graph-index").onchange = (event) => selectGraph(Number(event.target.value));
$("#play").onclick = () => setStep(isDhg ? 0 : 1, true);
$(".controls").oninput = drawEdges;
$("#download").hidden = window === top;
$("#download").onclick = downloadView;
matchMedia("(prefers-color-scheme: dark)").onchange = drawNodes;

// A parent page receives the content height, and may request the graph of a span.
new ResizeObserver(() => {
  if ($("#picture").clientWidth !== layout?.availableWidth) drawNodes();
  parent.postMessage({ graphHeight: document.body.offsetHeight }, "*");
}).observe(document.body);
addEventListener("message", ({ source, data }) => source === parent && data?.span && selectSpan(data.span));

if (document.body.dataset.view) restoreView(JSON.parse(document.body.dataset.view));
else selectGraph(Math.max(graphs.findIndex(({ mentions }) => mentions.length), 0));
