// The graph beside the source. It follows the net that was last active.

import * as path from "node:path";
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import type { FromPage, Range, ToPage } from "./messages";
import { LANGUAGE, type Server } from "./server";

export const GRAPH = "bayesnet.graph";

export function createView(): vscode.WebviewPanel {
  return vscode.window.createWebviewPanel(GRAPH, "Graph", { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

export class GraphPanel {
  private request: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly panel: vscode.WebviewPanel,
    extension: vscode.Uri,
    private readonly server: Server,
    private net: vscode.Uri,
    onClose: () => void,
  ) {
    const assets = vscode.Uri.joinPath(extension, "dist");
    const { webview } = panel;
    webview.options = { enableScripts: true, localResourceRoots: [assets] };
    webview.html = page(webview.cspSource, webview.asWebviewUri(assets).toString());

    const listeners = vscode.Disposable.from(
      webview.onDidReceiveMessage((message: FromPage) =>
        message.kind === "ready" ? this.refresh() : this.jump(message.range),
      ),
      vscode.languages.onDidChangeDiagnostics(async ({ uris }) => {
        if (uris.some((uri) => this.shows(uri)) && this.isOpen()) await this.refresh();
      }),
      vscode.workspace.onDidChangeTextDocument(async ({ document }) => {
        if (this.shows(document.uri)) await this.refresh();
      }),
      vscode.window.onDidChangeActiveTextEditor(async (active) => {
        if (active?.document.languageId === LANGUAGE) await this.follow(active.document.uri);
      }),
    );
    panel.onDidDispose(() => {
      this.request?.cancel();
      listeners.dispose();
      onClose();
    });
  }

  /** Closing files can leave the graph in the group that the next source opens in. */
  async showBeside(editor: vscode.TextEditor): Promise<void> {
    const isInTheWay = this.panel.viewColumn === editor.viewColumn;
    this.panel.reveal(isInTheWay ? vscode.ViewColumn.Beside : undefined, true);
    await this.follow(editor.document.uri);
  }

  private shows(uri: vscode.Uri): boolean {
    return uri.toString() === this.net.toString();
  }

  private isOpen(): boolean {
    return vscode.workspace.textDocuments.some(({ uri }) => this.shows(uri));
  }

  private async follow(net: vscode.Uri): Promise<void> {
    if (this.shows(net)) return;
    this.net = net;
    await this.refresh();
  }

  private async refresh(): Promise<void> {
    this.request?.cancel();
    // A hidden page is reloaded when it is shown, and then says that it is ready.
    if (!this.panel.visible) return;
    const uri = this.net;
    const { token } = (this.request = new vscode.CancellationTokenSource());
    this.panel.title = `Graph of ${path.basename(uri.fsPath)}`;
    let message: ToPage;
    try {
      // The server knows only open documents, and after a reload the net may be in no visible tab.
      if (!this.isOpen()) await vscode.workspace.openTextDocument(uri);
      message = { kind: "graph", uri: uri.toString(), graph: await this.server.graph(uri, token) };
    } catch (error) {
      // The edit that overtook this request brings a request of its own.
      if (error instanceof ResponseError && error.code === LSPErrorCodes.ContentModified) return;
      message = { kind: "failure", message: error instanceof Error ? error.message : String(error) };
    }
    if (!token.isCancellationRequested) await this.panel.webview.postMessage(message);
  }

  /** In the group that has the net, or else in any but the graph's. */
  private async jump({ start, end }: Range): Promise<void> {
    const others = vscode.window.tabGroups.all.filter(({ viewColumn }) => viewColumn !== this.panel.viewColumn);
    const home = others.find(({ tabs }) =>
      tabs.some(({ input }) => input instanceof vscode.TabInputText && this.shows(input.uri)),
    );
    await vscode.window.showTextDocument(this.net, {
      viewColumn: (home ?? others[0])?.viewColumn ?? vscode.ViewColumn.Beside,
      selection: new vscode.Range(start.line, start.character, end.line, end.character),
    });
  }
}

function page(source: string, assets: string): string {
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${source}; script-src ${source} 'wasm-unsafe-eval'">
  <link rel="stylesheet" href="${assets}/graph.css">
</head>
<body>
  <header>
    <input id="find" type="search" placeholder="Find a node" aria-label="Find a node" tabindex="1">
    <button id="next" tabindex="1" disabled>Next dispute</button>
    <button id="fit" tabindex="1">Fit</button>
  </header>
  <svg id="canvas" role="group" aria-label="The net's graph"><g id="scene"></g></svg>
  <footer>
    <span id="status" role="status">Checking…</span>
    <span class="key" data-key="disputed" hidden>disputed</span>
    <span class="key" data-key="suggested" hidden>suggested</span>
    <span class="key" data-key="minor" hidden>smaller dispute</span>
    <span class="key" data-key="accepted" hidden>accepted</span>
    <span class="key" data-key="unjudged" hidden>not judged</span>
    <span class="key" data-key="estimated" hidden>numbers from the cases</span>
  </footer>
  <script type="module" src="${assets}/graph.js"></script>
</body>
</html>`;
}
