import { Background, Controls, Handle, Position, ReactFlow, useReactFlow, useUpdateNodeInternals } from "@xyflow/react";
import type { Connection, Edge, Node, NodeProps, XYPosition } from "@xyflow/react";
import { useEffect, useState } from "react";
import { Picture } from "./Picture";
import { connect, disconnect, moveNode, removeNode } from "./edits";
import { CARD_WIDTH, heightOf, layOut } from "./layout";
import type { Card, Scene, Socket, Wire } from "./scene";
import { edit, useStore } from "./store";

type CardNode = Node<{ card: Card }, "card">;

const nodeTypes = { card: CardView };
const NEW_CARD_ON_SCREEN = { x: 40, y: 90 };

export function Canvas({ scene }: { scene: Scene }) {
  const selected = useStore((state) => state.selected);
  const flow = useReactFlow();
  const [selectedWire, selectWire] = useState<string>();
  // Where the cards are that the document does not place.
  const [places, setPlaces] = useState(() => layOut(scene));
  // A dragged card stays under the pointer until a new scene has its place.
  const [dragged, setDragged] = useState<{ id: string; position: XYPosition; during: Scene }>();

  const added = scene.cards.find((card) => !places.has(card.id));
  if (added) place(added.id, flow.screenToFlowPosition(NEW_CARD_ON_SCREEN));

  const nodes = scene.cards.map((card): CardNode => {
    const size = { width: CARD_WIDTH, height: heightOf(card) };
    const isDragged = dragged?.id === card.id && dragged.during === scene;
    return {
      id: card.id,
      type: "card",
      data: { card },
      position: isDragged ? dragged.position : (card.at ?? places.get(card.id) ?? NEW_CARD_ON_SCREEN),
      ...size,
      measured: size,
      selected: card.id === selected,
      deletable: card.type !== undefined,
    };
  });
  const edges = scene.wires.map((wire): Edge => {
    const id = JSON.stringify([wire.target, wire.targetHandle]);
    const isNear = wire.source === selected || wire.target === selected;
    return { ...wire, id, selected: id === selectedWire, className: `kind-${wire.kind} ${isNear ? "near" : ""}` };
  });

  function place(id: string, position: XYPosition) {
    setPlaces((places) => new Map(places).set(id, position));
  }

  function remove(gone: { nodes: CardNode[]; edges: Edge[] }) {
    // A node takes its wires with it.
    if (gone.nodes.length > 0) edit(gone.nodes.map((node) => removeNode(node.id)));
    else edit(gone.edges.map((edge) => disconnect(edge as Wire)));
  }

  return (
    <ReactFlow
      {...{ nodes, edges, nodeTypes }}
      onNodesChange={(changes) => {
        for (const change of changes) {
          if (change.type === "position" && change.position) {
            setDragged({ id: change.id, position: change.position, during: scene });
          }
          if (change.type === "select" && change.selected) useStore.setState({ selected: change.id });
        }
      }}
      onNodeDragStop={(_, node) =>
        node.deletable ? edit([moveNode(node.id, node.position)]) : place(node.id, node.position)
      }
      onNodeClick={() => selectWire(undefined)}
      onEdgeClick={(_, edge) => {
        selectWire(edge.id);
        useStore.setState({ selected: undefined });
      }}
      onPaneClick={() => {
        selectWire(undefined);
        useStore.setState({ selected: undefined });
      }}
      onConnect={(connection: Connection) => edit([connect(connection as Wire)])}
      onDelete={remove}
      deleteKeyCode={["Delete", "Backspace"]}
      forceColorMode="dark"
      minZoom={0.15}
      fitView
      fitViewOptions={{ padding: "48px", maxZoom: 1 }}
    >
      <Background gap={28} size={2} />
      <Controls showInteractive={false} position="top-right" orientation="horizontal" />
    </ReactFlow>
  );
}

function CardView({ data: { card } }: NodeProps<CardNode>) {
  const thumbnail = useStore((state) => state.thumbnails[card.id]);
  const worst = card.problems[0];

  // React Flow must measure the dots again when a node's ports change.
  const remeasure = useUpdateNodeInternals();
  const ports = JSON.stringify([card.inputs, card.outputs]);
  useEffect(() => remeasure(card.id), [remeasure, card.id, ports]);

  return (
    <div className={`card ${worst?.severity ?? ""}`} data-category={card.type?.split("/")[0] ?? "border"}>
      <div className="name">
        <b>{card.title}</b>
        <small>{card.type ?? "of this graph"}</small>
      </div>
      {worst && (
        <span className={`badge ${worst.severity}`} title={card.problems.map(({ message }) => message).join("\n")}>
          !
        </span>
      )}
      {card.type && <Picture pixels={thumbnail} label={`Node ${card.id}`} />}
      <div className="sockets">
        <Sockets sockets={card.inputs} type="target" />
        <Sockets sockets={card.outputs} type="source" />
      </div>
    </div>
  );
}

function Sockets({ sockets, type }: { sockets: Socket[]; type: "source" | "target" }) {
  return (
    <ul className={type}>
      {sockets.map(({ name, kind }) => (
        <li key={name} className={`kind-${kind}`} title={`${name}: ${kind}`}>
          <span>{name}</span>
          <Handle id={name} type={type} position={type === "target" ? Position.Left : Position.Right} />
        </li>
      ))}
    </ul>
  );
}
