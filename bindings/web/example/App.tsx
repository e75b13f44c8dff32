import { ReactFlowProvider } from "@xyflow/react";
import { useState } from "react";
import { Canvas } from "./Canvas";
import { Sidebar } from "./Sidebar";
import { addNode } from "./edits";
import { examples, stem, title } from "./examples";
import type { Scene } from "./scene";
import { downloadGraph, downloadMaps, edit, open, redo, undo, useStore } from "./store";

const SIZES = [256, 512, 1024, 2048, 4096];
const PRESETS = { "": "Plain maps", gltf: "glTF", godot: "Godot", unreal: "Unreal" };

export function App() {
  const { scene, opened, isBusy, refusal } = useStore();
  return (
    <div className="app" aria-busy={isBusy}>
      <header>
        <h1>
          tex<b>graph</b>
        </h1>
        {scene && <Toolbar scene={scene} />}
      </header>
      <main>
        <ReactFlowProvider key={opened}>
          {scene ? <Canvas scene={scene} /> : <p className="loading">Loading the compiler…</p>}
        </ReactFlowProvider>
        {scene && <Problems scene={scene} />}
        {refusal && (
          <button className="refusal" role="alert" onClick={() => useStore.setState({ refusal: undefined })}>
            {refusal}
          </button>
        )}
      </main>
      <aside>{scene && <Sidebar key={opened} scene={scene} />}</aside>
    </div>
  );
}

function Toolbar({ scene }: { scene: Scene }) {
  const [size, setSize] = useState(1024);
  const [preset, setPreset] = useState("");
  const names = new Set([...examples.map((example) => example.name), scene.file]);
  const categories = new Set(scene.types.map(categoryOf));

  async function openFile(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (file) open({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    input.value = "";
  }

  return (
    <>
      <select aria-label="Example" value={scene.file} onChange={(event) => open(examples[event.target.selectedIndex]!)}>
        {[...names].map((name) => (
          <option key={name} value={name}>
            {title(stem(name))}
          </option>
        ))}
      </select>
      <label className="button">
        Open…
        <input type="file" accept=".ron,.mtlx" onChange={(event) => void openFile(event.target)} />
      </label>
      <button onClick={downloadGraph}>Save</button>
      <hr />
      <select
        aria-label="Add a node"
        className="add"
        value=""
        onChange={(event) => edit([addNode(event.target.value)])}
      >
        <option value="">Add a node</option>
        {[...categories].sort().map((category) => (
          <optgroup key={category} label={category}>
            {scene.types.map((type) => categoryOf(type) === category && <option key={type}>{type}</option>)}
          </optgroup>
        ))}
      </select>
      <button disabled={!scene.canUndo} onClick={undo}>
        Undo
      </button>
      <button disabled={!scene.canRedo} onClick={redo}>
        Redo
      </button>
      <span className="spacer" />
      <select aria-label="Preset" value={preset} onChange={(event) => setPreset(event.target.value)}>
        {Object.entries(PRESETS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <select aria-label="Size" value={size} onChange={(event) => setSize(Number(event.target.value))}>
        {SIZES.map((side) => (
          <option key={side} value={side}>
            {side} px
          </option>
        ))}
      </select>
      <button className="primary" onClick={() => downloadMaps(size, preset || undefined)}>
        Download maps
      </button>
    </>
  );
}

function categoryOf(type: string): string {
  return type.includes("/") ? type.slice(0, type.indexOf("/")) : "basic";
}

function Problems({ scene }: { scene: Scene }) {
  if (scene.problems.length === 0) {
    return (
      <p className="hint">Drag from a dot to wire it. Select a node to tune it. Delete removes a node or a wire.</p>
    );
  }
  return (
    <ul className="problems" aria-label="Problems">
      {scene.problems.map(({ severity, node, message }, position) => (
        <li key={position} className={severity} onClick={() => useStore.setState({ selected: node })}>
          <span className={`badge ${severity}`}>!</span>
          {node && <b>{node}</b>}
          {message}
        </li>
      ))}
    </ul>
  );
}
