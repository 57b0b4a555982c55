// The graph's page: marks what is disputed, finds nodes, and asks the extension to jump to the source.

import { select } from "d3-selection";
import type { FromPage, Graph, PageState, Range, ToPage } from "../src/messages";
import { layOut, shapeOf } from "./layout";
import { View } from "./view";

/** A node or a link, as drawn. */
interface Mark {
  element: SVGGElement;
  names: string[];
  status: string;
  range: Range;
  message: string | null;
}

const extension = acquireVsCodeApi<PageState>();
const scene = byId("scene", SVGGElement);
const find = byId("find", HTMLInputElement);
const next = byId("next", HTMLButtonElement);
const status = byId("status", HTMLElement);
const view = new View(byId("canvas", SVGSVGElement), scene);

let shown = { uri: "", shape: "" };
let marks: Mark[] = [];
let visited: SVGGElement | undefined;

function byId<T>(id: string, kind: new () => T): T {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`The page has no #${id}`);
}

function send(message: FromPage): void {
  extension.postMessage(message);
}

function draw(uri: string, graph: Graph): void {
  const shape = shapeOf(graph);
  if (shape !== shown.shape) layOut(graph, scene);
  if (uri === shown.uri) view.keep();
  else view.fit();
  shown = { uri, shape };
  extension.setState({ uri });

  marks = [
    ...graph.nodes.map((node, index) => ({
      ...node,
      element: byId(`node-${index}`, SVGGElement),
      names: [node.name],
    })),
    ...graph.links.map((link, index) => ({
      ...link,
      element: byId(`link-${index}`, SVGGElement),
      names: [link.parent, link.child],
    })),
  ];
  marks.forEach(decorate);
  // After the header, Tab goes to each node and then to the links into it. The page's order is that of painting.
  const places = new Map(graph.nodes.map(({ name }, index) => [name, 2 * index + 1]));
  for (const { element, names } of marks) element.tabIndex = (places.get(names.at(-1) ?? "") ?? 0) + names.length;
  next.disabled = disputes().length === 0;
  status.textContent = graph.verdict;
  document.querySelectorAll<HTMLElement>(".key").forEach((key) => {
    key.hidden = !marks.some((mark) => mark.status === key.dataset["key"]);
  });
}

function decorate(mark: Mark): void {
  const label = [mark.names.join(" → "), mark.message].filter(Boolean).join("\n");
  const jump = () => {
    send({ kind: "jump", range: mark.range });
  };
  select(mark.element)
    .attr("data-status", mark.status)
    .attr("role", "link")
    .attr("aria-label", label)
    .on("click", jump)
    .on("keydown", ({ key }: KeyboardEvent) => {
      if (key === "Enter") jump();
    })
    .on("keyup", ({ key }: KeyboardEvent) => {
      if (key === "Tab") view.reveal(mark.element);
    })
    .on("pointerenter", () => {
      highlight(mark);
    })
    .on("pointerleave", () => {
      highlight(undefined);
    })
    .select("title")
    .text(label);
}

/** Picks out a node with its links, or a link with its ends. */
function highlight(centre: Mark | undefined): void {
  const within = (part: Mark, whole: Mark) => part.names.every((name) => whole.names.includes(name));
  for (const mark of marks) {
    mark.element.classList.toggle("near", centre !== undefined && (within(mark, centre) || within(centre, mark)));
  }
}

/** Brings into view the candidate after the one that was visited last. */
function visitNext(candidates: Mark[]): Mark | undefined {
  const mark = candidates[(candidates.findIndex(({ element }) => element === visited) + 1) % candidates.length];
  visited = mark?.element;
  if (mark) view.show(mark.element);
  highlight(mark);
  return mark;
}

function disputes(): Mark[] {
  return marks.filter((mark) => ["disputed", "suggested", "minor"].includes(mark.status));
}

/** The nodes whose names hold the text in the search box, shortest first. */
function matches(): Mark[] {
  const sought = find.value.trim().toLowerCase();
  return marks
    .filter(({ names }) => sought && names.length === 1 && names.join().toLowerCase().includes(sought))
    .sort((a, b) => a.names.join().length - b.names.join().length);
}

find.addEventListener("input", () => {
  visited = undefined;
  visitNext(matches());
});
find.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") visitNext(matches());
});
next.addEventListener("click", () => {
  const mark = visitNext(disputes());
  if (mark) send({ kind: "jump", range: mark.range });
});
byId("fit", HTMLButtonElement).addEventListener("click", () => {
  view.fit();
});
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  scene.classList.toggle("stale", data.kind === "failure");
  if (data.kind === "graph") draw(data.uri, data.graph);
  else status.textContent = data.message;
});
send({ kind: "ready" });
