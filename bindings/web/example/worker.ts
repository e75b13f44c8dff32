// Holds the session and the open document, so that no work blocks the page.

import { expose } from "comlink";
import { zipSync } from "fflate";
import { type Document, type Edit, type Options, Session, type Value } from "texgraph";
import { type GraphFile, type Scene, type Shape, sceneOf } from "./scene";

const SIDES = {
  draft: { thumbnail: 160, map: 160, lit: 200 },
  fine: { thumbnail: 320, map: 768, lit: 540 },
};

export type Quality = keyof typeof SIDES;

const starting = Session.create();
let session: Session;
let document: Document | undefined;
let options: Options = {};
let docs = new Map<string, string>();
let lastGesture: string | undefined;

function opened(): { document: number } {
  if (!document) throw new Error("no graph is open");
  return { document: document.document };
}

function show(changed = document!): Scene {
  document = changed;
  const compiled = session.call("compile", { graph: opened(), options });
  return sceneOf(document, compiled, docs, options.seed ?? document.graph.seed ?? 0);
}

/** The images that can be made of some targets, by name. */
function pixels(size: number, targets?: { node: string[] }[]): Record<string, ImageData> {
  const request = {
    graph: opened(),
    options: { ...options, size },
    targets,
    encoding: "rgba8",
    partial: true,
  } as const;
  const { images, buffers } = session.call("render", request);
  const made = images.filter((image) => image.buffer !== null);
  return Object.fromEntries(
    made.map(({ name, size, buffer }) => [
      name,
      new ImageData(new Uint8ClampedArray(buffers[buffer!]!.buffer), ...size),
    ]),
  );
}

const studio = {
  async open({ name, bytes }: GraphFile): Promise<Scene> {
    session = await starting;
    session.writeFile(name, bytes);
    const next = session.call("open", { graph: { file: name } });
    if (document) session.call("close", opened());
    const { nodes } = session.call("node_types", { graph: { document: next.document } });
    docs = new Map(nodes.map((node) => [node.type, node.doc]));
    options = {};
    lastGesture = undefined;
    return show(next);
  },

  edit(edits: Edit[], gesture?: string): Scene {
    const amend = gesture !== undefined && gesture === lastGesture;
    const changed = session.call("edit", { ...opened(), edits, amend });
    lastGesture = gesture;
    return show(changed);
  },

  undo(): Scene {
    lastGesture = undefined;
    return show(session.call("undo", opened()));
  },

  redo(): Scene {
    lastGesture = undefined;
    return show(session.call("redo", opened()));
  },

  setInput(name: string, value: Value): Scene {
    options.inputs = { ...options.inputs, [name]: value };
    return show();
  },

  setSeed(seed: number): Scene {
    options.seed = seed;
    return show();
  },

  thumbnails(quality: Quality) {
    const nodes = Object.keys(document?.graph.nodes ?? {}).map((id) => ({ node: [id] }));
    return { thumbnails: pixels(SIDES[quality].thumbnail, nodes), maps: pixels(SIDES[quality].thumbnail) };
  },

  /** The material lit, with some of its outputs. */
  async preview(quality: Quality, shape: Shape, outputs: string[]): Promise<ImageBitmap | undefined> {
    if (outputs.length === 0) return undefined;
    const { map: size, lit: side } = SIDES[quality];
    const request = { graph: opened(), options: { ...options, size, outputs }, shape, side };
    return createImageBitmap(new Blob(session.call("preview", request).buffers, { type: "image/png" }));
  },

  /** The baked files, zipped. */
  bake(size: number, preset?: string): Uint8Array<ArrayBuffer> {
    const { files } = session.bake(opened(), { options: { ...options, size }, preset });
    return zipSync(files, { level: 0 });
  },

  text(): string {
    return document?.text ?? "";
  },
};

export type Studio = typeof studio;

expose(studio);
