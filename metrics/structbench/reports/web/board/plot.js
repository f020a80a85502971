// Score against cost. It is drawn at the width that it has, so that the labels can be kept apart.
const PLOT = { height: 340, left: 40, right: 14, top: 26, bottom: 42 };
const LABEL = { height: 15, longest: 28, most: 16, distances: [9, 22, 38, 56, 78, 104] };
// Where a label may lie from its point, best first.
const DIRECTIONS = [[1, 0], [-1, 0], [1, -1], [1, 1], [-1, -1], [-1, 1], [0, -1], [0, 1]];

function shape(parent, tag, attributes, text = "") {
  const node = document.createElementNS(byId("plot").firstElementChild.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// An axis has round ticks, and gives a value's place as a share of its length.
function evenAxis(low, high, steps) {
  const power = 10 ** Math.floor(Math.log10((high - low) / steps));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size >= (high - low) / steps);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step);
  return { ticks, share: (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]) };
}

function logarithmicAxis(low, high) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const ticks = Array.from({ length: last - first + 1 }, (_, n) => 10 ** (first + n));
  return { ticks, share: (value) => (Math.log10(value) - first) / (last - first), isLogarithmic: true };
}

const inFigures = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

// The nearest place for a label that lies within the frame and covers nothing. It may cover an interval if it must.
function freePlace(point, width, frame, taken, intervals) {
  const places = LABEL.distances.flatMap((distance) =>
    DIRECTIONS.map(([dx, dy]) => {
      const end = { x: point.x + dx * distance, y: point.y + dy * distance };
      const box = { x: end.x + ((dx - 1) * width) / 2, y: end.y + ((dy - 1) * LABEL.height) / 2, width, height: LABEL.height };
      return { ...box, end, isFar: distance > LABEL.distances[0] };
    }),
  );
  const isInside = (box) => box.x >= frame.x && box.x + width <= frame.x + frame.width && box.y >= 0 && box.y + box.height <= frame.y + frame.height;
  const free = places.filter((box) => isInside(box) && !taken.some((other) => overlap(box, other)));
  return free.find((box) => !intervals.some((other) => overlap(box, other))) ?? free[0];
}

// Of many models, only those are named that no other beats at both score and cost.
function worthNaming(points) {
  const isBeaten = (point) => points.some((other) => other.cost < point.cost && other.score > point.score);
  return points.length > LABEL.most ? points.filter((point) => !isBeaten(point)) : points;
}

// Better models choose first. Returns how many are named.
function drawLabels(svg, points, frame) {
  const taken = points.map(({ x, y }) => ({ x: x - 6, y: y - 6, width: 12, height: 12 }));
  const intervals = points.map(({ x, ends }) => ({ x: x - 1, y: ends[1], width: 2, height: ends[0] - ends[1] }));
  const named = worthNaming(points).filter((point) => {
    const letters = [...point.model];
    const name = letters.length > LABEL.longest ? `${letters.slice(0, 8).join("")}…${letters.slice(9 - LABEL.longest).join("")}` : point.model;
    const label = shape(svg, "text", { class: "label" }, name);
    const place = freePlace(point, label.getComputedTextLength() + 4, frame, taken, intervals);
    if (!place) {
      label.remove();
      return false;
    }
    label.setAttribute("x", place.x + 2);
    label.setAttribute("y", place.y + 11.5);
    if (place.isFar) svg.prepend(shape(svg, "line", { class: "leader", x1: point.x, y1: point.y, x2: place.end.x, y2: place.end.y }));
    taken.push(place);
    return true;
  });
  return named.length;
}

function drawPlot() {
  const [svg, { axis, points }] = [byId("plot").firstElementChild, data.plot];
  const frame = { x: PLOT.left, y: PLOT.top, width: byId("plot").clientWidth - PLOT.left - PLOT.right, height: PLOT.height - PLOT.top - PLOT.bottom };
  const [costs, scores] = [points.map((point) => point.cost), points.flatMap((point) => point.ci95)];
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const across = least > 0 && most > 20 * least ? logarithmicAxis(least, most) : evenAxis(0, 1.05 * most || 1, frame.width < 400 ? 4 : 6);
  const up = evenAxis(Math.max(0, Math.min(...scores) - 0.01), Math.min(1, Math.max(...scores) + 0.01), 6);
  const x = (cost) => frame.x + frame.width * across.share(cost);
  const y = (score) => frame.y + frame.height * (1 - up.share(score));
  const bottom = frame.y + frame.height;

  svg.replaceChildren();
  svg.setAttribute("height", PLOT.height);
  for (const tick of up.ticks) {
    shape(svg, "line", { class: "grid", x1: frame.x, x2: frame.x + frame.width, y1: y(tick), y2: y(tick) });
    shape(svg, "text", { x: frame.x - 8, y: y(tick) + 4, "text-anchor": "end" }, `${Number(tick.toFixed(3))}`);
  }
  for (const tick of across.ticks) {
    shape(svg, "line", { class: "grid", x1: x(tick), x2: x(tick), y1: frame.y, y2: bottom });
    shape(svg, "text", { x: x(tick), y: bottom + 16, "text-anchor": tick === across.ticks.at(-1) ? "end" : "middle" }, inFigures(tick));
  }
  const title = axis + (across.isLogarithmic ? " (logarithmic)" : "");
  shape(svg, "text", { x: frame.x + frame.width / 2, y: bottom + 36, "text-anchor": "middle" }, title);

  const placed = points.map((point) => ({ ...point, x: x(point.cost), y: y(point.score), ends: point.ci95.map(y) }));
  for (const point of placed.toReversed()) {
    const group = shape(svg, "g", { class: point.rank === 1 ? "leading" : "behind" });
    shape(group, "title", {}, `${point.model}: ${figure(point.score)}, at ${inFigures(point.cost)} ${axis}`);
    shape(group, "line", { x1: point.x, x2: point.x, y1: point.ends[0], y2: point.ends[1] });
    shape(group, "circle", { cx: point.x, cy: point.y, r: 5 });
  }
  const unnamed = placed.length - drawLabels(svg, placed, frame);
  byId("unnamed").textContent = unnamed ? `For lack of room, ${counted(unnamed)} of the models are not named. Point at a dot to see its name.` : "";
}
