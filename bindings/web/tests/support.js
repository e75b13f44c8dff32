import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { chromium } from "playwright-core";
import { preview } from "vite";

export const PACKAGE = resolve(import.meta.dirname, "..");
export const repository = (path) => resolve(PACKAGE, "../..", path);
// The package's module is built without the feature that draws these two nodes.
const isDrawn = (name) => /"source\/(text|svg)"/.test(readFileSync(repository(`examples/${name}`), "utf8"));
export const EXAMPLES = readdirSync(repository("examples")).filter((name) => name.endsWith(".ron") && !isDrawn(name));

const temporary = mkdtempSync(join(tmpdir(), "texgraph-web-"));
process.on("exit", () => rmSync(temporary, { recursive: true }));

/** A folder outside the checkout, which is removed at the end. */
export function scratch() {
  return mkdtempSync(join(temporary, "scratch-"));
}

export function readFolder(folder) {
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
}

/** The files that a command of the native program writes, by name. */
export function commandLine(...args) {
  const program = process.env.TEXGRAPH ?? repository("target/debug/texgraph-under-test");
  const folder = scratch();
  const env = { ...process.env, TEXGRAPH_BACKEND: "cpu", TEXGRAPH_CACHE_DIR: scratch() };
  execFileSync(program, [...args, "-o", folder], { env, stdio: "pipe" });
  return readFolder(folder);
}

/** The names of the files that are not the same in both. */
export function differing(a, b) {
  const names = new Set([...Object.keys(a), ...Object.keys(b)]);
  return [...names].filter((name) => !a[name] || !b[name] || Buffer.compare(a[name], b[name]) !== 0);
}

/** Serves a folder on this machine, and opens a tab in Chromium. */
export async function browse(folder) {
  const onPath = process.env.PATH.split(delimiter).map((entry) => join(entry, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  const browser = await chromium.launch({ executablePath, args: ["--enable-unsafe-webgpu", "--disable-quic"] });
  const server = await preview({
    configFile: false,
    build: { outDir: folder },
    preview: { host: "127.0.0.1", port: 0 },
  });
  const page = await browser.newPage({ viewport: { width: 1600, height: 960 } });
  page.setDefaultTimeout(120_000);

  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => ["error", "assert"].includes(message.type()) && errors.push(message.text()));
  const close = () => Promise.all([browser.close(), server.close()]);
  return { page, url: server.resolvedUrls.local[0], errors, close };
}
