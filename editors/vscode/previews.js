const path = require("node:path");
const vscode = require("vscode");

const scheme = "dpflow-yaml";
const contentModified = -32801;
const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };

/** The compiled YAML and the graphs that are on show, kept up with the edits. */
class Previews {
  #ask;
  #timer;
  #changed = new vscode.EventEmitter();
  #graphs = new Map();
  #registration;

  constructor(ask) {
    this.#ask = ask;
    this.#registration = vscode.workspace.registerTextDocumentContentProvider(scheme, {
      onDidChange: this.#changed.event,
      provideTextDocumentContent: (uri) =>
        this.#fetch("dpflow.yaml", vscode.Uri.parse(uri.query)).catch((error) => error.message.replace(/^/gm, "# ")),
    });
  }

  async showYaml(source) {
    const uri = vscode.Uri.from({ scheme, path: `${source.path}.yaml`, query: source.toString() });
    await vscode.window.showTextDocument(uri, { ...beside, preview: false });
  }

  async showGraph(source) {
    const key = source.toString();
    if (!this.#graphs.has(key)) {
      const panel = vscode.window.createWebviewPanel("dpflow.graph", `Graph of ${path.posix.basename(source.path)}`, beside);
      panel.onDidDispose(() => this.#graphs.delete(key));
      this.#graphs.set(key, { source, panel, image: "" });
    }
    this.#graphs.get(key).panel.reveal(undefined, true);
    await this.#draw(key);
  }

  refreshSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === scheme).forEach(({ uri }) => this.#changed.fire(uri));
      [...this.#graphs.keys()].forEach((key) => this.#draw(key));
    }, 300);
  }

  dispose() {
    clearTimeout(this.#timer);
    this.#registration.dispose();
    this.#changed.dispose();
    this.#graphs.forEach(({ panel }) => panel.dispose());
  }

  /** Asks the server, and once more if an edit overtook the question. */
  #fetch(...question) {
    return this.#ask(...question).catch((error) => (error.code === contentModified ? this.#ask(...question) : Promise.reject(error)));
  }

  /** While the file has errors, the last good graph stays, dimmed, under them. */
  async #draw(key) {
    const graph = this.#graphs.get(key);
    let problem = "";
    try {
      // As an image, the SVG can run nothing.
      const svg = await this.#fetch("dpflow.graph", graph.source, "svg");
      graph.image = `<img alt="The jobs and their stages" src="data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}">`;
    } catch (error) {
      problem = error.message.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
    }
    if (this.#graphs.get(key) === graph) {
      graph.panel.webview.html = `<!DOCTYPE html>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>pre { white-space: pre-wrap } img { opacity: ${problem ? 0.4 : 1} }</style>
<pre>${problem}</pre>${graph.image}`;
    }
  }
}

module.exports = { Previews };
