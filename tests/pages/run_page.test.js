// The page of `epsim run --report`. The Paje trace of the same run gives the expected values.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  describeInBrowsers,
  getTableRows,
  getTexts,
  readOutput,
  runCommand,
  waitForFrame,
} from "./harness.js";

const MARKUP = "</title></script><script>alert(1)</script>&amp;é";
runCommand(`epsim-cc -O1 -fopenmp -I "$ROOT/tests/programs" "$ROOT/tests/programs/traces/exchange.c" -o exchange
  run="epsim run -q --compute none"
  $run -N 2 --ppn 1 -t 4 --report small.html --trace small.paje --json small.json ./exchange 20 normally '${MARKUP}'
  $run -N 2 --ppn 4 -t 14 --report medium.html ./exchange 5
  $run -N 200 --ppn 5 -t 10 --report large.html ./exchange 3
  $run -N 2 --ppn 2 -t 4 --report long.html ./exchange 30000
  $run -N 300 --ppn 4 -t 14 --report merged.html ./exchange 1
  $run -N 2 --trace-from 100s --report empty.html ./exchange 1
  epsim-cc -O1 -fopenmp "$ROOT/tests/programs/profile/dependences.c" -o dependences
  run="$run --profile -N 1 --set mpi/init-time=0s"
  $run --ppn 2 -t 1 --report path.html ./dependences probe
  $run --ppn 2 -t 1 --trace-ranks 1 --report filtered-path.html ./dependences probe
  $run --ppn 1 -t 2 --report thread-path.html ./dependences thread`);

const states = runCommand("pj_dump --float-precision=12 small.paje")
  .split("\n")
  .map((line) => line.split(", "))
  .filter(([kind, container]) => kind === "State" && container.startsWith("thread"))
  .map(([, thread, , start, end, , , name]) => ({
    thread,
    name,
    start: Number(start),
    end: Number(end),
  }));

const SECONDS_PER_UNIT = { ps: 1e-12, ns: 1e-9, us: 1e-6, ms: 1e-3, s: 1 };
const parseTime = (text) => parseFloat(text) * SECONDS_PER_UNIT[text.split(" ")[1]];
const getLabels = (page) => getTexts(page, "#row-labels div");
const getTicks = async (page) => (await getTexts(page, "#controls .ticks span")).map(parseTime);
const getCallRow = async (page, name) =>
  (await getTableRows(page, "#calls")).find(([state]) => state === name);

function assertClose(actual, expected, tolerance) {
  assert.ok(
    Math.abs(actual - expected) <= tolerance,
    `${actual} is not within ${tolerance} of ${expected}`,
  );
}

// `x` and `y` are fractions of the timeline's size.
async function movePointer(page, x, y) {
  await page.$eval("#timeline", (canvas) => canvas.scrollIntoView({ block: "nearest" }));
  const box = await (await page.$("#timeline")).boundingBox();
  await page.mouse.move(Math.round(box.x + x * box.width), Math.round(box.y + y * box.height));
}

async function dragPointer(page, start, end) {
  await movePointer(page, ...start);
  await page.mouse.down();
  await movePointer(page, ...end);
  await page.mouse.up();
  await waitForFrame(page);
}

// Returns the number of the timeline's pixels whose colour is that of the legend entry `name`.
const countPixels = (page, name) =>
  page.evaluate((name) => {
    const entry = [...document.querySelectorAll(".legend-entry")].find(
      (e) => e.textContent === name,
    );
    const colour = getComputedStyle(entry, "::before").backgroundColor.match(/\d+/g).map(Number);
    const canvas = document.getElementById("timeline");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4)
      count += colour.every((value, j) => data[i + j] === value);
    return count;
  }, name);

// Returns the rows, of `rowCount`, in which the column at the fraction `x` has the path's black line.
const findPathRows = (page, x, rowCount) =>
  page.$eval(
    "#timeline",
    (canvas, x, rowCount) => {
      const { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(Math.round(x * width), 0, 1, height);
      const rows = new Set();
      for (let y = 0; y < height; y++)
        if (data.slice(4 * y, 4 * y + 4).join() === "0,0,0,255")
          rows.add(Math.floor((y * rowCount) / height));
      return [...rows];
    },
    x,
    rowCount,
  );

describeInBrowsers((withPage, browserName) => {
  test(
    "metrics and provenance match the result",
    withPage("small.html", async (page) => {
      const result = JSON.parse(readOutput("small.json"));
      assert.ok((await getTexts(page, "h1"))[0].endsWith(MARKUP));
      assert.deepEqual(await getTexts(page, "#messages"), ["161"]);
      const cells = await page.$$eval(".cell", (cells) => cells.map((cell) => cell.ariaLabel));
      assert.equal(
        cells.reduce((sum, text) => sum + Number(text.match(/(\d+) messages/)[1]), 0),
        161,
      );
      assert.equal(await page.evaluate("peakBytes"), result.memory.node_peak_bytes);
      const [version, platform] = await getTexts(page, "ul.notes li");
      assert.match(version, /^epsim \d.*SimGrid \d/);
      assert.equal(platform, `Platform: ${result.config.platform}`);
      runCommand((await getTexts(page, "#command"))[0]);
      assert.ok(readOutput("run.html") === readOutput("small.html"));
    }),
  );

  test(
    "the longest call has a location and a tooltip",
    withPage("small.html", async (page) => {
      const calls = states.filter(({ name }) => name === "MPI_Sendrecv");
      const longest = Math.max(...calls.map(({ start, end }) => end - start));
      const [, count, , , duration, location] = await getCallRow(page, "MPI_Sendrecv");
      assert.equal(count, "160");
      assertClose(parseTime(duration), longest, longest / 100);
      const [thread, startText] = location.split(" at ");
      const call = calls.find(
        (call) => call.thread === thread && call.end - call.start > 0.999 * longest,
      );
      assertClose(parseTime(startText), call.start, longest / 10);

      await clickButton(page, location, "#calls button");
      const labels = await getLabels(page);
      await movePointer(page, 0.5, (labels.indexOf(thread) + 0.5) / labels.length);
      const [tooltip] = await getTexts(page, "#tooltip");
      assert.equal(tooltip.split("\n")[0], thread);
      const [, start, shownDuration] = tooltip.match(/MPI_Sendrecv: start (.*), duration (.*)/);
      assertClose(parseTime(start), call.start, longest / 10);
      assert.equal(shownDuration, duration);
    }),
  );

  test(
    "a drag zooms both axes and the tables",
    withPage("small.html", async (page) => {
      const [allLabels, allTicks] = [await getLabels(page), await getTicks(page)];
      assert.deepEqual(
        allLabels,
        Array.from({ length: 8 }, (_, i) => `thread ${i % 4} of rank ${i >> 2}`),
      );
      await dragPointer(page, [0.5, 2.5 / 8], [0.75, 4.5 / 8]);
      const [labels, ticks] = [await getLabels(page), await getTicks(page)];
      assert.deepEqual(labels, allLabels.slice(2, 5));
      const tolerance = (allTicks[3] - allTicks[2]) / 8;
      assertClose(ticks[0], allTicks[2], tolerance);
      assertClose(ticks[4], allTicks[3], tolerance);

      const overlaps = states
        .filter(({ thread, name }) => name === "MPI_Sendrecv" && labels.includes(thread))
        .map(({ start, end }) => Math.min(end, ticks[4]) - Math.max(start, ticks[0]))
        .filter((overlap) => overlap > 0);
      const [, count, total] = await getCallRow(page, "MPI_Sendrecv");
      assertClose(Number(count), overlaps.length, 2);
      assertClose(
        parseTime(total),
        overlaps.reduce((a, b) => a + b),
        parseTime(total) / 20,
      );
      assert.deepEqual(
        (await getTableRows(page, "#threads")).map(([thread]) => thread).sort(),
        labels.toSorted(),
      );

      await clickButton(page, "Show all");
      assert.deepEqual([await getLabels(page), await getTicks(page)], [allLabels, allTicks]);
    }),
  );

  test(
    "buttons and the wheel zoom and pan",
    withPage("small.html", async (page) => {
      const [allLabels, allTicks] = [await getLabels(page), await getTicks(page)];
      for (const button of ["Threads +", "Down", "Time +", "Later"])
        await clickButton(page, button);
      assert.deepEqual(await getLabels(page), allLabels.slice(4));
      assertClose((await getTicks(page))[0], allTicks[2], (allTicks[3] - allTicks[2]) / 8);
      await movePointer(page, 0.5, 0.01);
      await page.keyboard.down("Shift");
      await page.mouse.wheel({ deltaY: -100 });
      await page.keyboard.up("Shift");
      await page.waitForFunction(() => document.querySelectorAll("#row-labels div").length === 3);
      assert.deepEqual(await getLabels(page), allLabels.slice(4, 7));
    }),
  );

  test(
    "the legend hides a category",
    withPage("small.html", async (page) => {
      const pixelCount = await countPixels(page, "send and receive");
      assert.ok(pixelCount > 1000);
      await clickButton(page, "send and receive");
      assert.equal(await countPixels(page, "send and receive"), 0);
      await clickButton(page, "send and receive");
      assert.equal(await countPixels(page, "send and receive"), pixelCount);
    }),
  );

  test(
    "tables sort by value",
    withPage("small.html", async (page) => {
      const getColumn = async (index) =>
        (await getTableRows(page, "#calls")).map((row) => parseTime(row[index]));
      const totals = await getColumn(2);
      assert.deepEqual(
        totals,
        totals.toSorted((a, b) => b - a),
      );
      await clickButton(page, "Mean");
      const means = await getColumn(3);
      assert.deepEqual(
        means,
        means.toSorted((a, b) => a - b),
      );
      await clickButton(page, "Mean");
      assert.deepEqual(await getColumn(3), means.toReversed());
    }),
  );

  test(
    "each of 112 threads has a whole label",
    withPage("medium.html", async (page) => {
      assert.equal(new Set(await getLabels(page)).size, 112);
      assert.ok(
        await page.$$eval("#row-labels div", (labels) =>
          labels.every((label) => label.scrollWidth <= label.clientWidth),
        ),
      );
      const getHeight = (selector) => page.$eval(selector, (element) => element.clientHeight);
      assert.equal(await getHeight("#row-labels"), await getHeight("#timeline"));
    }),
  );

  test(
    "10,000 threads zoom to single calls",
    withPage("large.html", async (page) => {
      assert.equal((await getCallRow(page, "MPI_Sendrecv"))[1], "30,000");
      const labels = await getLabels(page);
      assert.match(`${labels[0]}, ${labels.at(-1)}`, /^rank 0 – rank \d+, rank \d+ – rank 999$/);
      assert.ok((await page.$$eval("*", (elements) => elements.length)) < 1000);
      const [[thread]] = await getTableRows(page, "#threads");
      await clickButton(page, thread, "#threads button");
      const zoomedLabels = await getLabels(page);
      assert.equal((await getCallRow(page, "MPI_Sendrecv"))[1], String(3 * zoomedLabels.length));
      await movePointer(page, 0.5, (zoomedLabels.indexOf(thread) + 0.5) / zoomedLabels.length);
      assert.match(
        (await getTexts(page, "#tooltip"))[0],
        new RegExp(`^${thread}\n.*start.*duration`),
      );
    }),
  );

  test(
    "a long run shows time steps",
    withPage("long.html", async (page) => {
      const [, count, , , , location] = await getCallRow(page, "MPI_Sendrecv");
      assert.equal(count, "480,000");
      assert.match(location, /^thread \d of rank \d at /);
      assert.ok(readOutput("long.html").length < 1 << 20);
      await movePointer(page, 0.5, 0.1);
      const percents = (await getTexts(page, "#tooltip"))[0].match(/\d+(?=%)/g).map(Number);
      assertClose(
        percents.reduce((a, b) => a + b),
        100,
        2,
      );
      await dragPointer(page, [0.25, 0.5], [0.5, 0.5]);
      assertClose(
        Number((await getCallRow(page, "MPI_Sendrecv"))[1].replace(",", "")),
        120_000,
        12_000,
      );
    }),
  );

  test(
    "threads beyond the row limit share rows",
    withPage("merged.html", async (page) => {
      assert.equal((await getCallRow(page, "MPI_Sendrecv"))[1], "16,800");
      await clickButton(page, (await getTableRows(page, "#threads"))[0][0], "#threads button");
      for (const label of await getLabels(page))
        assert.match(label, /^thread \d+ of (rank \d+) – thread \d+ of \1$/);
    }),
  );

  // The first row sleeps for a third of the run while the second waits, and then the second sleeps.
  for (const name of ["path", "thread-path"])
    test(
      `the critical path changes rows in ${name}`,
      withPage(`${name}.html`, async (page) => {
        assert.deepEqual(await findPathRows(page, 0.3, 2), [0]);
        assert.deepEqual(await findPathRows(page, 0.4, 2), [1]);
        for (const [y, isOnPath] of [
          [0.25, false],
          [0.75, true],
        ]) {
          await movePointer(page, 0.7, y);
          const [tooltip] = await getTexts(page, "#tooltip");
          assert.equal(tooltip.includes("on the critical path"), isOnPath);
        }
        await dragPointer(page, [0.1, 0.5], [0.4, 0.5]);
        assert.deepEqual(await findPathRows(page, 0.7, 2), [0]);
        await clickButton(page, "critical path (line)");
        assert.deepEqual(await findPathRows(page, 0.7, 2), []);
        await clickButton(page, "critical path (line)");
      }),
    );

  test(
    "the critical path omits filtered ranks",
    withPage("filtered-path.html", async (page) => {
      assert.deepEqual(await findPathRows(page, 0.3, 1), []);
      assert.deepEqual(await findPathRows(page, 0.4, 1), [0]);
    }),
  );

  test(
    "the profile's tables name causes and sort",
    withPage("path.html", async (page) => {
      assert.equal((await getTexts(page, "#efficiency dd"))[0], "50%");
      const waits = await getTableRows(page, "table.profile:nth-of-type(3)");
      assert.match(waits.find(([, call]) => call === "MPI_Probe").at(-1), /^delay_thread at /);
      await clickButton(page, "Time", "table.profile button");
      const path = await getTableRows(page, "table.profile:nth-of-type(2)");
      assert.deepEqual(
        path.slice(-2).map(([name]) => name),
        ["delay_thread", "finish_work"],
      );
    }),
  );

  test(
    "an empty trace has no rows",
    withPage("empty.html", async (page) => {
      await dragPointer(page, [0.2, 0.5], [0.6, 0.5]);
      assert.deepEqual(await getLabels(page), []);
    }),
  );

  // Puppeteer cannot emulate media features in Firefox.
  if (browserName === "chromium")
    test(
      "dark mode is dark",
      withPage("medium.html", async (page) => {
        const getBackground = () =>
          page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
        assert.equal(await getBackground(), "rgb(255, 255, 255)");
        await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
        assert.equal(await getBackground(), "rgb(21, 26, 33)");
      }),
    );
});
