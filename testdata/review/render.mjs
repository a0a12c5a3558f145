// Renders Markdown from standard input much as a pull-request comment looks, and saves a picture.
// Usage: node render.mjs MODULES_DIR OUT.png [open]
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [modules, out, unfold] = process.argv.slice(2);
const require = createRequire(join(modules, "/"));
const { marked } = await import(join(modules, "marked/lib/marked.esm.js"));
const { chromium } = require("playwright-core");

const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 860, height: 200 }, deviceScaleFactor: 1.5 });
await page.setContent(`<article class="markdown-body">${marked.parse(readFileSync(0, "utf8"))}</article>`);
await page.addStyleTag({ path: join(modules, "github-markdown-css/github-markdown-light.css") });
await page.addStyleTag({ content: "article { padding: 16px; font-size: 14px !important; border: 1px solid #d1d9e0; border-radius: 6px }" });
await page.addScriptTag({ path: join(modules, "mermaid/dist/mermaid.min.js") });
await page.evaluate(async (unfold) => {
  for (const [i, code] of document.querySelectorAll("code.language-mermaid").entries()) {
    code.parentElement.outerHTML = `<p>${(await mermaid.render(`graph${i}`, code.textContent)).svg}</p>`;
  }
  for (const details of document.querySelectorAll("details")) details.open = Boolean(unfold);
}, unfold);
await page.screenshot({ path: out, fullPage: true });
await browser.close();
