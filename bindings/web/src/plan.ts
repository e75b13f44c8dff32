// The JSON of a plan. The manual's page on plans says what each field means.

/** Steps to run in order, the resources they use, and tables that tie both back to the graph. */
export interface Plan {
  version: number;
  size: [width: number, height: number];
  resources: Resource[];
  shaders: string[];
  steps: Step[];
  outputs: PlanOutput[];
  pictures: { reference: string; flat_node: FlatNode }[];
  parameters: Parameter[];
  /** The ids that lead to each flat node. */
  origins: Record<number, string[]>;
}

/** A key of {@link Plan.origins}, or `null` for no node. */
export type FlatNode = number | null;

/** An image or a buffer. */
export interface Resource {
  shape: { Image: ImageShape } | { Buffer: { words: number } };
  contents: "Computed" | { Picture: number } | { Constant: number[] } | { Stored: string };
}

export interface ImageShape {
  size: [width: number, height: number];
  channels: number;
  levels: number;
}

/** A fused pass or a whole-image algorithm. */
export interface Step {
  algorithm: string | Record<string, unknown> | null;
  reads: number[];
  gathers: number[];
  writes: { resource: number; key: string; flat_node: FlatNode; port: number }[];
  dispatches: Dispatch[];
  releases: number[];
  nodes: { flat_node: FlatNode; function: { start: number; end: number }; call: number }[];
}

/** One run of a shader. */
export interface Dispatch {
  shader: number;
  uniforms: [number, number, number, number][];
  bindings: Binding[];
  workgroups: [number, number, number];
}

/** How a dispatch sees a resource. */
export type Binding =
  | { Read: number }
  | { ReadLevel: [resource: number, level: number] }
  | { Write: [resource: number, level: number] }
  | { Buffer: number };

/** An image that was asked for. */
export interface PlanOutput {
  name: string;
  resource: number;
  key: string;
  kind: "Float" | "Vec2" | "Vec3" | "Vec4" | "Color";
}

/** An input of the graph. */
export interface Parameter {
  name: string;
  value: string | null;
  /** The words to overwrite to give it another value, or `null` if that needs another plan. */
  uniforms: Uniform[] | null;
}

/** A word of a dispatch's uniforms that holds one number of a parameter. */
export interface Uniform {
  step: number;
  dispatch: number;
  row: number;
  lane: number;
  channel: number;
  integer: boolean;
}

/** Texels in rows from the top, with the channels of each together. */
export interface Texels {
  width: number;
  height: number;
  channels: number;
  data: Float32Array<ArrayBuffer>;
}
