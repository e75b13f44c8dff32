// What happens on the canvas, as edits of the document.

import type { Edit, Value } from "texgraph";
import { INPUTS, OUTPUTS, type Wire } from "./scene";

export function connect({ source: card, sourceHandle, target, targetHandle }: Wire): Edit {
  const source = card === INPUTS ? `$${sourceHandle}` : `${card}.${sourceHandle}`;
  if (target === OUTPUTS) return { op: "set_output", name: targetHandle, source };
  return { op: "connect", source, node: target, port: targetHandle };
}

export function disconnect({ target, targetHandle }: Wire): Edit {
  if (target === OUTPUTS) return { op: "remove_output", name: targetHandle };
  return { op: "disconnect", node: target, port: targetHandle };
}

export function addNode(type: string): Edit {
  return { op: "add_node", type };
}

export function removeNode(node: string): Edit {
  return { op: "remove_node", node };
}

export function moveNode(node: string, { x, y }: { x: number; y: number }): Edit {
  return { op: "set_node", node, at: [Math.round(x), Math.round(y)] };
}

export function setValue(node: string, key: string, value: Value): Edit {
  return { op: "set_value", node, key, value };
}
