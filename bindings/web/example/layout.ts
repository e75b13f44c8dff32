import dagre from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";
import type { Card, Scene } from "./scene";

// These match the style sheet.
export const CARD_WIDTH = 132;
const NAME_HEIGHT = 40;
const SOCKET_HEIGHT = 19;
const PADDING = 10;

const COLUMN_GAP = 76;
const ROW_GAP = 36;

export function heightOf(card: Card): number {
  const thumbnail = card.type ? CARD_WIDTH : 0;
  return NAME_HEIGHT + thumbnail + Math.max(card.inputs.length, card.outputs.length) * SOCKET_HEIGHT + PADDING;
}

/** Places the cards in columns from left to right. dagre chooses the columns and their order, and each is then packed. */
export function layOut(scene: Scene): Map<string, XYPosition> {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "LR", ranksep: COLUMN_GAP });
  for (const card of scene.cards) graph.setNode(card.id, { width: CARD_WIDTH, height: heightOf(card) });
  for (const wire of scene.wires) graph.setEdge(wire.source, wire.target, {});
  dagre.layout(graph);

  const centre = (card: Card) => graph.node(card.id) as XYPosition;
  const places = new Map<string, XYPosition>();
  for (const x of new Set(scene.cards.map((card) => centre(card).x))) {
    const column = scene.cards.filter((card) => centre(card).x === x).sort((a, b) => centre(a).y - centre(b).y);
    let y = -column.reduce((sum, card) => sum + heightOf(card) + ROW_GAP, 0) / 2;
    for (const card of column) {
      places.set(card.id, { x, y });
      y += heightOf(card) + ROW_GAP;
    }
  }
  return places;
}
