// What the server answers to `bnlang/graph`, and what passes between the extension and the graph's page.

export interface Range {
  start: { line: number; character: number };
  end: { line: number; character: number };
}

export interface GraphNode {
  name: string;
  range: Range;
  status: "plain" | "disputed" | "minor" | "accepted" | "unjudged" | "estimated";
  /** Where the author put it, from the top left. Every node has one, or none has. */
  position?: [number, number];
  message: string | null;
}

export interface GraphLink {
  parent: string;
  child: string;
  range: Range;
  status: "plain" | "disputed" | "suggested" | "minor" | "accepted";
  message: string | null;
}

export interface Graph {
  /** How much of the net was judged, and with what result. */
  verdict: string;
  nodes: GraphNode[];
  links: GraphLink[];
}

/** What VS Code keeps of the page when its window is reloaded. */
export interface PageState {
  uri: string;
}

export type ToPage = { kind: "graph"; uri: string; graph: Graph } | { kind: "failure"; message: string };

export type FromPage = { kind: "ready" } | { kind: "jump"; range: Range };
