// Runs a plan on a WebGPU device. It needs no WebAssembly, so a page can ship a plan and this alone.

import type { Binding, Dispatch, ImageShape, Plan, Resource, Texels } from "./plan.js";

export type * from "./plan.js";

const PLAN_VERSION = 1;
const MOST_PIPELINES_KEPT = 256;
/** WebGPU copies a texture to a buffer in rows of a multiple of this many bytes. */
const ROW_ALIGNMENT = 256;

export interface RunOptions {
  /** Each of the plan's `pictures`, by its reference, with the values that its file holds. */
  pictures?: Record<string, Texels>;
  /** New values for those of the plan's `parameters` that have `uniforms`. Colours are four linear numbers. */
  inputs?: Record<string, number | readonly number[]>;
}

/** An image on the device. The texture is the caller's to destroy, and equal outputs share one. */
export interface Output {
  /** `r32float`, `rg32float`, or `rgba32float` for three or four channels. */
  texture: GPUTexture;
  channels: number;
}

/** Runs plans on one device, and keeps their pipelines, so that a slider builds none. */
export class Runner {
  readonly #device: GPUDevice;
  /** In the order of their last use. */
  readonly #pipelines = new Map<string, Promise<GPUComputePipeline>>();

  constructor(device: GPUDevice) {
    this.#device = device;
  }

  /** Submits a plan's work, and gives its outputs by name. It does not wait for the work to finish. */
  async run(plan: Plan, options: RunOptions = {}): Promise<Record<string, Output>> {
    checkRunnable(plan);
    const dispatches = dispatchesWith(plan, options.inputs ?? {});
    const pipelines = await Promise.all(dispatches.map((dispatch) => this.#pipeline(plan, dispatch)));

    const job = new Job(this.#device, plan, options.pictures ?? {});
    try {
      const outputs = await reportingErrors(this.#device, () => {
        dispatches.forEach((dispatch, position) => job.submit(dispatch, at(pipelines, position, "pipeline")));
        return Object.fromEntries(plan.outputs.map(({ name, resource }) => [name, job.output(resource)]));
      });
      job.destroyAllBut(plan.outputs.map((output) => output.resource));
      return outputs;
    } catch (error) {
      job.destroyAllBut([]);
      throw error;
    }
  }

  /** Waits for an output, and copies it from the device. */
  async read({ texture, channels }: Output): Promise<Texels> {
    const { width, height } = texture;
    const stored = storedChannels(channels);
    const bytesPerRow = Math.ceil((width * stored * 4) / ROW_ALIGNMENT) * ROW_ALIGNMENT;
    const usage = GPUBufferUsage.COPY_DST | GPUBufferUsage.MAP_READ;
    const buffer = await reportingErrors(this.#device, () => {
      const buffer = this.#device.createBuffer({ size: bytesPerRow * height, usage });
      const encoder = this.#device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow }, [width, height]);
      this.#device.queue.submit([encoder.finish()]);
      return buffer;
    });
    try {
      await buffer.mapAsync(GPUMapMode.READ);
      const padded = new Float32Array(buffer.getMappedRange());
      return withChannels({ width, height, channels: stored, data: padded }, channels, bytesPerRow / 4);
    } finally {
      buffer.destroy();
    }
  }

  #pipeline(plan: Plan, dispatch: Dispatch): Promise<GPUComputePipeline> {
    const code = at(plan.shaders, dispatch.shader, "shader");
    // An automatic layout would ask for filtering, which `f32` textures lack, and omit unused bindings.
    const types = [{ buffer: {} }, ...dispatch.bindings.map((binding) => bindingType(plan, binding))];
    const key = JSON.stringify(types) + code;
    const pipeline = this.#pipelines.get(key) ?? buildPipeline(this.#device, code, types);

    this.#pipelines.delete(key);
    this.#pipelines.set(key, pipeline);
    for (const oldest of this.#pipelines.keys()) {
      if (this.#pipelines.size <= MOST_PIPELINES_KEPT) break;
      this.#pipelines.delete(oldest);
    }
    return pipeline;
  }
}

/** One run of a plan. Each resource is allocated when it is first bound. */
class Job {
  readonly #allocations = new Map<number, GPUTexture | GPUBuffer>();

  constructor(
    private readonly device: GPUDevice,
    private readonly plan: Plan,
    private readonly pictures: Record<string, Texels>,
  ) {}

  /** Each dispatch is a submission of its own, since a driver resets a GPU that spends seconds on one. */
  submit(dispatch: Dispatch, pipeline: GPUComputePipeline): void {
    const words = new Uint32Array(dispatch.uniforms.flat());
    const usage = GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST;
    const uniforms = this.device.createBuffer({ size: Math.max(words.byteLength, 16), usage });
    this.device.queue.writeBuffer(uniforms, 0, words);

    const resources = [{ buffer: uniforms }, ...dispatch.bindings.map((binding) => this.#bind(binding))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    const group = this.device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries });

    const encoder = this.device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, group);
    pass.dispatchWorkgroups(...dispatch.workgroups);
    pass.end();
    this.device.queue.submit([encoder.finish()]);
    uniforms.destroy();
  }

  output(resource: number): Output {
    return { texture: this.#texture(resource), channels: imageShape(this.plan, resource).channels };
  }

  destroyAllBut(kept: number[]): void {
    for (const [resource, allocation] of this.#allocations) {
      if (!kept.includes(resource)) allocation.destroy();
    }
  }

  #bind(binding: Binding): GPUBindingResource {
    if ("Buffer" in binding) return { buffer: this.#allocation(binding.Buffer) as GPUBuffer };
    if ("Read" in binding) return this.#texture(binding.Read).createView();
    const [resource, baseMipLevel] = "Write" in binding ? binding.Write : binding.ReadLevel;
    return this.#texture(resource).createView({ baseMipLevel, mipLevelCount: 1 });
  }

  #texture(resource: number): GPUTexture {
    imageShape(this.plan, resource);
    return this.#allocation(resource) as GPUTexture;
  }

  #allocation(resource: number): GPUTexture | GPUBuffer {
    const allocation = this.#allocations.get(resource) ?? this.#allocate(at(this.plan.resources, resource, "resource"));
    this.#allocations.set(resource, allocation);
    return allocation;
  }

  #allocate({ shape, contents }: Resource): GPUTexture | GPUBuffer {
    if ("Buffer" in shape) {
      return this.device.createBuffer({ size: shape.Buffer.words * 4, usage: GPUBufferUsage.STORAGE });
    }
    const { size, channels, levels } = shape.Image;
    const texels = contents === "Computed" ? undefined : this.#supplied(contents, shape.Image);
    const { COPY_DST, COPY_SRC, STORAGE_BINDING, TEXTURE_BINDING } = GPUTextureUsage;
    const usage = COPY_DST | COPY_SRC | STORAGE_BINDING | TEXTURE_BINDING;
    const texture = this.device.createTexture({ size, mipLevelCount: levels, format: formatFor(channels), usage });
    if (texels) {
      const stored = withChannels(texels, storedChannels(channels));
      const bytesPerRow = stored.width * stored.channels * 4;
      this.device.queue.writeTexture({ texture }, stored.data, { bytesPerRow }, size);
    }
    return texture;
  }

  /** The texels of an image that no step computes. */
  #supplied(contents: Exclude<Resource["contents"], "Computed">, shape: ImageShape): Texels {
    if ("Constant" in contents) {
      return { width: 1, height: 1, channels: 4, data: new Float32Array(contents.Constant) };
    }
    if ("Stored" in contents) throw new Error("the plan counts on an image in a session's cache");

    const { reference } = at(this.plan.pictures, contents.Picture, "picture");
    const picture = Object.hasOwn(this.pictures, reference) ? this.pictures[reference] : undefined;
    if (!picture) throw new Error(`the plan needs the picture \`${reference}\``);
    const [width, height] = shape.size;
    const fits = picture.width === width && picture.height === height && picture.channels === shape.channels;
    if (!fits || picture.data.length !== width * height * shape.channels) {
      throw new Error(`the picture \`${reference}\` must be ${width}x${height}, with ${shape.channels} channels`);
    }
    return picture;
  }
}

function checkRunnable(plan: Plan): void {
  if (plan.version !== PLAN_VERSION) {
    throw new Error(`this runner reads plans of version ${PLAN_VERSION}, not ${plan.version}`);
  }
  const native = plan.steps.find((step) => step.dispatches.length === 0);
  if (native) throw new Error(`the step ${JSON.stringify(native.algorithm)} has no WGSL, so only the CPU can run it`);
}

/** A copy of the plan's dispatches, in order, with some inputs written into their uniforms. */
function dispatchesWith(plan: Plan, inputs: NonNullable<RunOptions["inputs"]>): Dispatch[] {
  const steps = plan.steps.map((step) => structuredClone(step.dispatches));
  for (const [name, value] of Object.entries(inputs)) {
    const parameter = plan.parameters.find((parameter) => parameter.name === name);
    if (!parameter) throw new Error(`the plan has no parameter \`${name}\``);
    if (!parameter.uniforms) throw new Error(`another value of \`${name}\` needs another plan`);

    for (const { step, dispatch, row, lane, channel, integer } of parameter.uniforms) {
      const number = [value].flat()[channel];
      if (number === undefined || !(integer ? Number.isInteger(number) : Number.isFinite(number))) {
        throw new Error(`\`${name}\` needs a ${integer ? "whole" : "finite"} number in channel ${channel}`);
      }
      const { uniforms } = at(at(steps, step, "step"), dispatch, "dispatch");
      const word = integer ? Int32Array.of(number) : Float32Array.of(number);
      at(uniforms, row, "row of uniforms")[lane] = new DataView(word.buffer).getUint32(0, true);
    }
  }
  return steps.flat();
}

type BindingType = Omit<GPUBindGroupLayoutEntry, "binding" | "visibility">;

function bindingType(plan: Plan, binding: Binding): BindingType {
  if ("Buffer" in binding) return { buffer: { type: "storage" } };
  if ("Write" in binding) return { storageTexture: { format: formatFor(imageShape(plan, binding.Write[0]).channels) } };
  return { texture: { sampleType: "unfilterable-float" } };
}

async function buildPipeline(device: GPUDevice, code: string, types: BindingType[]): Promise<GPUComputePipeline> {
  const entries = types.map((type, binding) => ({ binding, visibility: GPUShaderStage.COMPUTE, ...type }));
  const descriptor = await reportingErrors(device, () => ({
    layout: device.createPipelineLayout({ bindGroupLayouts: [device.createBindGroupLayout({ entries })] }),
    compute: { module: device.createShaderModule({ code }), entryPoint: "main" },
  }));
  return device.createComputePipelineAsync(descriptor);
}

/** Throws the device's errors, which it would otherwise only log. `work` cannot wait, so none is another's. */
async function reportingErrors<T>(device: GPUDevice, work: () => T): Promise<T> {
  device.pushErrorScope("validation");
  device.pushErrorScope("out-of-memory");
  // The executor runs at once, and turns an exception into a rejection.
  const done = new Promise<T>((resolve) => resolve(work()));
  const [result, ...errors] = await Promise.all([done, device.popErrorScope(), device.popErrorScope()]);
  const error = errors.find(Boolean);
  if (error) throw new Error(`the GPU refused the plan: ${error.message}`, { cause: error });
  return result;
}

/** A copy with channels dropped, or added as 1, from rows that start `stride` numbers apart. */
function withChannels(from: Texels, channels: number, stride = from.width * from.channels): Texels {
  const { width, height } = from;
  const data = new Float32Array(width * height * channels).fill(1);
  const common = Math.min(channels, from.channels);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const source = y * stride + x * from.channels;
      const target = (y * width + x) * channels;
      for (let channel = 0; channel < common; channel++) data[target + channel] = from.data[source + channel] ?? 0;
    }
  }
  return { width, height, channels, data };
}

function imageShape(plan: Plan, resource: number): ImageShape {
  const { shape } = at(plan.resources, resource, "resource");
  if (!("Image" in shape)) throw new Error(`the plan's resource ${resource} is not an image`);
  return shape.Image;
}

/** No texture format has three channels. */
function storedChannels(channels: number): number {
  return channels === 3 ? 4 : channels;
}

function formatFor(channels: number): GPUTextureFormat {
  if (channels === 1) return "r32float";
  return channels === 2 ? "rg32float" : "rgba32float";
}

function at<T>(list: readonly T[], position: number, what: string): T {
  const item = list[position];
  if (item === undefined) throw new Error(`the plan has no ${what} ${position}`);
  return item;
}
