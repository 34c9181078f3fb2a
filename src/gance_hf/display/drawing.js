// Draws one record. The browser sets the text, line by line; brackets, labels and arcs are an SVG behind it.
// Users' strings enter the page only as text nodes.

const GUTTER = 30; // beside the text, for arcs that change line
const LINE_HEIGHT = 24;
const LINE_GAP = 10; // above a line that has labels
const LANE = 19; // from one row of labels to the next
const LABEL_HEIGHT = 15;
const LABEL_FONT = "600 11px system-ui, sans-serif";
const LONGEST_LABEL = 32; // characters; the tooltip has the rest
const LABEL_SHIFTS = [0, 10, 20, 30, 45, 60, 80].flatMap((shift) => [shift, -shift]); // tried along an arc
const PORT_GAP = 8; // between arcs that meet one label
const LONGEST_LINE = 320; // characters
const LONGEST_UNBROKEN = 30; // an entity with no more characters than this before a line's end moves to the next line
const MAY_END_A_LINE = /[\s\p{sc=Han}，。、]/u;
const MARKS = { right: "✓ ", missed: "− ", spurious: "✗ " };
const RIGHT_TO_LEFT = /^\P{L}*(?=\p{L})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

const labelRuler = Object.assign(document.createElement("canvas").getContext("2d"), { font: LABEL_FONT });
const range = document.createRange();

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const child = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

function drawRecord(box, record, hues, width) {
  // Records count code points, and JavaScript counts UTF-16 units.
  const units = [0];
  for (const character of record.text) units.push(units.at(-1) + character.length);
  const entities = record.entities.map((entity) => {
    const [start, end] = [units[entity.start], units[entity.end]];
    return { ...entity, start, end, mention: record.text.slice(start, end), pieces: [], ports: [] };
  });
  const arcs = record.relations.map((relation, index) => {
    const [head, tail] = [entities[relation.head], entities[relation.tail]];
    return { ...relation, index, head, tail, ends: [{ entity: head }, { entity: tail }] };
  });
  for (const arc of arcs) for (const end of arc.ends) end.entity.ports.push(Object.assign(end, { arc }));

  box.replaceChildren();
  const svg = add(box, "svg", { width });
  const lines = setLines(box, record.text, entities, width - 2 * GUTTER);
  measurePieces(box, lines, entities);
  for (const line of lines) placeLabels(line, width);
  routeArcs(arcs, width);
  for (const line of lines) stackRuns(line, width);
  const height = stackLines(lines);
  box.style.height = `${height}px`;
  svg.setAttribute("height", height);
  paint(svg, entities, arcs, hues);
}

// ---- Text

function setLines(box, text, entities, width) {
  const breakBefore = new Map();
  for (const { start, end } of entities.toSorted((a, b) => b.start - a.start)) {
    if (!MAY_END_A_LINE.test(text[start - 1] ?? "")) continue;
    for (let offset = start + 1; offset < Math.min(end, start + LONGEST_UNBROKEN); offset++) {
      breakBefore.set(offset, start);
    }
  }
  const ruler = add(document.body, "div", { class: "ruler" });
  ruler.style.width = `${width}px`;
  const lines = [];
  for (const paragraph of text.matchAll(/([^\r\n]*)(?:\r\n?|\n)|([^\r\n]+)/g)) {
    const stop = paragraph.index + (paragraph[1] ?? paragraph[2]).length;
    const dir = RIGHT_TO_LEFT.test(paragraph[0]) ? "rtl" : "ltr";
    ruler.dir = dir;
    let start = paragraph.index;
    do {
      let end = start + firstLineLength(ruler, text.slice(start, Math.min(stop, start + LONGEST_LINE)));
      if (end < stop && breakBefore.get(end) > start) end = breakBefore.get(end);
      if (text.codePointAt(end - 1) > 0xffff) end++;
      lines.push({ index: lines.length, start, end, dir, pieces: [], runs: [] });
      start = end;
    } while (start < stop);
  }
  ruler.remove();
  for (const line of lines) {
    line.element = add(box, "div", { class: "line", dir: line.dir }, text.slice(line.start, line.end));
    line.element.style.cssText = `left: ${GUTTER}px; width: ${width}px`;
  }
  return lines;
}

function firstLineLength(ruler, text) {
  if (!text) return 0;
  ruler.textContent = text;
  const wraps = (length) => rangeOf(ruler, 0, length).getBoundingClientRect().height > 1.5 * LINE_HEIGHT;
  return wraps(text.length) ? Math.max(1, firstTrue(text.length, wraps) - 1) : text.length;
}

function rangeOf(element, start, end) {
  range.setStart(element.firstChild, start);
  range.setEnd(element.firstChild, end);
  return range;
}

/** Bisect: the first of 0..count for which `holds`, which stays true from there on. */
function firstTrue(count, holds) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// ---- Entities

/** A piece is an entity's part of one line. In text of mixed direction it may be several stretches. */
function measurePieces(box, lines, entities) {
  const origin = box.getBoundingClientRect().left;
  for (const entity of entities) {
    let index = firstTrue(lines.length, (number) => lines[number].end > entity.start);
    for (; index < lines.length && lines[index].start < entity.end; index++) {
      const line = lines[index];
      if (line.start === line.end) continue;
      const [start, end] = [Math.max(entity.start, line.start), Math.min(entity.end, line.end)];
      const rectangles = [...rangeOf(line.element, start - line.start, end - line.start).getClientRects()];
      const stretches = rectangles.map(({ left, right }) => ({ left: left - origin, right: right - origin }));
      const piece = { entity, line, stretches, ...extent(...stretches) };
      entity.pieces.push(piece);
      line.pieces.push(piece);
    }
  }
}

function extent(...items) {
  return { left: Math.min(...items.map((item) => item.left)), right: Math.max(...items.map((item) => item.right)) };
}

function shortestFirst(a, b) {
  return a.right - a.left - (b.right - b.left);
}

function overlap(a, b, gap = 0) {
  return a.left < b.right + gap && b.left < a.right + gap;
}

/** Put `item` in the first of `lanes` that has room for it, and return that lane's number. */
function takeLane(lanes, item, gap) {
  let lane = lanes.findIndex((taken) => !taken.some((other) => overlap(item, other, gap)));
  if (lane < 0) lane = lanes.push([]) - 1;
  lanes[lane].push(item);
  return lane;
}

function newLabel(item, prefix = "") {
  const letters = [...item.type];
  const name = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : item.type;
  const text = prefix + (MARKS[item.status] ?? "") + name;
  return { text, width: labelRuler.measureText(text).width + 10 };
}

function centred(label, x, width) {
  const margin = GUTTER - 6; // clear of the arcs in the gutter
  const left = Math.max(margin, Math.min(x - label.width / 2, width - label.width - margin));
  return { ...label, left, right: left + label.width, x: left + label.width / 2 };
}

/** Inner entities lie lowest. Labels step aside where they can, so that no arc passes through another's label. */
function placeLabels(line, width) {
  const lanes = [];
  const placed = [];
  for (const piece of line.pieces.toSorted(shortestFirst)) {
    const first = piece === piece.entity.pieces[0];
    const label = newLabel(piece.entity, first ? "" : "… ");
    if (first) label.width = Math.max(label.width, Math.min(PORT_GAP * (piece.entity.ports.length + 1), width / 4));
    const middle = (piece.left + piece.right) / 2;
    const aside = label.width / 2 + 4;
    const obstacles = placed.filter((other) => other.entity.ports.length || !overlap(other, piece, -0.5));
    const choices = [middle, ...obstacles.flatMap((other) => [other.label.left - aside, other.label.right + aside])]
      .map((x) => centred(label, x, width))
      .sort((a, b) => Math.abs(a.x - middle) - Math.abs(b.x - middle));
    const free = (choice) => overlap(choice, piece, 32) && !obstacles.some((other) => overlap(choice, other.label, 2));
    piece.label = choices.find(free) ?? choices[0];
    placed.push(piece);
    piece.lane = takeLane(lanes, extent(piece, piece.label), -0.5);
  }
  line.entityLanes = lanes.length;
}

// ---- Arcs

/** An arc on one line is one horizontal run. Between lines it is two runs, joined in the nearer gutter. */
function routeArcs(arcs, width) {
  const home = (entity) => entity.pieces[0];
  const crossing = arcs.filter((arc) => home(arc.head).line !== home(arc.tail).line);
  for (const onLeft of [true, false]) {
    const drops = crossing
      .filter((arc) => home(arc.head).label.x + home(arc.tail).label.x < width === onLeft)
      .map((arc) => {
        const [left, right] = arc.ends.map((end) => home(end.entity).line.index).sort((a, b) => a - b);
        return { arc, left, right };
      })
      .sort(shortestFirst);
    const lanes = [];
    for (const drop of drops) drop.lane = takeLane(lanes, drop, 0.5);
    for (const { arc, lane } of drops) {
      const inset = GUTTER - 8 - lane * Math.min(5, (GUTTER - 10) / lanes.length);
      arc.gutter = onLeft ? inset : width - inset;
    }
  }
  for (const entity of new Set(arcs.flatMap((arc) => [arc.head, arc.tail]))) spreadPorts(entity);
  for (const arc of arcs) {
    const [from, to] = arc.ends;
    const label = newLabel(arc);
    const addRun = (end, x) => {
      const [left, right] = [Math.min(end.x, x), Math.max(end.x, x)];
      const run = { line: home(end.entity).line, left, right, label, narrow: right - left < label.width + 12 };
      run.line.runs.push(run);
      return run;
    };
    arc.runs = arc.gutter === undefined ? [addRun(from, to.x)] : [addRun(from, arc.gutter), addRun(to, arc.gutter)];
    for (const run of arc.runs.toSorted(shortestFirst).slice(0, -1)) if (run.narrow) run.label = null;
  }
}

/** Order the arcs along an entity's label so that short ones lie inside long ones, and do not cross them. */
function spreadPorts(entity) {
  const { label } = entity.pieces[0];
  for (const port of entity.ports) {
    const other = port.arc.ends.find((end) => end !== port).entity;
    const towards = (port.arc.gutter ?? other.pieces[0].label.x) - label.x;
    Object.assign(port, { side: Math.sign(towards), towards });
  }
  const ports = entity.ports.toSorted(
    (a, b) => a.side - b.side || b.towards - a.towards || (a.side || 1) * (b.arc.index - a.arc.index),
  );
  const gap = Math.min(2 * PORT_GAP, label.width / (ports.length + 0.5));
  ports.forEach((port, index) => (port.x = label.x + (index - (ports.length - 1) / 2) * gap));
}

/** A label lies on its run, clear of other arcs' legs if there is room. A narrow run has it above. */
function stackRuns(line, width) {
  const legs = line.runs.flatMap((run) => [run.left, run.right]);
  const placed = [];
  for (const run of line.runs.toSorted(shortestFirst)) {
    if (run.label) {
      const [middle, half] = [(run.left + run.right) / 2, run.label.width / 2];
      const onRun = (x) => run.left + 5 < x - half && x + half < run.right - 5;
      const free = (x) => onRun(x) && legs.every((leg) => Math.abs(leg - x) > half);
      const x = LABEL_SHIFTS.map((shift) => middle + shift).find(free);
      run.label = centred(run.label, x ?? middle, width);
    }
    run.lift = run.narrow && run.label ? 0.45 : 0;
    run.box = extent(run, run.label ?? run);
    run.lane = line.entityLanes + 0.3;
    for (const other of placed.filter(({ box }) => overlap(box, run.box, 3)).sort((a, b) => a.lane - b.lane)) {
      if (other.lane < run.lane + run.lift + 0.99) run.lane = Math.max(run.lane, other.lane + other.lift + 1);
    }
    placed.push(run);
  }
  line.lanes = Math.max(line.entityLanes, ...placed.map((run) => run.lane + run.lift + 1));
}

function stackLines(lines) {
  let height = 0;
  for (const line of lines) {
    line.top = height + Math.round(line.lanes * LANE) + (line.lanes && line.index && LINE_GAP);
    line.element.style.top = `${line.top}px`;
    height = line.top + (line.start === line.end ? LINE_HEIGHT / 2 : LINE_HEIGHT);
  }
  return height;
}

// ---- Painting

function laneY({ line, lane }) {
  return Math.round(line.top - lane * LANE - LANE / 2) + 0.5;
}

function paint(svg, entities, arcs, hues) {
  // Labels are painted after lines, so that none is struck through.
  for (const [kind, paintPart] of [["entity", paintBracket], ["entity-label", paintPieceLabel]]) {
    for (const entity of entities) {
      const group = addGroup(svg, kind, entity, entity.mention);
      group.style.setProperty("--type-hue", hues.get(entity.type));
      for (const piece of entity.pieces) paintPart(group, piece);
    }
  }
  for (const [kind, paintPart] of [["arc", paintArc], ["arc-label", paintArcLabels]]) {
    for (const arc of arcs) {
      paintPart(addGroup(svg, kind, arc, `${arc.head.mention} ${arc.symmetric ? "↔" : "→"} ${arc.tail.mention}`), arc);
    }
  }
  const withEnds = (arc) => [arc, arc.head, arc.tail];
  for (const arc of arcs) lightOnHover(arc, withEnds(arc));
  for (const entity of entities) lightOnHover(entity, [entity, ...entity.ports.flatMap((port) => withEnds(port.arc))]);
}

function addGroup(svg, kind, item, subject) {
  const group = add(svg, "g", { class: `${kind} ${item.status ?? ""}`.trim() });
  const notes = [item.status, item.score === undefined ? "" : `score ${item.score}`].filter(Boolean);
  add(group, "title", {}, [`${item.type}: ${subject}`, ...notes].join("\n"));
  (item.groups ??= []).push(group);
  return group;
}

function lightOnHover(item, related) {
  const light = (on) => related.forEach(({ groups }) => groups.forEach((group) => group.classList.toggle("lit", on)));
  for (const group of item.groups) {
    group.onpointerenter = () => light(true);
    group.onpointerleave = () => light(false);
  }
}

function paintBracket(group, piece) {
  const y = laneY(piece);
  const { top } = piece.line;
  for (const { left, right } of piece.stretches) {
    add(group, "rect", { class: "tint", x: left, y: top + 1, width: right - left, height: LINE_HEIGHT - 2, rx: 3 });
  }
  const reach = extent(piece, piece.label);
  const sides = [piece.left + 0.5, piece.right - 0.5].map((x) => `M${x} ${top + 3}V${y}`);
  add(group, "path", { d: `${sides.join("")}M${reach.left} ${y}H${reach.right}` });
}

function paintPieceLabel(group, piece) {
  paintLabel(group, piece.label, laneY(piece));
}

function paintLabel(group, { text, left, width, x }, y) {
  add(group, "rect", { class: "label", x: left, y: y - LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT, rx: 4 });
  add(group, "text", { x, y: y + 4 }, text).style.font = LABEL_FONT;
}

function paintArc(group, arc) {
  const [from, to] = arc.ends.map((end) => [end.x, laneY(end.entity.pieces[0]) - LABEL_HEIGHT / 2]);
  const [first, last] = [laneY(arc.runs[0]), laneY(arc.runs.at(-1))];
  const detour = arc.gutter === undefined ? [] : [[arc.gutter, first], [arc.gutter, last]];
  add(group, "path", { class: "route", d: rounded([from, [from[0], first], ...detour, [to[0], last], to]) });
  for (const [x, y] of arc.symmetric ? [from, to] : [to]) {
    add(group, "path", { class: "arrow", d: `M${x} ${y}l-3.5 -7h7z` });
  }
}

function paintArcLabels(group, arc) {
  for (const run of arc.runs) if (run.label) paintLabel(group, run.label, laneY(run) - Math.ceil(run.lift * LANE));
}

/** Return a path through `points`, with round corners. */
function rounded(points) {
  const nearCorner = ([x, y], [otherX, otherY]) => {
    const share = Math.min(0.5, 7 / Math.hypot(otherX - x, otherY - y));
    return [x + (otherX - x) * share, y + (otherY - y) * share];
  };
  const corners = points
    .slice(1, -1)
    .map((point, index) => `L${nearCorner(point, points[index])}Q${point} ${nearCorner(point, points[index + 2])}`);
  return `M${points[0]}${corners.join("")}L${points.at(-1)}`;
}
