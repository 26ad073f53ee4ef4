"""The protocol's messages, handed to a `Session` and to `Features`."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import eqcheck
from eqcheck.documents.manuscripts import ReadingOptions
from eqcheck.documents.report import Check, Report
from eqcheck.documents.solver import Solver
from eqcheck.lsp.features import Features
from eqcheck.lsp.session import Session

_TextEvent = types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams | types.DidSaveTextDocumentParams


class Server(LanguageServer):
    """All of its methods run in the thread of the event loop."""

    def __init__(self, reading: ReadingOptions, new_solver: Callable[[], Solver]) -> None:
        super().__init__("eqcheck", str(eqcheck.__version__))
        self._new_session = partial(Session, reading, new_solver)
        self.session: Session | None = None
        self._uris: dict[str, str] = {}
        """By real path, as the client spells them."""
        self._contents: dict[str, str | None] = {}
        self._reports: dict[str, Report] = {}
        self._published: dict[str, list[types.Diagnostic]] = {}

    @property
    def features(self) -> Features:
        codec = self.workspace.position_codec
        return Features(codec, lambda path: self._uris.get(path) or Path(path).as_uri(), self._contents.get)

    def update(self, uri: str, content: str | None) -> None:
        """Hand a file's new content, or None if it was closed, to the session. The first call starts that."""
        if not uri.startswith("file:") or (path := to_fs_path(uri)) is None:
            return
        if self.session is None:
            later = asyncio.get_running_loop().call_soon_threadsafe
            self.session = self._new_session(
                lambda reports: later(self._publish, reports), lambda error: later(self._complain, error)
            )
        self._uris[real := os.path.realpath(path)] = uri
        self._contents[uri] = content
        self.session.update(real, content)

    def checks_at(self, uri: str, where: types.Range) -> list[Check]:
        content, features = self.workspace.get_text_document(uri).source, self.features
        return [check for report in self._reports.values() for check in features.checks_at(report, uri, content, where)]

    def _publish(self, reports: dict[str, Report]) -> None:
        """Send the diagnostics of each file for which they have changed, and an empty list where they have gone."""
        self._reports = reports
        by_uri: dict[str, list[types.Diagnostic]] = {uri: [] for uri in self._published}
        for main, report in reports.items():
            for uri, diagnostic in self.features.diagnostics(main, report):
                if diagnostic not in by_uri.setdefault(uri, []):
                    by_uri[uri].append(diagnostic)
        for uri, diagnostics in by_uri.items():
            if diagnostics != self._published.get(uri):
                self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))
        self._published = by_uri

    def _complain(self, error: Exception) -> None:
        self.window_log_message(types.LogMessageParams(types.MessageType.Error, f"a fault in eqcheck: {error!r}"))


def serve(reading: ReadingOptions, new_solver: Callable[[], Solver]) -> None:
    """Serve on standard input and output, until the client leaves."""
    server = Server(reading, new_solver)

    def changed(params: _TextEvent) -> None:
        uri = params.text_document.uri
        server.update(uri, server.workspace.get_text_document(uri).source)

    for event in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_SAVE):
        server.feature(event)(lambda params: changed(params))  # pygls marks each function with its one event.

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.update(params.text_document.uri, None)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        checks = server.checks_at(params.text_document.uri, types.Range(params.position, params.position))
        return server.features.hover(checks[0]) if checks else None

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
    def actions(params: types.CodeActionParams) -> list[types.CodeAction]:
        checks = server.checks_at(params.text_document.uri, params.range)
        return [action for check in checks for action in server.features.actions(check)]

    try:
        server.start_io()
    finally:
        if server.session:
            server.session.close()
