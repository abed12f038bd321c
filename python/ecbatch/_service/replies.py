"""What the service answers. An error has the form of Vault's."""

from typing import NamedTuple

import msgspec

JSON = b"application/json"
ARROW = b"application/vnd.apache.arrow.stream"

# A longer message of the JSON library quotes the request, as for an unknown field.
_LONGEST_MESSAGE = 100


class Reply(NamedTuple):
    body: bytes | memoryview
    content_type: bytes = JSON
    status: int = 200


class Refusal(Exception):
    """Ends a request with a status. Its text goes to the client, and never into a log."""

    def __init__(self, status: int, text: str, **details: str) -> None:
        super().__init__(text)
        self.status, self.details = status, details

    def reply(self) -> Reply:
        return Reply(msgspec.json.encode({"errors": self.args, **self.details}), JSON, self.status)


def denied() -> Refusal:
    """For a bad token, an unknown key and a forbidden one alike."""
    return Refusal(403, "permission denied")


def malformed(error: msgspec.DecodeError | UnicodeError, **details: str) -> Refusal:
    if isinstance(error, UnicodeError):
        return Refusal(400, "the JSON is not UTF-8", **details)
    if len(text := str(error)) > _LONGEST_MESSAGE:
        text = "it has an unknown field"
    return Refusal(400, f"the JSON is refused: {text}", **details)
