"""Hands pieces of a table to the workers of a Dask cluster. The workers need no access to the files."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from uuid import uuid4

import dask
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker
from distributed.client import FutureCancelledError

from reportgen.errors import InputError
from reportgen.workflows.reasons.piece import Piece
from reportgen.workflows.reasons.reasoner import Reasoned, Reasoner

_PATIENCE_SECONDS = 15
_PIECES_PER_THREAD = 2


class _Resident(WorkerPlugin):
    """Dask gives a plugin to each worker once, also to one that joins later or takes a dead one's place."""

    def __init__(self, reasoner: Reasoner) -> None:
        self.reasoner = reasoner


@contextmanager
def connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Check that it runs, and give it like tcp://HOST:8786."
        ) from error
    # Pieces travel inside their tasks, so that the scheduler can hand one out again when a worker dies.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The Dask scheduler at {address} has no workers. Start some.") from error
        yield client


def on_workers(client: Client, reasoner: Reasoner, pieces: Iterable[Piece]) -> Iterator[Reasoned]:
    """Each piece's reasons, in order. Only a few pieces are under way at a time, which bounds memory."""
    name = f"reportgen-{uuid4().hex}"
    pending: deque[Future[Reasoned]] = deque()
    try:
        _install(client, reasoner, name)
        most = _PIECES_PER_THREAD * max(sum(client.nthreads().values()), 1)
        for piece in pieces:
            pending.append(client.submit(_reasons, name, _Sealed(piece), pure=False))
            if len(pending) > most:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except (KilledWorker, FutureCancelledError) as error:
        raise InputError(f"The Dask cluster could not finish ({error}). See its logs, and run again.") from error
    finally:
        with suppress(Exception):  # the cluster may be gone, or never have taken it
            client.unregister_worker_plugin(name)


def _install(client: Client, reasoner: Reasoner, name: str) -> None:
    try:
        client.register_plugin(_Resident(reasoner), name=name)
    except ImportError as error:
        raise InputError(
            f"The Dask cluster cannot load the model ({error}). Give the scheduler and every worker "
            "the same reportgen and model libraries as this machine."
        ) from error


class _Sealed:
    """Keeps Dask from taking a piece apart in search of other tasks."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece


def _reasons(name: str, sealed: _Sealed) -> Reasoned:
    resident = get_worker().plugins[name]
    assert isinstance(resident, _Resident)
    return resident.reasoner(sealed.piece)
