// Regenerates the manual's screenshots of pages, from the commands that the manual gives.
import path from "node:path";
import { launchBrowser, loadPage, ROOT, runCommand } from "./harness.js";

runCommand(`for name in stencil message_rate; do epsim-cc -O2 -fopenmp "$ROOT/examples/$name.c" -o $name; done
  epsim sweep -N 2 --split 1x16x2,2x8,16x1 --report stencil.html ./stencil {endpoints}
  epsim sweep -N 2 --split 1x16x1/2/4/16,2x8,16x1 --rank-by region --report sweep.html ./message_rate {endpoints}
  epsim run -N 2 --ppn 1 -t 4 --compute none --report run-page.html ./message_rate
  epsim memory -N 16-65536:x4 --split 56x1,1x56x1/8/56 --process-bytes 2GiB --wiring full --report memory.html`);

// Each picture extends from the top of the page to the bottom of this element.
const LAST_ELEMENTS = { stencil: "table", sweep: "table", "run-page": ".pair", memory: "figure" };

await using browser = await launchBrowser("chromium");
const page = await browser.newPage();
for (const [name, selector] of Object.entries(LAST_ELEMENTS)) {
  await loadPage(page, `${name}.html`, { width: 1240, height: 2000 });
  const { y, height } = await (await page.$(selector)).boundingBox();
  const clip = { x: 0, y: 0, width: 1240, height: y + height + 8 };
  await page.screenshot({ path: path.join(ROOT, "docs/pictures", `${name}.png`), clip });
}
