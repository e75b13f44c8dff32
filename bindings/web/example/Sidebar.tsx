import { useState } from "react";
import { Picture } from "./Picture";
import { setValue } from "./edits";
import { title } from "./examples";
import type { Card, Field, Scene, Shape } from "./scene";
import { edit, setInput, setSeed, setShape, useStore } from "./store";

const SHAPES: Shape[] = ["sphere", "plane"];

export function Sidebar({ scene }: { scene: Scene }) {
  const { preview, maps, shape, selected } = useStore();
  const card = scene.cards.find((card) => card.id === selected && card.type);
  return (
    <>
      <div className="preview">
        <Picture pixels={preview} label="The material, lit" />
        <div className="shapes">
          {SHAPES.map((option) => (
            <button key={option} aria-pressed={option === shape} onClick={() => setShape(option)}>
              {title(option)}
            </button>
          ))}
        </div>
      </div>
      <div className="maps">
        {scene.outputs.map((name) => (
          <figure key={name} title={name}>
            <Picture pixels={maps[name]} label={`Map ${name}`} />
            <figcaption>{title(name)}</figcaption>
          </figure>
        ))}
      </div>
      {card ? <NodeFields key={card.id} card={card} /> : <GraphFields scene={scene} />}
    </>
  );
}

function GraphFields({ scene }: { scene: Scene }) {
  const groups = new Set(scene.fields.map((field) => field.group));
  return (
    <section>
      <p className="doc">{scene.doc}</p>
      {[...groups].map((group) => (
        <fieldset key={group}>
          <legend>{group || "Inputs"}</legend>
          {scene.fields.map(
            (field) =>
              field.group === group && (
                <Row key={field.key} field={field} set={(value) => setInput(field.key, value)} />
              ),
          )}
        </fieldset>
      ))}
      <fieldset>
        <legend>Variation</legend>
        <Row field={scene.seed} set={(seed) => setSeed(Number(seed))} />
      </fieldset>
    </section>
  );
}

function NodeFields({ card }: { card: Card }) {
  return (
    <section>
      <h2>
        {card.title} <small>{card.type}</small>
        <button onClick={() => useStore.setState({ selected: undefined })}>Done</button>
      </h2>
      <p className="doc">{card.doc}</p>
      {card.fields.map((field) => (
        <Row
          key={field.key}
          field={field}
          set={(value) => edit([setValue(card.id, field.key, value)], `${card.id}.${field.key}`)}
        />
      ))}
    </section>
  );
}

interface RowProps {
  field: Field;
  set: (value: Field["value"]) => void;
}

function Row({ field, set }: RowProps) {
  return (
    <label className={`row ${field.control}`} title={field.doc}>
      <span>{title(field.name)}</span>
      <Control field={field} set={set} />
    </label>
  );
}

function Control({ field, set }: RowProps) {
  // While a control is in use it shows its own value, since the worker's answer lags behind.
  const [own, setOwn] = useState<Field["value"]>();
  const shared = { "aria-label": field.name, onBlur: () => setOwn(undefined) };
  const value = own ?? field.value;
  const text = typeof value === "string" ? value : JSON.stringify(value);
  function setNow(value: Field["value"]) {
    setOwn(value);
    set(value);
  }

  switch (field.control) {
    case "slider": {
      const numbers = [value].flat().map(Number);
      const [min, max] = field.range;
      const step = field.isWhole ? 1 : 10 ** Math.floor(Math.log10((max - min || 1) / 100));
      const setChannel = (channel: number, number: number) =>
        setNow(Array.isArray(value) ? numbers.with(channel, number) : number);
      return numbers.map((number, channel) => (
        <span key={channel} className="track">
          <input
            {...shared}
            {...{ type: "range", min, max, step, value: number }}
            style={{ backgroundSize: `${(100 * (number - min)) / (max - min)}% 100%` }}
            onChange={(event) => setChannel(channel, event.target.valueAsNumber)}
          />
          <output>{Number(number.toPrecision(3))}</output>
        </span>
      ));
    }
    case "colour":
      return <input {...shared} type="color" value={text} onChange={(event) => setNow(event.target.value)} />;
    case "toggle":
      return <input {...shared} type="checkbox" checked={!!value} onChange={(event) => setNow(event.target.checked)} />;
    case "choice":
      return (
        <select {...shared} value={text} onChange={(event) => setNow(event.target.value)}>
          {field.options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      );
    case "text":
      return (
        <textarea
          aria-label={field.name}
          spellCheck={false}
          value={text}
          onChange={(event) => setOwn(event.target.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && event.currentTarget.blur()}
          onBlur={() => {
            if (own !== undefined) set(own);
            setOwn(undefined);
          }}
        />
      );
  }
}
