// Builds the WebAssembly module, and writes the types of the JSON form from its schema.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const TARGET = "wasm32-unknown-unknown";

function buildModule() {
  const cargo = (command, options) => execFileSync("cargo", command.split(" "), options);
  const env = { ...process.env, CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: "-C target-feature=+simd128" };
  cargo(`build --locked -p texgraph-web --profile web --target ${TARGET}`, { env, stdio: "inherit" });
  const { target_directory: folder } = JSON.parse(cargo("metadata --no-deps --format-version 1"));
  copyFileSync(`${folder}/${TARGET}/web/texgraph_web.wasm`, "dist/texgraph.wasm");
}

/** Each definition becomes a type, and `Calls` maps each call's name to its arguments and its reply. */
async function writeTypes() {
  const { $defs } = JSON.parse(readFileSync("../../texgraph/src/json/schema.json", "utf8"));
  const record = (properties) => ({ properties, required: Object.keys(properties), additionalProperties: false });
  const calls = {};
  for (const [name, part] of Object.keys($defs).map((key) => key.split("."))) {
    const reference = (part) => ({ $ref: `#/$defs/${name}.${part}` });
    if (part === "arguments") calls[name] = record({ arguments: reference("arguments"), reply: reference("reply") });
  }
  const options = { unreachableDefinitions: true, bannerComment: "// Written by build.js." };
  writeFileSync("src/schema.ts", await compile({ type: "object", ...record(calls), $defs }, "Calls", options));
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${licence}`, `dist/${licence}`);
await writeTypes();
buildModule();
