// Decodes the data of timeline_data.c, and answers queries about a view. Times are in picoseconds.
// An "offset" is a position on the time axis, which omits the gaps. A view has the ranges
// `offsets` and `rows`, each [start, end).

const trace = JSON.parse(document.getElementById("trace").textContent);
const CATEGORY_COUNT = trace.categories.length;

function convertOffsetToTime(offset) {
  let time = trace.startPs + offset;
  for (const [gapOffset, duration] of trace.gaps) if (gapOffset < offset) time += duration;
  return time;
}

function convertTimeToOffset(time) {
  let offset = time - trace.startPs;
  for (const [gapOffset, duration] of trace.gaps)
    if (offset > gapOffset) offset = Math.max(gapOffset, offset - duration);
  return offset;
}

function decodeVarints(base64) {
  const values = [];
  let value = 0;
  let scale = 1;
  for (const byte of Uint8Array.fromBase64(base64)) {
    value += (byte & 0x7f) * scale;
    scale *= 0x80;
    if (byte >= 0x80) continue;
    values.push(value);
    value = 0;
    scale = 1;
  }
  return values;
}

// Returns the thread's calls in order of start. `innermost[i]` is the call, or null, that is
// innermost from `offsets[i]` to `offsets[i + 1]`, and `categories[i]` is its category, or -1.
function decodeEvents(values) {
  const row = { calls: [], offsets: [], innermost: [], categories: [] };
  let call = null;
  for (let i = 0, time = 0; i < values.length; i += 2) {
    time += values[i];
    if (values[i + 1]) {
      call = { stateIndex: values[i + 1] - 1, start: time, end: time, parent: call };
      row.calls.push(call);
    } else {
      call.end = time;
      call = call.parent;
    }
    row.offsets.push(convertTimeToOffset(time));
    row.innermost.push(call);
    row.categories.push(call ? trace.states[call.stateIndex].category : -1);
  }
  return row;
}

// `shares` is indexed by bin * CATEGORY_COUNT + category.
function decodeBins(values) {
  const shares = new Uint8Array(Math.ceil(trace.spanPs / trace.rowBinPs) * CATEGORY_COUNT);
  for (let i = 0, base = 0; i < values.length; base += CATEGORY_COUNT)
    for (let mask = values[i++], category = 0; mask; mask >>= 1, category++)
      if (mask & 1) shares[base + category] = values[i++];
  return { shares };
}

const rows = trace.rows.map(([label, base64, process, thread]) => ({
  label,
  process,
  thread,
  ...(trace.isExact ? decodeEvents : decodeBins)(decodeVarints(base64)),
}));

// Returns the last index below `count` for which `isBefore` holds, or 0.
function findLastIndex(count, isBefore) {
  let low = 0;
  while (count - low > 1) {
    const middle = (low + count) >> 1;
    if (isBefore(middle)) low = middle;
    else count = middle;
  }
  return low;
}

// Calls visit(start, end, category, share, call) for each segment of `row`, clipped to the offsets.
// `call` is undefined unless the trace is exact.
function visitSegments(row, [from, to], visit) {
  const { offsets, innermost, categories, shares } = row;
  if (trace.isExact) {
    const first = findLastIndex(offsets.length, (i) => offsets[i] <= from);
    for (let i = first; i + 1 < offsets.length && offsets[i] < to; i++) {
      const start = Math.max(offsets[i], from);
      const end = Math.min(offsets[i + 1], to);
      if (categories[i] >= 0 && end > start) visit(start, end, categories[i], 1, innermost[i]);
    }
    return;
  }
  for (let bin = Math.floor(from / trace.rowBinPs); bin * trace.rowBinPs < to; bin++) {
    const start = Math.max(bin * trace.rowBinPs, from);
    const end = Math.min((bin + 1) * trace.rowBinPs, to);
    for (let category = 0; category < CATEGORY_COUNT; category++) {
      const share = shares[bin * CATEGORY_COUNT + category];
      if (share) visit(start, end, category, share / trace.shareScale);
    }
  }
}

// Returns rows whose segments add up to those of `selectedRows`. Time steps are summed into one row.
function combineRows(selectedRows) {
  if (trace.isExact || selectedRows.length < 2) return selectedRows;
  const sums = new Uint32Array(selectedRows[0].shares.length);
  for (const { shares } of selectedRows) for (let i = 0; i < sums.length; i++) sums[i] += shares[i];
  return [{ shares: sums }];
}

// Returns the time of `selectedRows` within `offsets`, by category.
function sumCategories(selectedRows, offsets) {
  const sums = new Array(CATEGORY_COUNT).fill(0);
  const addSegment = (start, end, category, share) => (sums[category] += (end - start) * share);
  for (const row of selectedRows) visitSegments(row, offsets, addSegment);
  return sums;
}

// Calls add(stateIndex, count, total, longest, longestStart, longestRow) for the calls in `view`.
// An exact trace clips `total` to the view. Otherwise, the calls of all rows count where they end.
function visitCalls(view, add) {
  const [from, to] = view.offsets;
  const [fromTime, toTime] = [
    convertOffsetToTime(from),
    to < trace.spanPs ? convertOffsetToTime(to) : Infinity,
  ];
  for (let index = view.rows[0]; trace.isExact && index < view.rows[1]; index++)
    for (const { stateIndex, start, end } of rows[index].calls) {
      if (start > toTime) break;
      const overlap = Math.min(end, toTime) - Math.max(start, fromTime);
      if (overlap >= 0) add(stateIndex, 1, overlap, end - start, start, index);
    }
  for (const [stateIndex, state] of trace.states.entries())
    for (const [bin, ...totals] of state?.bins ?? [])
      if ((bin + 1) * trace.stateBinPs > from && bin * trace.stateBinPs <= to)
        add(stateIndex, ...totals);
}

// Returns the totals of each state that occurs in `view`.
function sumStates(view) {
  const totals = trace.states.map((state) => ({ state, count: 0, total: 0, longest: -1 }));
  visitCalls(view, (stateIndex, count, total, longest, longestStart, longestRow) => {
    const sum = totals[stateIndex];
    sum.count += count;
    sum.total += total;
    if (longest > sum.longest) Object.assign(sum, { longest, longestStart, longestRow });
  });
  return totals.filter(({ count }) => count);
}

// Returns the row that contains a thread, or -1. A rank filter renumbers the processes, so then
// only the label identifies the thread.
function findRow(rank, thread) {
  if (trace.hasRankFilter)
    return rows.findIndex(({ label }) =>
      [`thread ${thread} of rank ${rank}`, `rank ${rank}`].includes(label),
    );
  return findLastIndex(
    rows.length,
    (i) => (rows[i].process - rank || rows[i].thread - thread) <= 0,
  );
}

const criticalPath = (trace.criticalPath ?? []).map(({ start_s, end_s, rank, thread }) => ({
  start: convertTimeToOffset(start_s * 1e12),
  end: convertTimeToOffset(end_s * 1e12),
  row: findRow(rank, thread),
}));

function formatQuantity(value, base, unitNames) {
  const exponent =
    value < base
      ? 0
      : Math.min(Math.floor(Math.log(value) / Math.log(base) + 1e-9), unitNames.length - 1);
  return `${Number((value / base ** exponent).toPrecision(3))} ${unitNames[exponent]}`;
}

const TIME_UNITS = ["ps", "ns", "us", "ms", "s"];
const formatDuration = (time) => formatQuantity(time, 1000, TIME_UNITS);
const formatBytes = (bytes) => formatQuantity(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

// Formats `time` with enough digits to distinguish times that are `resolution` apart.
function formatTime(time, resolution) {
  const exponent = Math.min(Math.floor(Math.log10(Math.max(time, resolution, 1)) / 3), 4);
  const digitCount = Math.max(0, 3 * exponent - Math.floor(Math.log10(Math.max(resolution, 1))));
  return `${(time / 1000 ** exponent).toFixed(digitCount)} ${TIME_UNITS[exponent]}`;
}
