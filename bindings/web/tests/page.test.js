// Drives the example page as a user would. The tests go on from one another.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { unzipSync } from "fflate";
import { EXAMPLES, PACKAGE, browse, commandLine, differing, repository, scratch } from "./support.js";

const { page, url, errors, close } = await browse(join(PACKAGE, "example/dist"));
after(close);
afterEach(() => assert.deepEqual(errors, []));
await page.goto(url);

const settled = () => page.locator('.app[aria-busy="false"]').waitFor();
const button = (name) => page.getByRole("button", { name, exact: true });
const card = (id) => page.locator(`.react-flow__node[data-id="${id}"]`);
const dot = (id, side, port) => card(id).locator(`.${side} > li > [data-handleid="${port}"]`);

async function pixels(name) {
  await settled();
  return page.getByRole("img", { name, exact: true }).evaluate((canvas) => canvas.toDataURL());
}

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
  return readFileSync(await file.path());
}

async function downloadMaps() {
  await page.getByLabel("Size", { exact: true }).selectOption("256");
  return unzipSync(await download("Download maps"));
}

test("every example opens, with a thumbnail on each node", async () => {
  // The lit picture is missing until the first graph has been drawn.
  await settled();
  // The tests that follow work on the last.
  for (const name of [...EXAMPLES, "brick_wall.ron"]) {
    await page.getByLabel("Example").selectOption(name);
    await page.locator(`select:has(option[value="${name}"]:checked)`).waitFor();
    await page.locator(".card canvas").first().waitFor();
    assert.equal(await page.locator(".missing, .badge, .refusal").count(), 0, name);
  }
  assert.equal(page.workers().length, 1);
});

test("a slider changes the pictures, and the maps are the command line's", async () => {
  const before = await pixels("The material, lit");
  await page.getByRole("slider", { name: "Wear" }).fill("0.9");
  assert.notEqual(await pixels("The material, lit"), before);

  const native = commandLine("bake", repository("examples/brick_wall.ron"), "--size", "256", "--set", "Wear=0.9");
  assert.deepEqual(differing(await downloadMaps(), native), []);
});

test("a wire changes what follows it, and is saved", async () => {
  const before = await pixels("Node normal");
  await dot("wall", "source", "grain").dragTo(dot("normal", "target", "in"));
  assert.notEqual(await pixels("Node normal"), before);

  const saved = join(scratch(), "brick_wall.ron");
  writeFileSync(saved, await download("Save"));
  assert.match(readFileSync(saved, "utf8"), /"surface\/normal", wires: \{"in": "wall.grain"\}/);
  assert.deepEqual(
    differing(await downloadMaps(), commandLine("bake", saved, "--size", "256", "--set", "Wear=0.9")),
    [],
  );

  await button("Undo").click();
  assert.equal(await pixels("Node normal"), before);
});

test("an error badges its node, and spares the other maps", async () => {
  const height = await pixels("Map height");
  await card("roughness").locator(".name").click();
  await page.getByRole("textbox", { name: "code" }).fill("grain *");
  await page.keyboard.press("Enter");
  await card("roughness").locator(".badge.error").waitFor();
  assert.equal(await pixels("Map height"), height);
  assert.equal(await page.locator(".card .badge.error").count(), 1);

  await button("Download maps").click();
  await page.getByRole("alert").waitFor();
  await button("Undo").click();
  await settled();
  assert.equal(await page.locator(".badge").count(), 0);
});

test("a node can be added, tuned and deleted", async () => {
  await page.getByLabel("Add a node").selectOption("noise/perlin");
  const before = await pixels("Node perlin");
  await card("perlin").locator(".name").click();
  await page.getByRole("slider", { name: "octaves" }).fill("3");
  assert.notEqual(await pixels("Node perlin"), before);

  await card("perlin").locator(".name").click();
  await page.keyboard.press("Delete");
  await card("perlin").waitFor({ state: "detached" });
});

test("a file that is no graph is refused, and the open one stays", async () => {
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "notes.ron", mimeType: "text/plain", buffer: Buffer.from("[") });
  assert.match(await page.getByRole("alert").innerText(), /notes\.ron/);
  assert.ok(await card("wall").isVisible());
});
