"""A small editor that drives the real server over standard input and output, in plain JSON."""

import json
import queue
import re
import subprocess
import sys
import tempfile
import threading
from itertools import count
from pathlib import Path

PATIENCE_SECONDS = 120

# Of what VS Code and Neovim on Linux declare, the parts that the server could go by.
VSCODE = {
    "general": {"positionEncodings": ["utf-16"]},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "workspace": {
        "workspaceEdit": {"documentChanges": True},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "inlayHint": {"refreshSupport": True},
        "codeLens": {"refreshSupport": True},
    },
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItem": {"snippetSupport": True}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
            "isPreferredSupport": True,
        },
        "publishDiagnostics": {"relatedInformation": True, "tagSupport": {"valueSet": [1, 2]}},
        "rename": {"prepareSupport": True},
    },
}
NEOVIM = VSCODE | {
    "general": {"positionEncodings": ["utf-8", "utf-16", "utf-32"]},
    "workspace": {
        "workspaceEdit": {"resourceOperations": ["rename", "create", "delete"]},
        "didChangeWatchedFiles": {"dynamicRegistration": False},
        "inlayHint": {"refreshSupport": True},
        "codeLens": {"refreshSupport": True},
    },
}
ANSWERS = {"workspace/applyEdit": {"applied": True}, "window/showDocument": {"success": True}}


class RequestError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Client:
    def __init__(self, capabilities, program=("-m", "bnlang", "server", "--stdio"), **options):
        """With None for the capabilities, `initialize` is left to the caller."""
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, *program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log
        )
        self.heard = []  # every message from the server, in order
        self._inbox = queue.SimpleQueue()
        self._ids = count(1)
        threading.Thread(target=self._read, daemon=True).start()
        if capabilities is not None:
            self.initialize(capabilities, **options)

    def initialize(self, capabilities, **options):
        answer = self.request("initialize", processId=None, capabilities=capabilities, **options)
        self.capabilities = answer["capabilities"]
        self.encoding = self.capabilities["positionEncoding"]
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        for stream in (self.process.stdin, self.log):
            stream.close()

    def errors(self):
        self.log.seek(0)
        return self.log.read().decode()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.send(method=method, params=params)

    def start(self, method, **params):
        id = next(self._ids)
        self.send(id=id, method=method, **({"params": params} if params else {}))
        return id

    def finish(self, id):
        response = self.wait(lambda message: message.get("id") == id and "method" not in message, since=0)
        if "error" in response:
            raise RequestError(response["error"])
        return response["result"]

    def request(self, method, **params):
        return self.finish(self.start(method, **params))

    def wait(self, is_wanted, since=None):
        """The first wanted message from this index of `heard` on, or else the next to come."""
        for message in self.heard[since:] if since is not None else ():
            if is_wanted(message):
                return message
        while message := self._inbox.get(timeout=PATIENCE_SECONDS):
            self.heard.append(message)
            if "id" in message and "method" in message:
                self.send(id=message["id"], result=ANSWERS.get(message["method"]))
            if is_wanted(message):
                return message
        raise EOFError(self.errors())

    def said(self, method):
        return [message.get("params") for message in self.heard if message.get("method") == method]

    def open(self, path, text=None):
        return Buffer(self, Path(path).as_uri(), Path(path).read_bytes().decode() if text is None else text)

    def _read(self):
        with self.process.stdout as stream:
            while header := stream.readline():
                length = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
                while stream.readline().strip():
                    pass
                self._inbox.put(json.loads(stream.read(length)))
        self._inbox.put(None)


class Buffer:
    """An open file. It converts positions by itself, sharing no code with the server."""

    def __init__(self, client, uri, text):
        self.client, self.uri, self.text, self.version = client, uri, text, 1
        item = {"uri": uri, "languageId": "bnlang", "version": 1, "text": text}
        client.notify("textDocument/didOpen", textDocument=item)

    def edit(self, text):
        self.text, self.version = text, self.version + 1
        document = {"uri": self.uri, "version": self.version}
        self.client.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def replace(self, old, new):
        assert old in self.text
        self.edit(self.text.replace(old, new, 1))

    def close(self):
        self.client.notify("textDocument/didClose", textDocument={"uri": self.uri})

    def start(self, feature, **params):
        method = feature if feature.startswith("bnlang/") else f"textDocument/{feature}"
        return self.client.start(method, textDocument={"uri": self.uri}, **params)

    def ask(self, feature, **params):
        return self.client.finish(self.start(feature, **params))

    def published(self):
        return [each for each in self.client.said("textDocument/publishDiagnostics") if each["uri"] == self.uri]

    def next_diagnostics(self):
        def is_ours(message):
            return message.get("method") == "textDocument/publishDiagnostics" and message["params"]["uri"] == self.uri

        return self.client.wait(is_ours)["params"]["diagnostics"]

    def diagnostics(self):
        """Those of the finished audit, which the code lens waits for."""
        self.ask("codeLens")
        latest = self.published()[-1]
        assert latest["version"] == self.version
        return latest["diagnostics"]

    def position(self, offset):
        *above, line = re.split(r"\r\n|\r|\n", self.text[:offset])
        return {"line": len(above), "character": self._units(line)}

    def at(self, marked):
        """The position of `$` in a piece of the text."""
        return self.position(self.text.index(marked.replace("$", "", 1)) + marked.index("$"))

    def offset(self, position):
        start = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", self.text))][position["line"]]
        end = start
        while self._units(self.text[start:end]) < position["character"]:
            assert self.text[end] not in "\r\n"
            end += 1
        assert self._units(self.text[start:end]) == position["character"]
        return end

    def everything(self):
        return {"start": self.position(0), "end": self.position(len(self.text))}

    def covered(self, range):
        return self.text[self.offset(range["start"]) : self.offset(range["end"])]

    def apply(self, edits):
        """A list of text edits, or a workspace edit."""
        if "documentChanges" in edits:
            (change,) = edits["documentChanges"]
            assert change["textDocument"] == {"uri": self.uri, "version": self.version}
            edits = change["edits"]
        elif "changes" in edits:
            edits = edits["changes"][self.uri]
        text, done = "", 0
        for edit in sorted(edits, key=lambda edit: self.offset(edit["range"]["start"])):
            start = self.offset(edit["range"]["start"])
            assert done <= start
            text += self.text[done:start] + edit["newText"]
            done = self.offset(edit["range"]["end"])
        self.edit(text + self.text[done:])

    def _units(self, text):
        if self.client.encoding == "utf-8":
            return len(text.encode())
        return len(text) + sum(ord(each) > 0xFFFF for each in text)
