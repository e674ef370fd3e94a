// Draws the timeline and the memory chart of a view. The timeline is divided into bands, each one
// row or several adjacent rows. In each pixel column, a band's height is divided by category.

const MIN_BAND_PX = 12;
const MAX_BAND_PX = 22;
const MAX_UNMERGED_ROW_COUNT = 128;
const MERGED_BAND_COUNT = 52;

const timeline = document.getElementById("timeline");
const memoryChart = document.getElementById("memory");
const hiddenLayers = new Set(); // category indices, and "path" for the critical path
const peakBytes = Math.max(...trace.memoryBytes);

const timelineHeightPx =
  rows.length > MAX_UNMERGED_ROW_COUNT
    ? MERGED_BAND_COUNT * MIN_BAND_PX
    : Math.max(rows.length * MIN_BAND_PX, Math.min(rows.length * MAX_BAND_PX, 624), MAX_BAND_PX);
timeline.style.height = `${timelineHeightPx}px`;

// Returns the row range and the vertical extent of each band of `view`.
function computeBands({ rows: [first, end] }) {
  const bandCount = Math.min(end - first, Math.floor(timelineHeightPx / MIN_BAND_PX));
  const getFirstRow = (band) => first + Math.floor((band * (end - first)) / bandCount);
  const getTop = (band) => Math.round((band * timelineHeightPx) / bandCount);
  return Array.from({ length: bandCount }, (_, band) => ({
    first: getFirstRow(band),
    end: getFirstRow(band + 1),
    top: getTop(band),
    height: getTop(band + 1) - getTop(band),
  }));
}

// Formats "thread 3 of rank 0" to "thread 1 of rank 9" as "rank 0 – rank 9".
function formatBandLabel({ first, end }) {
  if (end - first === 1) return rows[first].label;
  const names = [rows[first].label.split(" – ")[0], rows[end - 1].label.split(" – ").at(-1)];
  const processes = names.map((name) => name.replace(/^thread \d+ of /, ""));
  if (processes[0] !== processes[1]) return processes.join(" – ");
  return `${names[0].split(" of ")[0]} – ${names[1].replace("thread ", "")}`;
}

// Returns a cleared context of `canvas` in CSS pixels, and the map from an offset to a pixel.
function resetCanvas(canvas, { offsets: [from, to] }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.fillStyle = context.strokeStyle = getComputedStyle(canvas).color;
  return { context, width, height, getX: (offset) => ((offset - from) / (to - from)) * width };
}

// Returns the share of each category in each pixel column, as differences between adjacent columns,
// so that a segment costs the same at any width.
function computeShareDifferences(band, view, { width, getX }) {
  const differences = new Float64Array((width + 2) * CATEGORY_COUNT);
  const addEdge = (x, category, share) => {
    const column = Math.floor(x);
    differences[column * CATEGORY_COUNT + category] += share * (column + 1 - x);
    differences[(column + 1) * CATEGORY_COUNT + category] += share * (x - column);
  };
  const addSegment = (start, end, category, share) => {
    addEdge(getX(start), category, share / (band.end - band.first));
    addEdge(getX(end), category, -share / (band.end - band.first));
  };
  for (const row of combineRows(rows.slice(band.first, band.end)))
    visitSegments(row, view.offsets, addSegment);
  return differences;
}

function paintBand(pixels, band, differences, width) {
  const colours = trace.categories.map(({ colour }, category) =>
    hiddenLayers.has(category)
      ? 0
      : new Uint32Array(Uint8Array.fromHex(`${colour.slice(1)}ff`).buffer)[0],
  );
  const shares = new Float64Array(CATEGORY_COUNT);
  for (let x = 0; x < width; x++)
    for (let category = 0, sum = 0, y = 0; category < CATEGORY_COUNT; category++) {
      sum += shares[category] += differences[x * CATEGORY_COUNT + category];
      for (const bottom = Math.round(sum * (band.height - 1)); y < bottom; y++)
        pixels[(band.top + y) * width + x] = colours[category];
    }
}

// Separates the calls of a one-row band, and names those that are wide enough.
function drawCallNames(band, view, { context, getX }) {
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  visitSegments(rows[band.first], view.offsets, (start, end, category, _, call) => {
    const [left, width] = [getX(start), getX(end) - getX(start)];
    if (width < 6 || hiddenLayers.has(category)) return;
    context.fillStyle = "#0003";
    context.fillRect(left, band.top, 1, band.height - 1);
    const { name } = trace.states[call.stateIndex];
    context.fillStyle = "#000";
    if (width > 7 * name.length + 8) context.fillText(name, left + 4, band.top + band.height / 2);
  });
}

function drawCriticalPath(bands, { context, width, getX }) {
  const path = new Path2D();
  let isConnected = false;
  for (const { start, end, row } of criticalPath) {
    const band = bands.find(({ first, end }) => first <= row && row < end);
    const [left, right] = [Math.max(getX(start), -9), Math.min(getX(end), width + 9)];
    const isVisible = band && left <= right;
    if (isVisible) {
      const y = band.top + band.height - 3;
      path[isConnected ? "lineTo" : "moveTo"](left, y);
      path.lineTo(right, y);
    }
    isConnected = isVisible;
  }
  for (const [strokeStyle, lineWidth] of [
    ["#fff", 4],
    ["#000", 2],
  ])
    Object.assign(context, { strokeStyle, lineWidth, lineJoin: "round" }).stroke(path);
}

function drawGaps({ context, height, getX }) {
  context.setLineDash([4, 4]);
  context.beginPath();
  for (const [offset] of trace.gaps) {
    context.moveTo(getX(offset), 0);
    context.lineTo(getX(offset), height);
  }
  context.stroke();
  context.setLineDash([]);
}

function drawTimeline(view) {
  const bands = computeBands(view);
  const surface = resetCanvas(timeline, view);
  const { context, width, height } = surface;
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  const labels = document.getElementById("row-labels");
  labels.replaceChildren();
  for (const band of bands) {
    paintBand(pixels, band, computeShareDifferences(band, view, surface), width);
    const label = formatBandLabel(band);
    appendElement(labels, "div", { textContent: label, style: `line-height: ${band.height}px` });
  }
  // putImageData() ignores the scale of a high-resolution display; drawImage() applies it.
  const buffer = new OffscreenCanvas(width, height);
  buffer.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(buffer, 0, 0);
  drawGaps(surface);
  for (const band of bands)
    if (trace.isExact && band.end - band.first === 1) drawCallNames(band, view, surface);
  if (!hiddenLayers.has("path")) drawCriticalPath(bands, surface);
}

function drawMemory(view) {
  const surface = resetCanvas(memoryChart, view);
  const { context, width, height, getX } = surface;
  context.beginPath();
  for (const [bin, bytes] of trace.memoryBytes.entries()) {
    const left = Math.max(getX(bin * trace.memoryBinPs), 0);
    const right = Math.min(getX((bin + 1) * trace.memoryBinPs), width);
    if (left < right) context.rect(left, height, right - left, (-height * bytes) / peakBytes);
  }
  context.fillStyle = "#56a0d9a0";
  context.fill();
  drawGaps(surface);
}

function drawTicks({ offsets: [from, to] }) {
  const STEP_COUNT = 4;
  const step = (to - from) / STEP_COUNT;
  for (const axis of document.querySelectorAll(".ticks")) {
    axis.replaceChildren();
    for (let i = 0; i <= STEP_COUNT; i++) {
      const textContent = formatTime(convertOffsetToTime(from + i * step), step / 10);
      appendElement(axis, "span", { textContent });
    }
  }
}

function describeCall(call, resolution) {
  const { name } = trace.states[call.stateIndex];
  const duration = call.end - call.start;
  const start = formatTime(call.start, Math.min(resolution, duration / 10));
  const text = `${name}: start ${start}, duration ${formatDuration(duration)}`;
  return call.parent ? `${text}\ninside ${describeCall(call.parent, resolution)}` : text;
}

// Returns the tooltip of `band` at `offset`. `resolution` is the width of a pixel.
function describeBand(band, offset, resolution) {
  const lines = [formatBandLabel(band)];
  if (trace.isExact && band.end - band.first === 1) {
    const { offsets, innermost } = rows[band.first];
    const index = findLastIndex(offsets.length, (i) => offsets[i] <= offset);
    const call = offsets[index] <= offset && innermost[index];
    if (call) lines.push(describeCall(call, resolution));
  } else {
    lines.push(`at ${formatTime(convertOffsetToTime(offset), resolution)}`);
    const sums = sumCategories(rows.slice(band.first, band.end), [offset, offset + resolution]);
    for (const [category, sum] of sums.entries()) {
      const percent = Math.round((100 * sum) / resolution / (band.end - band.first));
      if (percent) lines.push(`${trace.categories[category].name}: ${percent}%`);
    }
  }
  const isOnPath = ({ start, end, row }) =>
    start <= offset && offset < end && band.first <= row && row < band.end;
  if (criticalPath.some(isOnPath)) lines.push("on the critical path");
  for (const [gapOffset, duration] of trace.gaps)
    if (Math.abs(gapOffset - offset) < 4 * resolution)
      lines.push(`${formatDuration(duration)} of start-up is omitted here`);
  return lines.join("\n");
}
