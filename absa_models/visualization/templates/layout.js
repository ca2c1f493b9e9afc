// Node positions. Words are in reading order: in a row if they fit the width, and otherwise in a column.
// Each word has two ports, "near" for arcs and "far" for the other edges, so that no edge crosses a label.

const FONT = "-apple-system, Segoe UI, Roboto, Arial, sans-serif";
const BOX = { font: 15, margin: 7, rowHeight: 29, columnHeight: 25, maxWidth: 170 };
const BAR_WIDTH = 23;
const GAUGE_WIDTH = BAR_WIDTH + 28; // a bar and its number
const MIN_ROW_SCALE = 0.8;

const textContext = document.createElement("canvas").getContext("2d");
textContext.font = `${BOX.font}px ${FONT}`;
const measureBox = (label) => textContext.measureText(label).width + 2 * BOX.margin + 4;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, minimum, maximum) => Math.max(minimum, Math.min(value, maximum));
const isWord = (id) => Number.isInteger(id);

// Cut by measured width and whole graphemes: full-width characters and emoji are wider than Latin letters.
function truncateLabel(label, maxWidth) {
  if (measureBox(label) <= maxWidth) return label;
  let prefix = "";
  for (const { segment } of new Intl.Segmenter().segment(label)) {
    if (measureBox(`${prefix}${segment}…`) > maxWidth) break;
    prefix += segment;
  }
  return `${prefix}…`;
}

// Return the centers of items of these sizes, in a line centered as near to `middle` as `extent` allows.
function distribute(sizes, gap, middle, extent) {
  const length = sum(sizes) + gap * (sizes.length - 1);
  let edge = clamp(middle - length / 2, 4, extent - length - 4);
  return sizes.map((size) => {
    edge += size + gap;
    return edge - gap - size / 2;
  });
}

function computeLayout(nodes, availableWidth) {
  const hasGauges = nodes[0].gates !== undefined;
  const targetIndex = hasGauges ? nodes.findIndex((node) => node.role === "aspect") : -1;
  const measureNodes = (ofWords, maxWidth) =>
    nodes
      .filter(({ id }) => isWord(id) === ofWords)
      .map(({ id, label }) => ({ id, label: truncateLabel(label, maxWidth) }))
      .map((node) => ({ ...node, slot: Math.max(measureBox(node.label), hasGauges ? GAUGE_WIDTH : 30) }));
  const getSlots = (line) => line.map(({ slot }) => slot);
  const lines = [measureNodes(true, BOX.maxWidth), measureNodes(false, BOX.maxWidth)];
  const rowWidth = Math.max(...lines.map((line) => sum(getSlots(line)) + 6 * line.length + 8));
  return rowWidth * MIN_ROW_SCALE <= availableWidth ? computeRowLayout(...lines) : computeColumnLayout();

  function computeRowLayout(words, others) {
    const width = Math.max(availableWidth, rowWidth);
    const gap = Math.min((width - 8 - sum(getSlots(words))) / words.length, 48);
    const xs = distribute(getSlots(words), gap, width / 2, width);
    const arcHeight = clamp(30 + 7 * words.length, 70, 140);
    const y = arcHeight + 8 + BOX.rowHeight / 2;
    const bottom = y + BOX.rowHeight / 2;
    const far = bottom + (hasGauges ? 34 : 22);
    const boxes = {};
    words.forEach(({ id, label }, index) => {
      const x = xs[index];
      boxes[id] = { label, x, y, near: { x, y: arcHeight + 6 }, far: { x, y: far }, note: { x, y: bottom + 11 } };
    });
    const preferredGap = hasGauges ? 30 : (xs.at(-1) - xs[0]) / 3.4 - 60;
    const otherGap = clamp(preferredGap, 6, (width - 8 - sum(getSlots(others))) / others.length);
    distribute(getSlots(others), otherGap, xs[targetIndex] ?? width / 2, width).forEach((x, index) => {
      const [{ id, label }, y] = [others[index], far + 105];
      boxes[id] = { label, x, y, far: { x, y: y - BOX.rowHeight / 2 }, note: { x, y: y + 26 } };
    });
    const height = far + (others.length ? 105 + (hasGauges ? 38 : 22) : 50);
    return { boxes, width, height, arcHeight, boxHeight: BOX.rowHeight, isVertical: false };
  }

  function computeColumnLayout() {
    const noteWidth = hasGauges ? GAUGE_WIDTH + 10 : 40;
    const others = measureNodes(false, clamp(availableWidth / 4, 96, BOX.maxWidth));
    const otherWidth = Math.max(0, ...getSlots(others));
    const fixedWidth = noteWidth + otherWidth + 12;
    const minEdgeWidth = 76;
    const words = measureNodes(true, clamp(availableWidth - fixedWidth - minEdgeWidth, 110, 2 * BOX.maxWidth));
    const wordWidth = Math.max(...getSlots(words));
    const width = Math.max(availableWidth, wordWidth + fixedWidth + minEdgeWidth);
    const edgeWidth = width - wordWidth - fixedWidth;
    const arcHeight = Math.min(edgeWidth * 0.58, 260);
    const linkWidth = Math.min(edgeWidth * 0.42, 240);
    const near = (edgeWidth - arcHeight - linkWidth) / 2 + arcHeight + 4;
    const right = near + 2 + wordWidth;
    const height = Math.max(words.length * (BOX.columnHeight + 7), others.length * 60) + 16;
    const ys = distribute(Array(words.length).fill(BOX.columnHeight), 7, height / 2, height);
    const boxes = {};
    words.forEach(({ id, label }, index) => {
      const [x, y] = [right - wordWidth / 2, ys[index]];
      const note = { x: right + noteWidth / 2, y: y - (hasGauges ? 6 : 0) };
      boxes[id] = { label, x, y, width: wordWidth, near: { x: near, y }, far: { x: right + noteWidth, y }, note };
    });
    const gap = hasGauges ? 14 : height / 3.4 - 44;
    distribute(Array(others.length).fill(44), gap, ys[targetIndex] ?? height / 2, height).forEach((middle, index) => {
      const [{ id, label }, x, y] = [others[index], right + noteWidth + linkWidth + otherWidth / 2, middle - 7];
      boxes[id] = { label, x, y, width: otherWidth, far: { x: x - otherWidth / 2, y }, note: { x, y: y + 24 } };
    });
    return { boxes, width, height, arcHeight, boxHeight: BOX.columnHeight, isVertical: true };
  }
}

// Return the vis-network curve of an arc from an earlier word to a later one. Longer arcs are higher, so they nest.
function computeArc(layout, length, maxLength, port) {
  const height = (port === "near" ? layout.arcHeight : 36) * (length / maxLength) ** 0.7;
  const type = (port === "near") !== layout.isVertical ? "curvedCW" : "curvedCCW";
  return { type, roundness: Math.min(height / (0.55 * length), 0.62) };
}

window.graphLayout = { BAR_WIDTH, BOX, FONT, GAUGE_WIDTH, clamp, computeArc, computeLayout, isWord, measureBox, truncateLabel };
