// The pages of `epsim sweep --report` and `epsim memory --report`.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  clickButton,
  describeInBrowsers,
  findByText,
  getTableRows,
  getTexts,
  readOutput,
  runCommand,
} from "./harness.js";

runCommand(`epsim-cc -O1 -fopenmp "$ROOT/examples/stencil.c" -o stencil
  epsim sweep -q -N 2,4 --split 16x1,4x4x1/4,2x8x1/8,1x16x1/8 --compute none --json nodes.json --report nodes.html ./stencil {endpoints}
  epsim sweep -q -N 8 --split 56x1,14x4x1/4,4x14x1/14,1x56x1/8 --compute none --report cluster.html ./stencil {endpoints}
  epsim memory -q -N 16-65536:x4 --split 56x1,1x56x1/8/56 --process-bytes 2GiB --wiring full --json sizes.json --report sizes.html`);
const sweep = JSON.parse(readOutput("nodes.json"));

async function selectView(page, name) {
  await clickButton(page, name);
  await page.waitForFunction(
    (name) => document.querySelector("nav [aria-pressed=true]").textContent === name,
    {},
    name,
  );
}

// Returns the name and colour of each visible legend entry.
const getLegendColours = (page) =>
  page.$$eval(".view:not([hidden]) .legend-entry", (entries) =>
    entries.map((entry) => [
      entry.textContent,
      getComputedStyle(entry).getPropertyValue("--series"),
    ]),
  );

// Returns the text of each label of `figure` that overlaps a marker, a line or another label.
function findObstructedLabels(figure) {
  const labels = [...figure.querySelectorAll("text.label")];
  const boxes = [...figure.querySelectorAll(":scope > svg :is(.marker, text.label)")];
  const lines = [...figure.querySelectorAll(":scope > svg :is(.series-line, .leader, .error-bar)")];
  const points = lines.flatMap((line) =>
    Array.from({ length: 200 }, (_, i) => line.getPointAtLength((line.getTotalLength() * i) / 199)),
  );
  const overlaps = (a, b) =>
    a.x < b.x + (b.width ?? 0) &&
    b.x < a.x + a.width &&
    a.y + 1 < b.y + (b.height ?? 0) &&
    b.y < a.y + a.height - 1;
  return labels
    .filter((label) =>
      [...points, ...boxes.filter((box) => box !== label).map((box) => box.getBBox())].some(
        (other) => overlaps(label.getBBox(), other),
      ),
    )
    .map((label) => label.textContent);
}

describeInBrowsers((withPage) => {
  test(
    "each node count has a view",
    withPage("nodes.html", async (page) => {
      assert.deepEqual(await getTexts(page, "nav button"), [
        "All node counts",
        "2 nodes",
        "4 nodes",
      ]);
      assert.equal((await getTableRows(page, "table")).length, sweep.points.length);
      for (const nodeCount of [2, 4]) {
        await selectView(page, `${nodeCount} nodes`);
        const points = sweep.points.filter(({ config }) => config.nodes === nodeCount);
        const getLabel = ({ label }) => label.replace(`N=${nodeCount} `, "");
        assert.deepEqual(
          (await getTableRows(page, "table")).map(([label]) => label),
          points.map(getLabel),
        );
        const [verdict] = await getTexts(page, ".verdict li");
        assert.ok(verdict.includes(getLabel(points.find(({ rank }) => rank.best))), verdict);
      }
      await page.reload();
      assert.deepEqual(await getTexts(page, "nav [aria-pressed=true]"), ["4 nodes"]);
    }),
  );

  test(
    "every marker can be hovered over",
    withPage("nodes.html", async (page) => {
      const names = [];
      for (const marker of await (await page.$("figure > svg")).$$(".marker")) {
        await marker.hover();
        names.push((await getTexts(page, "#tooltip"))[0].split("\n")[0]);
      }
      assert.deepEqual(names.sort(), sweep.points.map(({ label }) => label).sort());
    }),
  );

  test(
    "a legend entry highlights and hides its series",
    withPage("nodes.html", async (page) => {
      const getMarkerNames = () =>
        page.$eval("figure > svg", (svg) =>
          [...svg.querySelectorAll(".marker")]
            .filter(
              (marker) =>
                marker.checkVisibility({ visibilityProperty: true }) &&
                getComputedStyle(marker.parentNode).opacity === "1",
            )
            .map((marker) => marker.ariaLabel.split("\n")[0]),
        );
      const expected = ["N=2 4x4 e=4", "N=4 4x4 e=4"];
      const all = await getMarkerNames();
      await clickButton(page, "4x4 e=4");
      assert.deepEqual(
        await getMarkerNames(),
        all.filter((name) => !expected.includes(name)),
      );
      await clickButton(page, "4x4 e=4");
      await page.mouse.move(0, 0);
      assert.deepEqual(await getMarkerNames(), all);
      await (await findByText(page, ".legend-entry", "4x4 e=4")).hover();
      assert.deepEqual(await getMarkerNames(), expected);
    }),
  );

  test(
    "a colour has one meaning in a view",
    withPage("nodes.html", async (page) => {
      for (const view of ["All node counts", "2 nodes"]) {
        await selectView(page, view);
        const entries = await getLegendColours(page);
        const countDistinct = (getKey) => new Set(entries.map(getKey)).size;
        assert.ok(countDistinct(String) >= 7);
        assert.equal(
          countDistinct(([name]) => name),
          countDistinct(String),
        );
        assert.equal(
          countDistinct(([, colour]) => colour),
          countDistinct(String),
        );
      }
    }),
  );

  test(
    "Pareto labels are unobstructed",
    withPage("nodes.html", async (page) => {
      for (const view of ["2 nodes", "4 nodes"]) {
        await selectView(page, view);
        assert.equal((await getTexts(page, "text.label")).length, 7);
        assert.deepEqual(
          await page.$eval(".view:not([hidden]) figure:has(text.label)", findObstructedLabels),
          [],
        );
      }
    }),
  );

  test(
    "a Pareto label is far from the other points",
    withPage("cluster.html", async (page) => {
      const distances = await page.$eval("figure:has(text.label) > svg", (svg) =>
        [...svg.querySelectorAll("text.label")].flatMap((label) =>
          [...svg.querySelectorAll(".marker")]
            .filter((marker) => marker.ariaLabel.split("\n")[0] !== label.textContent)
            .map((marker) => {
              const [a, b] = [label, marker].map((shape) => shape.getBoundingClientRect());
              return Math.max(
                a.left - b.right,
                b.left - a.right,
                a.top - b.bottom,
                b.top - a.bottom,
              );
            }),
        ),
      );
      assert.equal(distances.length, 7 * 6);
      assert.ok(Math.min(...distances) > 10, `${Math.min(...distances)} px`);
    }),
  );

  test(
    "the table sorts by value",
    withPage("nodes.html", async (page) => {
      const getLabels = async () => (await getTableRows(page, "table")).map(([label]) => label);
      const sortLabels = (getKey) =>
        sweep.points.toSorted((a, b) => getKey(a) - getKey(b)).map(({ label }) => label);
      await clickButton(page, "memory/node");
      assert.deepEqual(
        await getLabels(),
        sortLabels(({ memory }) => memory.node_peak_bytes),
      );
      await clickButton(page, "memory/node");
      assert.deepEqual(
        await getLabels(),
        sortLabels(({ memory }) => -memory.node_peak_bytes),
      );
    }),
  );

  test(
    "the sweep's command reproduces the page",
    withPage("nodes.html", async (page) => {
      runCommand((await getTexts(page, "#command"))[0]);
      assert.ok(readOutput("sweep.html") === readOutput("nodes.html"));
    }),
  );

  test(
    "the memory page states its result",
    withPage("sizes.html", async (page) => {
      const largest = JSON.parse(readOutput("sizes.json")).points.filter(
        ({ config }) => config.nodes === 65536,
      );
      const fitting = largest.filter(({ memory }) => memory.fits);
      const [summary, ...sentences] = await getTexts(page, ".verdict li");
      assert.match(
        summary,
        new RegExp(`^On 65,536 nodes, ${fitting.length} of 4 configurations fit`),
      );
      for (const { label, memory } of largest) {
        const sentence = sentences.find((sentence) => sentence.startsWith(`${label} needs`));
        assert.match(
          sentence,
          memory.fits
            ? /full wiring, and fits in 192 GiB of RAM/
            : /full wiring, and does not fit in 192 GiB/,
        );
      }
      runCommand((await getTexts(page, "#command"))[0]);
      assert.ok(readOutput("memory.html") === readOutput("sizes.html"));
    }),
  );
});
