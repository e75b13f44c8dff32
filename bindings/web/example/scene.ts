// What the page draws, made from a compiled graph. It is plain data, so that it can leave the worker.

import type { CompileReply, Diagnostic, Document, FedPort, Node, Value } from "texgraph";

export interface GraphFile {
  name: string;
  bytes: Uint8Array;
}

export type Shape = "sphere" | "plane";

export interface Scene {
  file: string;
  doc: string;
  cards: Card[];
  wires: Wire[];
  fields: Field[];
  seed: Field;
  outputs: string[];
  problems: Problem[];
  /** The types of node that can be added. */
  types: string[];
  canUndo: boolean;
  canRedo: boolean;
}

/** A node. The graph's inputs and its outputs are two more cards, which have no type. */
export interface Card {
  id: string;
  title: string;
  type?: string;
  doc?: string;
  at?: { x: number; y: number };
  inputs: Socket[];
  outputs: Socket[];
  fields: Field[];
  problems: Problem[];
}

export interface Socket {
  name: string;
  kind: string;
}

export interface Wire {
  source: string;
  sourceHandle: string;
  target: string;
  targetHandle: string;
  kind?: string;
}

export interface Problem {
  severity: Diagnostic["severity"];
  node?: string;
  message: string;
}

/** A control for the value under a key. */
export type Field = { key: string; name: string; doc: string; group: string; value: Value } & (
  | { control: "slider"; range: [number, number]; isWhole: boolean }
  | { control: "choice"; options: string[] }
  | { control: "colour" | "toggle" | "text" }
);

// No node's id has a dot.
export const INPUTS = ".inputs";
export const OUTPUTS = ".outputs";

/** `docs` has the doc of each type of node. */
export function sceneOf(document: Document, compiled: CompileReply, docs: Map<string, string>, seed: number): Scene {
  const problems = compiled.diagnostics.map(({ severity, node, message }) => ({
    severity,
    node: node ?? undefined,
    message,
  }));
  const nodes = Object.entries(compiled.graph.nodes ?? {});
  const cards = nodes.map(([id, node]) => {
    const card = nodeCard(id, node, compiled);
    return {
      ...card,
      doc: node.doc || docs.get(node.type),
      problems: problems.filter((problem) => problem.node === id),
    };
  });
  const border = { inputs: [], outputs: [], fields: [], problems: [] };
  const all: Card[] = [
    { ...border, id: INPUTS, title: "Inputs", outputs: compiled.inputs.map(socket) },
    ...cards,
    { ...border, id: OUTPUTS, title: "Outputs", inputs: compiled.outputs.map(socket) },
  ];
  const sources = Object.entries(compiled.graph.outputs ?? {});
  const wires = [
    ...nodes.flatMap(([id, node]) => Object.entries(wiresOf(id, node, compiled)).map((wire) => [id, ...wire] as const)),
    ...sources.map((wire) => [OUTPUTS, ...wire] as const),
  ];
  return {
    file: document.path,
    doc: compiled.graph.doc ?? "",
    cards: all,
    wires: wires.flatMap(([target, port, source]) => drawable(source, target, port, all) ?? []),
    fields: compiled.inputs.flatMap((port) => field(port) ?? []),
    seed: { key: "", name: "Seed", doc: "", group: "", value: seed, control: "slider", range: [0, 99], isWhole: true },
    outputs: compiled.outputs.map((output) => output.name),
    problems,
    types: [...docs.keys()],
    canUndo: document.can_undo,
    canRedo: document.can_redo,
  };
}

function nodeCard(id: string, node: Node, compiled: CompileReply): Omit<Card, "problems"> {
  const { inputs = [], outputs = [] } = compiled.nodes[id] ?? {};
  const wires = wiresOf(id, node, compiled);
  const sockets: Socket[] = [];
  const fields: Field[] = [];
  for (const port of inputs) {
    const formula = node.values?.[`=${port.name}`];
    const isWired = port.name in wires;
    if (isWired || (!port.constant && formula === undefined)) sockets.push(socket(port));
    if (isWired) continue;
    const control =
      formula === undefined
        ? field(port)
        : { ...label(port), key: `=${port.name}`, control: "text" as const, value: formula };
    if (control) fields.push(control);
  }
  // A broken node may have lost its ports, but its wires must stay within reach.
  for (const name of Object.keys(wires)) {
    if (!sockets.some((socket) => socket.name === name)) sockets.push({ name, kind: "Any" });
  }
  const code = node.values?.code;
  if (code !== undefined && !fields.some((field) => field.key === "code")) {
    fields.unshift({ key: "code", name: "code", doc: "", group: "", control: "text", value: code });
  }
  const at = node.at ? { x: node.at[0], y: node.at[1] } : undefined;
  return { id, title: id, type: node.type, at, inputs: sockets, outputs: outputs.map(socket), fields };
}

/** The source of each wired port, with wires such as `*` and `top_*` spelled out. */
function wiresOf(id: string, node: Node, compiled: CompileReply): Record<string, string> {
  const written = Object.entries(node.wires ?? {});
  const wires = Object.fromEntries(written.filter(([key]) => !key.endsWith("*")));
  const stars = written.filter(([key]) => key.endsWith("*"));
  // The longest prefix comes first.
  for (const [key, source] of stars.sort(([a], [b]) => b.length - a.length)) {
    const prefix = key.slice(0, -1);
    const from = source.replace(/\.\*$/, "");
    const offered = compiled.nodes[from]?.outputs.map((output) => prefix + output.name) ?? [];
    for (const { name } of compiled.nodes[id]?.inputs ?? []) {
      const hasValue = [name, `=${name}`].some((own) => own in (node.values ?? {}));
      if (offered.includes(name) && !hasValue) wires[name] ??= `${from}.${name.slice(prefix.length)}`;
    }
  }
  return wires;
}

/** A wire from `node`, `node.port` or `$input`, if that exists. */
function drawable(text: string, target: string, targetHandle: string, cards: Card[]): Wire | undefined {
  const [source = "", port] = text.startsWith("$") ? [INPUTS, text.slice(1)] : text.split(".");
  const outputs = cards.find((card) => card.id === source)?.outputs;
  const output = outputs?.find(({ name }) => port === undefined || name === port);
  return output && { source, sourceHandle: output.name, target, targetHandle, kind: output.kind };
}

function socket(port: { name: string; kind: string | null; value_kind?: string | null }): Socket {
  return { name: port.name, kind: (port.kind === "Any" ? port.value_kind : port.kind) ?? "Any" };
}

function label({ name, doc, group }: FedPort) {
  return { key: name, name, doc, group: group ?? "" };
}

/** The control for a constant. Images, gradients and curves have none. */
function field(port: FedPort): Field | undefined {
  const { value } = port;
  const numbers = (values: Value) => [values].flat().filter((number) => typeof number === "number");
  switch (port.value_kind) {
    case "Bool":
      return { ...label(port), value, control: "toggle" };
    case "Choice":
      return { ...label(port), value, control: "choice", options: port.options ?? [] };
    case "Text":
      return { ...label(port), value, control: "text" };
    case "Color":
      return value === null ? undefined : { ...label(port), value: toHex(numbers(value)), control: "colour" };
  }
  if (numbers(value).length === 0) return undefined;
  const usual = numbers(port.default);
  const min = port.slider?.[0] ?? numbers(port.min)[0] ?? Math.min(0, ...usual.map((number) => number * 2));
  const max = port.slider?.[1] ?? numbers(port.max)[0] ?? Math.max(1, ...usual.map((number) => number * 4));
  const range: [number, number] = [Math.min(min, ...numbers(value)), Math.max(max, ...numbers(value))];
  return { ...label(port), value, control: "slider", range, isWhole: port.kind === "Int" };
}

/** A linear colour as `#rrggbb`. */
function toHex(linear: number[]): string {
  const encode = (value: number) => (value <= 0.0031308 ? value * 12.92 : 1.055 * value ** (1 / 2.4) - 0.055);
  const bytes = Uint8ClampedArray.from(linear.slice(0, 3), (value) => encode(value) * 255);
  return `#${[...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}
