// The page's state, and its conversation with the worker.
//
// The worker does one thing at a time, so changes wait in a queue. A change replaces the waiting one before it if both
// come from the same control, so a slider never falls behind. Once the queue is empty a draft is drawn, and once the
// user pauses, a finer picture.

import { wrap } from "comlink";
import { create } from "zustand";
import type { Edit } from "texgraph";
import { stem } from "./examples";
import type { Field, GraphFile, Scene, Shape } from "./scene";
import type { Quality, Studio } from "./worker";

const PAUSE_MS = 350;

const studio = wrap<Studio>(new Worker(new URL("./worker.ts", import.meta.url), { type: "module" }));

interface State {
  scene?: Scene;
  /** Counts the graphs that have been opened, so that each gets a fresh canvas. */
  opened: number;
  selected?: string;
  shape: Shape;
  preview?: ImageBitmap;
  thumbnails: Record<string, ImageData>;
  maps: Record<string, ImageData>;
  isBusy: boolean;
  /** Why the last request failed. */
  refusal?: string;
}

export const useStore = create<State>(() => ({ opened: 0, shape: "sphere", thumbnails: {}, maps: {}, isBusy: true }));
const { getState, setState } = useStore;

const queue: { control?: string; run: () => Promise<void> }[] = [];
let isWorking = false;
let refinement: number | undefined;

function request(run: () => Promise<void>, control?: string): void {
  if (control !== undefined && queue.at(-1)?.control === control) queue.pop();
  queue.push({ control, run });
  setState({ isBusy: true, refusal: undefined });
  void work("draft");
}

async function work(quality: Quality): Promise<void> {
  if (isWorking) return;
  isWorking = true;
  clearTimeout(refinement);
  for (const { run } of queue.splice(0)) await run().catch(refuse);
  if (getState().scene) await draw(quality).catch(refuse);
  isWorking = false;

  if (queue.length > 0) return work("draft");
  if (quality === "draft") refinement = window.setTimeout(() => void work("fine"), PAUSE_MS);
  else setState({ isBusy: false });
}

async function draw(quality: Quality): Promise<void> {
  setState(await studio.thumbnails(quality));
  if (quality === "fine" && queue.length > 0) return;
  // The maps that could be made are the outputs that no error spoils.
  const { shape, maps } = getState();
  setState({ preview: await studio.preview(quality, shape, Object.keys(maps)) });
}

function refuse(error: unknown): void {
  setState({ refusal: error instanceof Error ? error.message : String(error) });
}

function change(make: () => Promise<Scene>, control?: string): void {
  request(async () => setState({ scene: await make() }), control);
}

export function open(file: GraphFile): void {
  request(async () => {
    const scene = await studio.open(file);
    setState({ scene, opened: getState().opened + 1, selected: undefined, thumbnails: {}, maps: {} });
  });
}

/** Edits that follow each other in one `gesture` are one step to undo. */
export function edit(edits: Edit[], gesture?: string): void {
  change(() => studio.edit(edits, gesture), gesture);
}

export function setInput(name: string, value: Field["value"]): void {
  change(() => studio.setInput(name, value), `input ${name}`);
}

export function setSeed(seed: number): void {
  change(() => studio.setSeed(seed), "seed");
}

export function undo(): void {
  change(() => studio.undo());
}

export function redo(): void {
  change(() => studio.redo());
}

export function setShape(shape: Shape): void {
  setState({ shape });
  request(() => Promise.resolve());
}

export function downloadMaps(size: number, preset: string | undefined): void {
  request(async () => save(`${stem(getState().scene!.file)}.zip`, await studio.bake(size, preset)));
}

export function downloadGraph(): void {
  request(async () => save(`${stem(getState().scene!.file)}.ron`, await studio.text()));
}

function save(name: string, contents: BlobPart): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([contents]));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
