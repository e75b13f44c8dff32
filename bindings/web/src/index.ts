// The compiler and the CPU back end. Each method is one call of texgraph's JSON form.

import { type Bytes, Instance, shippedModule, toBytes, toText } from "./instance.js";
import type { Plan, Texels } from "./plan.js";
import type { Resolver as Description } from "./schema.js";
import type { Answer, Calls, Claim, Diagnostic, Failure, Options, Settings, Source } from "./schema.js";

export type * from "./plan.js";
export type * from "./schema.js";

/** Gives a meaning to the keys that are its prefix and a port's name, such as `cm:radius`. */
export interface Resolver extends Description {
  /** An exception becomes a diagnostic on the key. */
  resolve(claim: Claim): Answer | undefined;
}

export interface SessionSettings extends Pick<Settings, "libraries" | "search_paths" | "tokens" | "memory_cache"> {
  resolvers?: Resolver[];
  /** The compiled `texgraph/texgraph.wasm`, if it does not lie beside this script. */
  module?: WebAssembly.Module;
}

/** Why a call failed. */
export class TexgraphError extends Error {
  override readonly name = "TexgraphError";
  /** At least one error, and any warnings that came with it. */
  readonly diagnostics: Diagnostic[];

  constructor({ message, diagnostics }: Failure) {
    super(message);
    this.diagnostics = diagnostics;
  }
}

/**
 * Files, open documents, and everything that is worth keeping between bakes.
 *
 * Its methods block until they are done, so a page should keep it in a worker. Each session has a memory of its own,
 * which is freed with it. A `buffer` in any method's arguments is a position in its `buffers`.
 */
export class Session {
  private constructor(private readonly instance: Instance) {}

  static async create({ resolvers = [], module, ...settings }: SessionSettings = {}): Promise<Session> {
    const instance = await Instance.create(module ?? (await shippedModule()), (position, claim) => {
      const answer = resolvers[position]?.resolve(JSON.parse(claim) as Claim);
      if (answer instanceof Promise) throw new TypeError("a resolver must answer at once, and not with a promise");
      return toJson(answer ?? null);
    });
    const descriptions = resolvers.map(({ prefix, names, reads_inputs }) => toJson({ prefix, names, reads_inputs }));
    check(instance.run("start", [toJson({ ...settings, memory_files: true }), ...descriptions]));
    return new Session(instance);
  }

  /** Makes any call. A `buffer` in the reply is a position in the reply's `buffers`. */
  call<Name extends keyof Calls>(
    name: Name,
    args: Calls[Name]["arguments"],
    buffers: ArrayBufferView[] = [],
  ): Calls[Name]["reply"] & { buffers: Bytes[] } {
    const [json, ...replied] = check(this.instance.run("call", [name, toJson(args), ...buffers]));
    return { ...(JSON.parse(toText(json)) as Calls[Name]["reply"]), buffers: replied };
  }

  /** Adds a graph, a picture or a library's node to the session's files, which are all in memory. */
  writeFile(path: string, contents: string | ArrayBufferView): void {
    this.call("write_file", { path, buffer: 0 }, [toBytes(contents)]);
  }

  /** The graph's outputs by name: linear, unclamped, and with as many channels as their kinds. */
  render(graph: Source, options?: Options, buffers?: ArrayBufferView[]): Record<string, Texels> {
    const reply = this.call("render", { graph, options }, buffers);
    return Object.fromEntries(reply.images.map((image) => [image.name, texels(image, reply.buffers)]));
  }

  /** The files that the command line would write, by name. */
  bake(graph: Source, how: BakeSettings = {}, buffers?: ArrayBufferView[]): Baked {
    const reply = this.call("bake", { ...how, graph }, buffers);
    const files = Object.fromEntries(reply.files.map((file) => [file.path, reply.buffers[file.buffer!]!]));
    return { files, diagnostics: reply.diagnostics, notes: reply.notes };
  }

  /** What a `Runner` needs. Outputs that an error spoils are left out, and `diagnostics` says why. */
  plan(graph: Source, options?: Options, buffers?: ArrayBufferView[]): Planned {
    const reply = this.call("plan", { graph, options }, buffers);
    const pictures = Object.entries(reply.pictures).map(
      ([name, image]) => [name, texels(image, reply.buffers)] as const,
    );
    return {
      plan: reply.plan as unknown as Plan,
      pictures: Object.fromEntries(pictures),
      diagnostics: reply.diagnostics,
    };
  }
}

export type BakeSettings = Omit<Calls["bake"]["arguments"], "graph" | "folder">;

export interface Baked {
  files: Record<string, Bytes>;
  diagnostics: Diagnostic[];
  /** What an engine must be told, such as the scale of a height map. */
  notes: string[];
}

export interface Planned {
  plan: Plan;
  pictures: Record<string, Texels>;
  diagnostics: Diagnostic[];
}

function check({ succeeded, parts }: ReturnType<Instance["run"]>): Bytes[] {
  if (!succeeded) throw new TexgraphError(JSON.parse(toText(parts.at(-1))) as Failure);
  return parts;
}

/** JSON would turn NaN into `null`, which means "the default". */
function toJson(value: unknown): string {
  return JSON.stringify(value, (key, item: unknown) => {
    if (typeof item === "number" && !Number.isFinite(item)) throw new RangeError(`\`${key}\` is ${item}`);
    return item;
  });
}

type ImageReply = Pick<Calls["render"]["reply"]["images"][number], "size" | "channels" | "buffer">;

function texels({ size: [width, height], channels, buffer }: ImageReply, buffers: Bytes[]): Texels {
  return { width, height, channels: channels!, data: new Float32Array(buffers[buffer!]!.buffer) };
}
