// Carries bytes to and from one instance of the WebAssembly module, whose `lib.rs` states the protocol.

export type Bytes = Uint8Array<ArrayBuffer>;

interface Exports {
  memory: WebAssembly.Memory;
  start(): number;
  call(): number;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class Instance {
  #exports!: Exports;
  #queued: Uint8Array[] = [];
  #given: Bytes[] = [];
  #isRunning = false;
  /** After a trap the module's memory may be in any state, so it never runs again. */
  #crash: Error | undefined;
  #panic: string | undefined;

  /** `ask` gives the JSON of a resolver's answer to that of a claim. */
  static async create(module: WebAssembly.Module, ask: (resolver: number, claim: string) => string): Promise<Instance> {
    const self = new Instance();
    const host = {
      part_count: () => self.#queued.length,
      part_length: () => self.#queued[0]?.length ?? 0,
      take_part: (destination: number) => {
        const part = self.#queued.shift();
        if (part) self.#memory(destination, part.length).set(part);
      },
      give_part: (source: number, length: number) => self.#given.push(self.#memory(source, length).slice()),
      panicked: () => (self.#panic = toText(self.#given.pop())),
      resolve: (resolver: number) => {
        // An exception must not unwind through Rust.
        try {
          self.#queued = [toBytes(ask(resolver, toText(self.#given.pop())))];
          return true;
        } catch (error) {
          self.#queued = [toBytes(String(error))];
          return false;
        }
      },
    };
    const { exports } = await WebAssembly.instantiate(module, { host });
    self.#exports = exports as unknown as Exports;
    return self;
  }

  run(name: "start" | "call", parts: (string | ArrayBufferView)[]): { succeeded: boolean; parts: Bytes[] } {
    if (this.#crash) throw this.#crash;
    if (this.#isRunning) throw new Error("a resolver cannot call the session that is asking it");
    this.#queued = parts.map(toBytes);
    this.#isRunning = true;
    try {
      const succeeded = this.#exports[name]() !== 0;
      return { succeeded, parts: this.#given.splice(0) };
    } catch (cause) {
      const reason = this.#panic ?? `${String(cause)}, perhaps for lack of memory`;
      this.#crash = new Error(`the session has crashed, so start another: ${reason}`, { cause });
      throw this.#crash;
    } finally {
      this.#isRunning = false;
    }
  }

  /** Addresses arrive signed, and the buffer is replaced whenever the memory grows. */
  #memory(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#exports.memory.buffer, address >>> 0, length >>> 0);
  }
}

export function toText(bytes: Bytes | undefined): string {
  return decoder.decode(bytes);
}

export function toBytes(part: string | ArrayBufferView): Uint8Array {
  if (typeof part === "string") return encoder.encode(part);
  if (!ArrayBuffer.isView(part)) throw new TypeError("a buffer must be a typed array");
  return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
}

let shipped: Promise<WebAssembly.Module> | undefined;

/** The module that lies beside this file. It is compiled once. */
export function shippedModule(): Promise<WebAssembly.Module> {
  shipped ??= compile(new URL("./texgraph.wasm", import.meta.url)).catch((error: unknown) => {
    shipped = undefined;
    throw error;
  });
  return shipped;
}

async function compile(url: URL): Promise<WebAssembly.Module> {
  // Node cannot fetch a file. Asking for its module in this way hides it from bundlers.
  if (url.protocol === "file:") return WebAssembly.compile(process.getBuiltinModule("node:fs").readFileSync(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url.href}: ${response.status} ${response.statusText}`);
  return WebAssembly.compile(await response.arrayBuffer());
}
