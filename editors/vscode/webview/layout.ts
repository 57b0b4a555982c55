// Graphviz places the nodes and routes the links. It is given sizes only, so names need no escaping.

import { instance } from "@viz-js/viz";
import { select } from "d3-selection";
import type { Graph } from "../src/messages";

const POINTS_PER_INCH = 72;
const NODE_HEIGHT = 28;
const NODE_PADDING = 20;
const MANY_LINKS = 700;
const MANY_PLACED_LINKS = 150;

const graphviz = await instance();
const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;

/** What the layout depends on. Most edits leave it alone, and then only the marks change. */
export function shapeOf({ nodes, links }: Graph): string {
  const places = nodes.map((node) => [node.name, node.position]);
  return JSON.stringify([places, links.map((link) => [link.parent, link.child])]);
}

/** Replaces the scene with a group `#node-N` for each node and `#link-N` for each link. */
export function layOut({ nodes, links }: Graph, scene: SVGGElement): void {
  const { fontSize, fontFamily } = getComputedStyle(scene);
  ruler.font = `bold ${fontSize} ${fontFamily}`;
  const ids = new Map(nodes.map(({ name }, index) => [name, `node-${index}`]));
  const id = (name: string) => ids.get(name) ?? "";
  // Straight links and a few more crossings are better than a long wait.
  const haste = links.length > MANY_LINKS && { nslimit: 1, mclimit: 0.1, splines: "line" };
  // The author's positions are only spread out, if nodes would overlap.
  const placed = nodes.some((node) => node.position) && {
    overlap: "scalexy",
    sep: "+9",
    splines: links.length > MANY_PLACED_LINKS ? "line" : "true",
  };

  const input = {
    graphAttributes: { nodesep: 0.2, ranksep: 0.45, ...haste, ...placed },
    nodeAttributes: { shape: "box", style: "rounded", label: " ", height: NODE_HEIGHT / POINTS_PER_INCH },
    edgeAttributes: { arrowsize: 0.7 },
    nodes: nodes.map(({ name, position }) => ({
      name: id(name),
      attributes: {
        id: id(name),
        width: (ruler.measureText(name).width + NODE_PADDING) / POINTS_PER_INCH,
        ...(position && { pos: [position[0], -position[1]].join() }),
      },
    })),
    edges: links.map(({ parent, child }, index) => ({
      tail: id(parent),
      head: id(child),
      attributes: { id: `link-${index}` },
    })),
  };
  const picture = graphviz.renderSVGElement(input, { engine: placed ? "nop" : "dot" });
  select(picture).selectAll("text").remove();
  scene.replaceChildren(...picture.querySelectorAll(".edge"), ...picture.querySelectorAll(".node"));

  // Everything is measured before anything is added, so that the browser lays the page out once.
  const groups = nodes.map(({ name }) => select(scene).select<SVGGElement>(`#${id(name)}`).datum(name));
  const boxes = groups.map((group) => (group.node() as SVGGElement).getBBox());
  boxes.forEach(({ x, y, width, height }, index) => {
    groups[index]?.append("text").attr("x", x + width / 2).attr("y", y + height / 2).text((name) => name);
  });
  // A thin line is hard to click, so a wide invisible one lies over it.
  select(scene).selectAll(".edge path").clone().attr("class", "target");
}
