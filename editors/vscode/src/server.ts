// Finds the bnlang program and keeps one language server running.

import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { CloseAction, type ErrorHandler, LanguageClient } from "vscode-languageclient/node";
import which from "which";
import type { Graph } from "./messages";

export const LANGUAGE = "bayesnet";
export const SERVER_PATH = "bayesnet.serverPath";

/** The library would announce a failed start three times, in its own terms. These go to the log alone. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown, notify: boolean | "force" = true): void {
    super.error(message, data, notify === true && this.isRunning());
  }
}

export class Server {
  private client: LanguageClient | undefined;
  private restarted = Promise.resolve();

  constructor(private readonly log: vscode.LogOutputChannel) {}

  /** Restarts wait for one another, so that two never leave two servers running. */
  restart(): Promise<void> {
    return (this.restarted = this.restarted
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => {
        this.log.error(String(error));
      }));
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) await client.dispose();
  }

  async graph(uri: vscode.Uri, token: vscode.CancellationToken): Promise<Graph> {
    await this.restarted;
    if (!this.client?.isRunning()) throw new Error("The bnlang server is not running.");
    const textDocument = { uri: this.client.code2ProtocolConverter.asUri(uri) };
    const graph = await this.client.sendRequest<Graph | null>("bnlang/graph", { textDocument }, token);
    if (!graph) throw new Error("The net is not open.");
    return graph;
  }

  private async start(): Promise<void> {
    // VS Code withholds an untrusted workspace's value: package.json lists the setting as restricted.
    const setting = vscode.workspace.getConfiguration().get(SERVER_PATH, "").trim();
    const command = candidates(setting)
      .map((candidate) => which.sync(candidate, { nothrow: true }))
      .find((found) => found !== null);
    if (command === undefined) {
      void this.explainAbsence(setting);
      return;
    }
    this.log.info(`Starting ${command}`);
    let hasStarted = false;
    const errorHandler: ErrorHandler = {
      error: (...details) => usual.error(...details),
      closed: async () => {
        if (!hasStarted) return { action: CloseAction.DoNotRestart };
        const { action } = await usual.closed();
        if (action === CloseAction.DoNotRestart) void this.explainFailure("keeps stopping");
        return { action, handled: true };
      },
    };
    const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: LANGUAGE }));
    this.client = new QuietClient(
      LANGUAGE,
      "bnlang",
      // Started away from the workspace, so that no wrapper or shim picks a program by what lies there.
      { command, args: ["server"], options: { cwd: os.homedir() } },
      { documentSelector, outputChannel: this.log, errorHandler, initializationFailedHandler: () => false },
    );
    const usual = this.client.createDefaultErrorHandler();
    try {
      await this.client.start();
      hasStarted = true;
    } catch {
      void this.explainFailure("could not start");
    }
  }

  private async explainFailure(what: string): Promise<void> {
    await this.advise(
      `The bnlang program ${what}, so this net is not being checked. The output shows which program it is and what ` +
        `it said. Install it again with "pip install ." in bnlang's source folder, or choose another in the setting ${SERVER_PATH}.`,
    );
  }

  private async explainAbsence(setting: string): Promise<void> {
    // The setting's value goes to the log: a notification would turn Markdown links in it into commands.
    this.log.error(`No program at: ${candidates(setting).join(", ")}`);
    const message = setting
      ? `The bnlang program was not found where the setting ${SERVER_PATH} points. Correct the setting, or clear it.`
      : "The bnlang program was not found, so this net is not being checked. " +
        `Install it with "pip install ." in bnlang's source folder, or give its path in the setting ${SERVER_PATH}.`;
    const trust = vscode.workspace.isTrusted ? "" : " This workspace is not trusted, so nothing in it is run.";
    await this.advise(message + trust);
  }

  private async advise(message: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(message, "Show Output", "Open Settings", "Try Again");
    if (choice === "Show Output") this.log.show(true);
    if (choice === "Open Settings") await vscode.commands.executeCommand("workbench.action.openSettings", SERVER_PATH);
    if (choice === "Try Again") await this.restart();
  }
}

/** Where the program may be, best first. Bare names are looked up on the PATH. */
function candidates(setting: string): string[] {
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  const inWorkspace = (relative: string) => folders.map((folder) => path.join(folder.uri.fsPath, relative));
  if (!setting) return [...inWorkspace(process.platform === "win32" ? ".venv/Scripts/bnlang" : ".venv/bin/bnlang"), "bnlang"];
  const expanded = setting.replace(/^~(?=[/\\])/, () => os.homedir()).replace(/^\$\{workspaceFolder\}/, ".");
  return path.isAbsolute(expanded) || path.basename(expanded) === expanded ? [expanded] : inWorkspace(expanded);
}
