"""The order of messages that LSP 3.17 asks for, under "Lifecycle Messages", and that pygls leaves to the server."""

from typing import Any

from lsprotocol import types
from pygls.protocol import LanguageServerProtocol


class Protocol(LanguageServerProtocol):
    exit_code = 0

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method == types.EXIT:
            self.exit_code = 0 if self._shutdown else 1
        elif method and (refusal := self._refusal(method)):
            if hasattr(message, "id"):  # a notification is dropped
                self._send_response(message.id, error=refusal)
            return
        super().handle_message(message)
        # pygls 3.0 keeps a finished future for every notification, and so for every keystroke.
        for key in [key for key, future in self._request_futures.items() if future.done()]:
            del self._request_futures[key]

    def _refusal(self, method: str) -> types.ResponseError | None:
        is_initialized = self._workspace is not None
        if self._shutdown:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")
        if is_initialized and method == types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "`initialize` may be sent only once")
        if not is_initialized and method != types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
        return None
