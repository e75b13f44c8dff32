import type { GraphFile } from "./scene";

const texts = import.meta.glob<string>("../../../examples/*.ron", { query: "?raw", import: "default", eager: true });

// The package's module is built without the feature that draws these two nodes.
const bakeable = Object.entries(texts).filter(([, text]) => !/"source\/(text|svg)"/.test(text));

/** The repository's example graphs. */
export const examples: GraphFile[] = bakeable.map(([path, text]) => ({
  name: path.slice(path.lastIndexOf("/") + 1),
  bytes: new TextEncoder().encode(text),
}));

export function stem(fileName: string): string {
  return fileName.replace(/\.[^.]*$/, "");
}

/** `brick_wall` as `Brick wall`. */
export function title(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
