// The controls of a run's page, and the tables that follow the view.

const MIN_VIEW_PS = 100;
const MIN_DRAG_PX = 6;
const MAX_IMMEDIATE_TABLE_ROW_COUNT = 1000;
const TABLE_DELAY_MS = 200;
const LISTED_THREAD_COUNT = 10;

const fullView = { offsets: [0, trace.spanPs], rows: [0, rows.length] };
let view = fullView;
let pendingFrame = 0;
let pendingTables = 0;

// Replaces the rows of table `id`. A cell is [text, sortKey, onclick], or a prefix of that.
function fillTable(id, tableRows) {
  const table = document.getElementById(id);
  table.tBodies[0].replaceChildren();
  for (const cells of tableRows) {
    const row = table.tBodies[0].insertRow();
    for (const [textContent, sortKey, onclick] of cells) {
      const cell = row.insertCell();
      appendElement(cell, onclick ? "button" : "span", { textContent, onclick });
      if (sortKey !== undefined) cell.dataset.sortKey = sortKey;
    }
  }
  sortTable(table);
}

function revealRow(rowIndex, offsets) {
  const ROW_MARGIN = 8;
  setView({ offsets, rows: [rowIndex - ROW_MARGIN, rowIndex + ROW_MARGIN] });
  document.getElementById("controls").parentNode.scrollIntoView();
}

const makeDurationCell = (time) => [formatDuration(time), time];

function fillCallTable() {
  const makeCells = ({ state, count, total, longest, longestStart, longestRow }) => {
    const [start, end] = [longestStart, longestStart + longest].map(convertTimeToOffset);
    const margin = (end - start) / 2;
    return [
      [state.name],
      [count.toLocaleString("en"), count],
      makeDurationCell(total),
      makeDurationCell(total / count),
      makeDurationCell(longest),
      [
        `${rows[longestRow].label} at ${formatTime(longestStart, longest / 10)}`,
        longestStart,
        () => revealRow(longestRow, [start - margin, end + margin]),
      ],
    ];
  };
  fillTable("calls", sumStates(view).map(makeCells));
}

function fillThreadTable() {
  const threads = rows.slice(...view.rows).map((row, i) => {
    const sums = sumCategories([row], view.offsets);
    const waits = sums.map((sum, category) => (trace.categories[category].isWait ? sum : 0));
    return { index: view.rows[0] + i, waits, total: waits.reduce((a, b) => a + b) };
  });
  const makeCells = ({ index, waits, total }) => {
    const share = total / (view.offsets[1] - view.offsets[0]);
    return [
      [rows[index].label, index, () => revealRow(index, view.offsets)],
      makeDurationCell(total),
      [`${Math.round(100 * share)}%`, share],
      [total ? trace.categories[waits.indexOf(Math.max(...waits))].name : ""],
    ];
  };
  threads.sort((a, b) => b.total - a.total);
  fillTable("threads", threads.slice(0, LISTED_THREAD_COUNT).map(makeCells));
}

function fillTables() {
  fillCallTable();
  fillThreadTable();
}

// The tables of many rows wait until the view has stopped changing.
function drawView() {
  for (const draw of [drawTimeline, drawMemory, drawTicks]) draw(view);
  clearTimeout(pendingTables);
  if (view === fullView || view.rows[1] - view.rows[0] <= MAX_IMMEDIATE_TABLE_ROW_COUNT)
    fillTables();
  else pendingTables = setTimeout(fillTables, TABLE_DELAY_MS);
}

// Returns [start, end) with a length of at least `minLength`, shifted to lie within [0, limit).
function clampRange([start, end], minLength, limit) {
  const length = Math.min(Math.max(end - start, minLength), limit);
  start = Math.min(Math.max(start, 0), limit - length);
  return [start, Math.min(start + length, limit)];
}

// Replaces the ranges that `changes` has, and redraws at most once per frame.
function setView(changes) {
  const ranges = { ...view, ...changes };
  view = {
    offsets: clampRange(ranges.offsets, MIN_VIEW_PS, trace.spanPs),
    rows: clampRange([Math.floor(ranges.rows[0]), Math.ceil(ranges.rows[1])], 1, rows.length),
  };
  cancelAnimationFrame(pendingFrame);
  pendingFrame = requestAnimationFrame(drawView);
}

const interpolate = ([start, end], fraction) => start + fraction * (end - start);

// Scales the range `axis` of the view by `factor` around `anchor`, a fraction of the range.
function zoomView(axis, factor, anchor = 0.5) {
  const length = view[axis][1] - view[axis][0];
  const roundLength = factor < 1 ? Math.floor : Math.ceil;
  const newLength = Math.max(roundLength(length * factor), axis === "rows" ? 1 : MIN_VIEW_PS);
  const start = Math.round(view[axis][0] + anchor * (length - newLength));
  setView({ [axis]: [start, start + newLength] });
}

function panView(axis, direction) {
  const distance = direction * Math.ceil((view[axis][1] - view[axis][0]) / 2);
  setView({ [axis]: view[axis].map((position) => position + distance) });
}

// Returns the position of the pointer of `event` as fractions of the size of `canvas`.
function getPointerPosition(canvas, event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  const clamp = (fraction) => Math.min(Math.max(fraction, 0), 1);
  return { x: clamp((event.clientX - left) / width), y: clamp((event.clientY - top) / height) };
}

const findBand = (y) => computeBands(view).findLast(({ top }) => top <= y * timelineHeightPx);

// Returns the dragged rectangle in fractions. A direction with a short drag is selected in full.
function getSelection(canvas, start, event) {
  const end = getPointerPosition(canvas, event);
  const getRange = (a, b, isLong) => (isLong ? [Math.min(a, b), Math.max(a, b)] : [0, 1]);
  const heightPx = canvas === timeline ? Math.abs(end.y - start.y) * timelineHeightPx : 0;
  return {
    x: getRange(start.x, end.x, Math.abs(end.x - start.x) * canvas.clientWidth > MIN_DRAG_PX),
    y: getRange(start.y, end.y, heightPx > MIN_BAND_PX),
  };
}

function startDrag(canvas, firstEvent) {
  const start = getPointerPosition(canvas, firstEvent);
  const box = appendElement(canvas.parentNode, "div", { className: "selection", hidden: true });
  const drag = new AbortController();
  const listen = (type, listener) =>
    canvas.addEventListener(type, listener, { signal: drag.signal });
  canvas.setPointerCapture(firstEvent.pointerId);
  listen("pointermove", (event) => {
    const { x, y } = getSelection(canvas, start, event);
    box.hidden = false;
    box.style.inset = [y[0], 1 - x[1], 1 - y[1], x[0]].map((edge) => `${100 * edge}%`).join(" ");
  });
  listen("pointerup", (event) => {
    const { x, y } = getSelection(canvas, start, event);
    setView({
      offsets: x.map((fraction) => interpolate(view.offsets, fraction)),
      rows: [findBand(y[0])?.first ?? 0, findBand(y[1])?.end ?? 0],
    });
  });
  listen("lostpointercapture", () => {
    box.remove();
    drag.abort();
  });
}

function describePosition(canvas, { x, y }) {
  const offset = interpolate(view.offsets, x);
  const resolution = (view.offsets[1] - view.offsets[0]) / canvas.clientWidth;
  if (canvas === timeline) return rows.length ? describeBand(findBand(y), offset, resolution) : "";
  const bytes = trace.memoryBytes[Math.floor(offset / trace.memoryBinPs)];
  return `${formatBytes(bytes)} at ${formatTime(convertOffsetToTime(offset), resolution)}`;
}

for (const canvas of [timeline, memoryChart]) {
  canvas.onpointerdown = (event) => event.button === 0 && startDrag(canvas, event);
  canvas.onpointermove = (event) =>
    setTooltip(
      event,
      event.buttons ? "" : describePosition(canvas, getPointerPosition(canvas, event)),
    );
  canvas.onpointerleave = (event) => setTooltip(event, "");
  canvas.ondblclick = () => setView(fullView);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.shiftKey) return;
    event.preventDefault();
    const { x, y } = getPointerPosition(canvas, event);
    // With Shift, browsers report vertical scrolling as horizontal.
    const factor = (event.deltaY || event.deltaX) < 0 ? 0.8 : 1.25;
    if (event.ctrlKey) zoomView("offsets", factor, x);
    if (event.shiftKey) zoomView("rows", factor, y);
  };
}

function addControls() {
  const actions = {
    "Time +": () => zoomView("offsets", 0.5),
    "Time −": () => zoomView("offsets", 2),
    Earlier: () => panView("offsets", -1),
    Later: () => panView("offsets", 1),
    "Threads +": () => zoomView("rows", 0.5),
    "Threads −": () => zoomView("rows", 2),
    Up: () => panView("rows", -1),
    Down: () => panView("rows", 1),
    "Show all": () => setView(fullView),
  };
  for (const [textContent, onclick] of Object.entries(actions))
    appendElement(document.querySelector("#controls nav"), "button", { textContent, onclick });
}

function addLegendEntry(layer, { name, colour }) {
  const entry = appendElement(document.getElementById("legend"), "button", {
    className: "legend-entry swatch",
    textContent: name,
    style: `--series: ${colour}`,
    ariaPressed: true,
  });
  entry.onclick = () => {
    if (!hiddenLayers.delete(layer)) hiddenLayers.add(layer);
    entry.ariaPressed = !hiddenLayers.has(layer);
    setView({});
  };
}

addControls();
for (const [category, style] of trace.categories.entries())
  if (trace.states.some((state) => state?.category === category)) addLegendEntry(category, style);
if (criticalPath.length)
  addLegendEntry("path", { name: "critical path (line)", colour: "var(--text)" });
document.getElementById("peak").textContent = `peak ${formatBytes(peakBytes)}`;
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => setView({});
drawView();
