import * as vscode from "vscode";
import type { PageState } from "./messages";
import { createView, GRAPH, GraphPanel } from "./panel";
import { LANGUAGE, SERVER_PATH, Server } from "./server";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("bnlang", { log: true });
  const current = (server = new Server(log));
  let panel: GraphPanel | undefined;
  const adopt = (view: vscode.WebviewPanel, net: vscode.Uri) =>
    (panel = new GraphPanel(view, context.extensionUri, current, net, () => (panel = undefined)));

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("bayesnet.restartServer", () => current.restart()),
    vscode.commands.registerCommand("bayesnet.showGraph", async () => {
      const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
        (candidate) => candidate?.document.languageId === LANGUAGE,
      );
      if (editor) await (panel ?? adopt(createView(), editor.document.uri)).showBeside(editor);
    }),
    vscode.window.registerWebviewPanelSerializer(GRAPH, {
      deserializeWebviewPanel(view, state: PageState | undefined) {
        if (state && !panel) adopt(view, vscode.Uri.parse(state.uri));
        else view.dispose();
        return Promise.resolve();
      },
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(SERVER_PATH)) await current.restart();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => current.restart()),
  );
  await current.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
