import "@xyflow/react/style.css";
import "./style.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";
import { examples } from "./examples";
import { open } from "./store";

createRoot(document.getElementById("root")!).render(<App />);
open(examples.find(({ name }) => name === "brick_wall.ron")!);
