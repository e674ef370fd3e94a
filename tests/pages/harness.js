// Generates pages with the real commands, and opens them in Chromium and Firefox.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, describe } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const ROOT = path.resolve(import.meta.dirname, "../..");
const BUILD = path.resolve(process.env.EPSIM_BUILD ?? path.join(ROOT, "build"));
export const TEMP_DIRECTORY = mkdtempSync(path.join(tmpdir(), "epsim-pages-"));
process.on("exit", () => rmSync(TEMP_DIRECTORY, { recursive: true, force: true }));

// Runs the shell `command` in TEMP_DIRECTORY, with epsim on the PATH. Returns its standard output.
export function runCommand(command) {
  const env = { ...process.env, ROOT, PATH: `${BUILD}/bin:${process.env.PATH}` };
  const options = { cwd: TEMP_DIRECTORY, env, encoding: "utf8", stdio: "pipe", timeout: 300_000 };
  return execFileSync("sh", ["-c", command], options).trim();
}

export const readOutput = (name) => readFileSync(path.join(TEMP_DIRECTORY, name), "utf8");

const LAUNCH_OPTIONS = {
  chromium: {
    browser: "chrome",
    args: [
      ...["--disable-gpu", "--disable-quic", "--disable-component-update"],
      ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    ],
  },
  "firefox-esr": { browser: "firefox" },
};

// `name` is a key of LAUNCH_OPTIONS, and a program on the PATH.
export function launchBrowser(name) {
  const executablePath = runCommand(`command -v ${name}`);
  const timeout = 120_000;
  return puppeteer.launch({ ...LAUNCH_OPTIONS[name], executablePath, timeout });
}

// Loads the file `name` into `page`.
export async function loadPage(page, name, viewport = { width: 1300, height: 900 }) {
  await page.setViewport(viewport);
  await page.goto("about:blank");
  await page.goto(pathToFileURL(path.join(TEMP_DIRECTORY, name)).href);
}

// Calls defineTests(withPage) in a suite for each browser of $EPSIM_BROWSERS, by default both.
// withPage(name, check) returns a test that loads the file `name` and calls check(page). The test
// also fails on a script error, a request or a horizontal overflow. If $EPSIM_SCREENSHOTS names a
// directory, the test saves a screenshot there.
export function describeInBrowsers(defineTests) {
  for (const browserName of process.env.EPSIM_BROWSERS?.split(",") ?? Object.keys(LAUNCH_OPTIONS))
    describe(browserName, () => {
      let browser, page;
      const errors = [];
      before(async () => {
        browser = await launchBrowser(browserName);
        page = await browser.newPage();
        page.on("pageerror", (error) => errors.push(error.message));
      });
      after(() => browser?.close());
      defineTests(
        (name, check) => async (context) => {
          errors.length = 0;
          await loadPage(page, name);
          try {
            await check(page);
          } finally {
            const fileName = `${browserName}-${context.name.replaceAll(/\W+/g, "-")}.png`;
            if (process.env.EPSIM_SCREENSHOTS)
              await page.screenshot({ path: path.join(process.env.EPSIM_SCREENSHOTS, fileName) });
            assert.deepEqual(errors, []);
          }
          assert.equal(
            await page.evaluate(() => performance.getEntriesByType("resource").length),
            0,
          );
          assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
        },
        browserName,
      );
    });
}

export const waitForFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));

// Returns the text of each visible element that matches `selector`.
export const getTexts = (page, selector) =>
  page.$$eval(selector, (elements) =>
    elements.filter((element) => element.checkVisibility()).map((element) => element.textContent),
  );

// Returns the visible element that matches `selector` and has the text `text`.
export async function findByText(page, selector, text) {
  const handle = await page.evaluateHandle(
    (selector, text) =>
      [...document.querySelectorAll(selector)].find(
        (element) => element.checkVisibility() && element.textContent === text,
      ),
    selector,
    text,
  );
  assert.ok(handle.asElement(), `no visible ${selector} has the text ${text}`);
  return handle;
}

export async function clickButton(page, text, selector = "button") {
  await (await findByText(page, selector, text)).click();
  await waitForFrame(page);
}

// Returns the cells' text for each visible body row of the tables that match `selector`.
export const getTableRows = (page, selector) =>
  page.$$eval(`${selector} tbody tr`, (rows) =>
    rows
      .filter((row) => row.checkVisibility())
      .map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
