// The runner, on Chromium's WebGPU.

import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Session } from "texgraph";
import { EXAMPLES, PACKAGE, browse, commandLine, repository, scratch } from "./support.js";

const site = scratch();
cpSync(join(PACKAGE, "dist"), site, { recursive: true });
const imports = { texgraph: "./index.js", "texgraph/webgpu": "./webgpu.js" };
const head = `<link rel="icon" href="data:,"><script type="importmap">${JSON.stringify({ imports })}</script>`;
writeFileSync(join(site, "index.html"), head);

const { page, url, errors, close } = await browse(site);
after(close);
await page.goto(url);
await page.evaluate(async () => {
  const { Runner } = await import("texgraph/webgpu");
  const adapter = await navigator.gpu.requestAdapter();
  window.runner = new Runner(await adapter.requestDevice());
});
const session = await Session.create();

function runOnGpu(plan, options) {
  const run = async ([json, options]) => {
    const outputs = await window.runner.run(JSON.parse(json), options);
    const images = {};
    for (const [name, output] of Object.entries(outputs)) images[name] = await window.runner.read(output);
    return images;
  };
  return page.evaluate(run, [JSON.stringify(plan), options]);
}

/**
 * The rule that the native back ends are held to. Rounding moves an edge by a hair, so a number may differ by over 1e-4
 * only where its neighbours jump by a hundred times that, by no more than they do, and in at most 1% of an image.
 */
function assertAgree(cpu, gpu) {
  assert.deepEqual(Object.keys(gpu), Object.keys(cpu));
  for (const [name, { width, height, channels, data }] of Object.entries(cpu)) {
    assert.equal(gpu[name].data.length, data.length);
    let onEdges = 0;
    data.forEach((here, position) => {
      const difference = Math.abs(here - gpu[name].data[position]);
      if (difference <= 1e-4) return;
      const texel = Math.floor(position / channels);
      const [x, y] = [texel % width, Math.floor(texel / width)];
      const at = (dx, dy) => (((y + dy + height) % height) * width + ((x + dx + width) % width)) * channels;
      const around = [-1, 0, 1].flatMap((dy) => [-1, 0, 1].map((dx) => data[at(dx, dy) + (position % channels)]));
      const jump = Math.max(...around.map((neighbour) => Math.abs(neighbour - here)));
      assert.ok(jump >= 1e-2 && difference <= jump + 1e-4, `${name} differs by ${difference} at ${x}, ${y}`);
      onEdges++;
    });
    assert.ok(onEdges <= data.length / 100, `${name} differs in ${onEdges} of ${data.length} numbers`);
  }
}

for (const name of EXAMPLES) {
  test(`the plan of ${name} agrees with the CPU`, async () => {
    const graph = { text: readFileSync(repository(`examples/${name}`), "utf8") };
    const options = { size: [200, 120] };
    assertAgree(session.render(graph, options), await runOnGpu(session.plan(graph, options).plan));
  });
}

test("the command line's plan runs, and takes new inputs in its uniforms", async () => {
  const path = repository("examples/brick_wall.ron");
  const plan = JSON.parse(commandLine("compile", path, "--size", "200x120")["brick_wall.plan.json"]);
  const mortar = [0.1, 0.3, 0.6, 1];
  const inputs = { Mortar: { $color: mortar } };
  const cpu = session.render({ text: readFileSync(path, "utf8") }, { size: [200, 120], inputs });
  assertAgree(cpu, await runOnGpu(plan, { inputs: { Mortar: mortar } }));
  await assert.rejects(runOnGpu(plan, { inputs: { Courses: 8 } }), /`Courses` needs another plan/);
  await assert.rejects(runOnGpu(plan, { inputs: { Mortar: [1] } }), /finite number in channel 1/);
});

test("pictures, mip levels and constants reach the shaders", async () => {
  const source = { text: readFileSync(repository("examples/brick_wall.ron"), "utf8"), path: "wall.ron" };
  const { files } = session.bake(source, { options: { size: [90, 70], outputs: ["base_color"] } });
  session.writeFile("wall.png", files["wall_base_color.png"]);
  const nodes = {
    picture: { type: "source/bitmap", values: { file: "wall.png" } },
    tiled: { type: "space/tile", wires: { in: "picture" } },
    flat: { type: "filter/warp", values: { in: 0.25 } },
  };
  const graph = { json: { size: [33, 20], nodes, outputs: { picture: "picture", tiled: "tiled", flat: "flat" } } };
  const { plan, pictures } = session.plan(graph);
  assert.ok(plan.steps.some((step) => step.algorithm === "Pyramid"));
  assert.ok(plan.resources.some((resource) => resource.contents.Constant));
  assertAgree(session.render(graph), await runOnGpu(plan, { pictures }));
  await assert.rejects(runOnGpu(plan), /needs the picture `wall.png`/);
});

test("a plan that cannot run is refused with the reason", async () => {
  const { plan } = session.plan({ text: 'Graph(size: 4, inputs: {"k": Float}, outputs: {"out": "$k"})' });
  await assert.rejects(runOnGpu({ ...plan, version: 2 }), /version 1, not 2/);
  await assert.rejects(runOnGpu({ ...plan, resources: [] }), /no resource 0/);
  await assert.rejects(runOnGpu({ ...plan, shaders: ["fn"] }), /the GPU refused the plan/);
  const huge = { contents: "Computed", shape: { Image: { size: [1e5, 1], channels: 1, levels: 1 } } };
  await assert.rejects(runOnGpu({ ...plan, resources: [huge] }), /the GPU refused the plan/);
});

test("the manual's examples run", async () => {
  const manual = readFileSync(repository("docs/web.md"), "utf8");
  const blocks = [...manual.matchAll(/```js\n(.*?)```/gs)].map((match) => match[1]);
  assert.ok(blocks.length > 0);
  writeFileSync(join(site, "manual.js"), blocks.join("\n"));
  await page.evaluate(() => import("./manual.js").then(() => {}));
  assert.deepEqual(errors, []);
});
