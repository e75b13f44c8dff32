// The package as a user gets it: packed, and installed outside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { EXAMPLES, PACKAGE, commandLine, differing, repository, scratch } from "./support.js";

const project = scratch();
const run = (program, ...args) => execFileSync(program, args, { cwd: project, encoding: "utf8" }).trim();
writeFileSync(join(project, "package.json"), '{"type": "module"}');
run("npm", "install", "--offline", "--no-audit", `./${run("npm", "pack", "--silent", PACKAGE)}`);
writeFileSync(join(project, "main.js"), 'export * from "texgraph";');
const { Session, TexgraphError } = await import(pathToFileURL(join(project, "main.js")));

const session = await Session.create();
for (const name of EXAMPLES) session.writeFile(name, readFileSync(repository(`examples/${name}`)));

const expression = (values) => ({ json: { nodes: { n: { type: "expr", values } }, outputs: { out: "n" } } });

test("the brick wall bakes to the command line's bytes", () => {
  const { files } = session.bake({ file: "brick_wall.ron" });
  assert.equal(Object.keys(files).length, 5);
  assert.deepEqual(differing(files, commandLine("bake", repository("examples/brick_wall.ron"))), []);
});

test("every example has the command line's floats", () => {
  for (const file of EXAMPLES) {
    const { files } = session.bake({ file }, { options: { size: [200, 120], seed: 7 }, format: "exr" });
    const flags = "--size 200x120 --seed 7 --format exr".split(" ");
    assert.deepEqual(differing(files, commandLine("bake", repository(`examples/${file}`), ...flags)), []);
  }
});

test("presets and compressed formats have the command line's bytes", () => {
  for (const [flag, value] of [
    ["preset", "gltf"],
    ["preset", "godot"],
    ["format", "ktx2"],
    ["format", "png16"],
  ]) {
    const { files } = session.bake({ file: "brick_wall.ron" }, { options: { size: 64 }, [flag]: value });
    const native = commandLine("bake", repository("examples/brick_wall.ron"), "--size", "64", `--${flag}`, value);
    assert.deepEqual(differing(files, native), []);
  }
});

test("a render has rows of texels, and reads pictures from buffers", () => {
  const { out } = session.render(expression({ code: "uv" }), { size: [2, 1] });
  assert.deepEqual(out, { width: 2, height: 1, channels: 2, data: Float32Array.of(0.25, 0.5, 0.75, 0.5) });

  const graph = { text: 'Graph(inputs: {"Mask": Float}, outputs: {"out": "$Mask"})' };
  const pictures = { Mask: { texels: { buffer: 0, size: [2, 1], channels: 1, type: "f32" } } };
  const mask = Float32Array.of(9, 0.125, 0.5).subarray(1);
  assert.deepEqual(session.render(graph, { size: [2, 1], pictures }, [mask]).out.data, mask);
});

test("bad input throws its cause, and the session goes on", () => {
  const failsWith = (code) => (error) => error instanceof TexgraphError && error.diagnostics[0].code === code;
  assert.throws(() => session.render({ file: "missing.ron" }), failsWith("io"));
  assert.throws(() => session.call("paint", {}), failsWith("bad-request"));
  assert.throws(() => session.render(expression({ code: "1" }), { size: 1e6 }), failsWith("limit"));
  assert.throws(() => session.render(expression({ code: "1" }), { seed: NaN }), /`seed` is NaN/);
  assert.throws(() => session.render(expression({ code: "(".repeat(100_000) })), TexgraphError);
  assert.throws(
    () => session.render(expression({ code: "1 +" })),
    (error) => error.diagnostics[0].node === "n",
  );
  assert.deepEqual([...session.render(expression({ code: "1" }), { size: 1 }).out.data], [1]);
});

test("images that do not fit in memory are an error, and the session goes on", async () => {
  const own = await Session.create();
  const graph = expression({ code: "vec4(uv, uv)" });
  // The first cannot be computed, and the second cannot be copied out.
  for (const size of [16384, 12000]) {
    assert.throws(() => own.render(graph, { size }), { name: "TexgraphError", message: /memory.*\[limit\]/ });
  }
  assert.equal(own.render(graph, { size: 4 }).out.width, 4);
});

test("a deeply nested kernel needs no thread", () => {
  const body = `${"if uv.x > 0.0 { ".repeat(40)} out = ${"abs(".repeat(40)}uv.x${")".repeat(40)}; ${"}".repeat(40)}`;
  const kernels = { k: { outputs: [{ name: "out", kind: "Float" }], body } };
  const json = { kernels, nodes: { n: { type: "k" } }, outputs: { out: "n" } };
  assert.deepEqual([...session.render({ json }, { size: 1 }).out.data], [0.5]);
});

test("a resolver answers, and its exceptions are diagnostics", async () => {
  const resolvers = [
    { prefix: "cm:", resolve: (claim) => ({ value: claim.value / 200 }) },
    { prefix: "again:", resolve: () => own.render(expression({ code: "1" })) },
  ];
  const own = await Session.create({ resolvers });
  assert.throws(() => own.render(expression({ code: "k", "again:k": 1 })), /cannot call the session/);
  assert.deepEqual([...own.render(expression({ code: "k", "cm:k": 50 }), { size: 1 }).out.data], [0.25]);
});

test("a plan says no node with null", () => {
  const { plan } = session.plan({ text: 'Graph(inputs: {"Tint": Color}, outputs: {"flat": "$Tint"})' });
  assert.equal(plan.steps[0].writes[0].flat_node, null);
  assert.equal(plan.outputs[0].kind, "Color");
});

test("the types accept a right program and refuse a wrong one", () => {
  const program = `
    import { Session, type Texels } from "texgraph";
    const session = await Session.create();
    export const maps: Record<string, Texels> = session.render({ file: "a.ron" }, { size: 4 });
    export const line: number | null = session.call("compile", { graph: { text: "" } }).diagnostics[0].line;
    // @ts-expect-error An edit needs its node.
    session.call("edit", { document: 1, edits: [{ op: "remove_node" }] });
    import { Runner } from "texgraph/webgpu";
    export const run = (device: GPUDevice) => new Runner(device).run(session.plan({ file: "a.ron" }).plan);`;
  writeFileSync(join(project, "typed.ts"), program);
  const gpuTypes = join(PACKAGE, "node_modules/@webgpu/types/dist/index.d.ts");
  const flags = "--noEmit --strict --skipDefaultLibCheck --target es2022 --module nodenext".split(" ");
  run(join(PACKAGE, "node_modules/.bin/tsc"), ...flags, "typed.ts", gpuTypes);
});
