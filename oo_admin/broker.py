"""The embedded broker: a folder with one file for each message.

Kombu's own filesystem transport lets a reader take a file that is still being written.
Here a message appears, and is claimed, by a rename, so it is whole and has one reader.
"""

import logging
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.exceptions import ChannelError
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

logger = logging.getLogger(__name__)


class Channel(filesystem.Channel):
    # Fanout keeps its bindings in files that have the same flaw, and nothing here broadcasts.
    supports_fanout = False

    # Kombu's base classes disagree on the name of the second argument.
    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        folder = Path(self.data_folder_out)
        name = f"{time.time_ns()}_{uuid.uuid4().hex}"
        draft = folder / f"{name}.draft"
        try:
            folder.mkdir(exist_ok=True)
            try:
                draft.write_text(dumps(payload))
                draft.rename(folder / f"{name}.{queue}.msg")
            finally:
                draft.unlink(missing_ok=True)
        except OSError as error:
            raise ChannelError(f"Cannot write a message to {folder}: {error.strerror}") from error

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._waiting(queue):
            try:
                claimed = path.rename(path.with_suffix(".claimed"))
            except FileNotFoundError:
                continue
            try:
                return loads(claimed.read_bytes())
            except ValueError:
                logger.warning("Dropped the message %s, which is damaged.", path.name)
            finally:
                claimed.unlink()
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))

    def _waiting(self, queue: str) -> list[Path]:
        """The queue's messages, oldest first. The folder need not exist."""
        return sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
    # Only with an event loop does Celery give each pool process a pipe of its own. Otherwise they share one
    # behind a lock, and an idle process that is killed takes the lock with it, stopping the pool for good.
    implements = filesystem.Transport.implements.extend(
        asynchronous=True, exchange_type=frozenset(["direct"])
    )

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(self.polling_interval, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        """As many messages as the pool has room for."""
        with suppress(Empty):
            while self.cycle:
                self.cycle.get(self._deliver)
