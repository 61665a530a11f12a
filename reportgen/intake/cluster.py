"""Dask workers. This module is imported only when the spec asks for them."""

import logging
import pickle
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Any, cast

import cloudpickle
import distributed
from distributed.client import ClosedClientError

from reportgen.errors import InputError, OutputError, Problem
from reportgen.intake.workers import Workers, job_count
from reportgen.models.families import FAMILIES
from reportgen.spec import Spec

_KEYS = ("execution", "dask")
_CONNECT_SECONDS = 3
_WORKER_SECONDS = 60  # to wait while the scheduler has no worker at all
_POLL_SECONDS = 2
_MOST_PENDING = 512  # tasks; their results wait on the workers until their turn comes
_SAME_PACKAGES = "Give the scheduler and the workers this version of reportgen and of the model's libraries."
# Another version of one of these may load the model without complaint, and give other numbers.
_COMPARED = ("reportgen", "numpy", "pandas", *(family.package for family in FAMILIES))
_DISCONNECTED = (CancelledError, ClosedClientError, OSError)


def _versions() -> dict[str, str]:
    return {name: sys.modules[name].__version__ for name in _COMPARED if sys.modules.get(name)}


class _SharedObject(distributed.WorkerPlugin):
    """As a plugin, an object reaches each worker once, even one that joins late or is restarted."""

    def __init__(self, contents: Any) -> None:
        self.pickled, self.versions = cloudpickle.dumps(contents), _versions()

    @cached_property
    def contents(self) -> Any:
        contents = pickle.loads(self.pickled)
        for name, version in _versions().items():
            if self.versions.get(name, version) != version:
                raise ImportError(f"it has {name} {version}, and the audit runs on {self.versions[name]}")
        return contents


def _run(function: Callable[..., Any], names: Sequence[str], item: Any) -> Any:
    worker = distributed.get_worker()
    try:
        shared = [cast(_SharedObject, worker.plugins[name]).contents for name in names]
    except Exception as error:
        cause = f"The Dask worker {worker.address} cannot load the model ({type(error).__name__}: {error})."
        raise InputError(Problem(cause, _SAME_PACKAGES)) from error
    return function(*shared, item)


class Cluster(Workers):
    def __init__(self, spec: Spec, client: distributed.Client) -> None:
        self._spec, self._client = spec, client
        self._plugins: dict[int, tuple[str, Any]] = {}  # by identity; holding the object keeps that unique

    def map(self, function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any]) -> Iterator[Any]:
        with self._explained_failures():
            names = [self._share(contents) for contents in shared]
            futures = (self._client.submit(_run, function, names, item, pure=False) for item in items)
            pending = deque(islice(futures, _MOST_PENDING))
            while pending:
                yield self._result(pending.popleft())
                pending.extend(islice(futures, 1))

    def _share(self, contents: Any) -> str:
        if id(contents) not in self._plugins:
            try:
                plugin = _SharedObject(contents)
            except Exception as error:
                cause = f"The model cannot be pickled, so it cannot be sent to Dask workers ({error})."
                raise InputError(self._spec.problem(_KEYS, cause, "Remove the key to run here.")) from error
            name = f"reportgen-{uuid.uuid4().hex}"
            self._plugins[id(contents)] = name, contents
            try:
                self._send(plugin, name)
            except _DISCONNECTED:
                raise
            except Exception as error:
                cause = f"The Dask cluster did not accept the model ({type(error).__name__}: {error})."
                raise InputError(self._spec.problem(_KEYS, cause, _SAME_PACKAGES)) from error
        return self._plugins[id(contents)][0]

    def _send(self, plugin: _SharedObject, name: str) -> None:
        try:
            self._client.register_plugin(plugin, name)
        except OSError:  # a worker that dies while it receives the plugin fails the delivery to all
            self._client.register_plugin(plugin, name)

    def _result(self, future: distributed.Future) -> Any:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(_POLL_SECONDS)
            if not future.done():
                self._client.wait_for_workers(1, _WORKER_SECONDS)
        return future.result()

    @contextmanager
    def _explained_failures(self) -> Iterator[None]:
        try:
            yield
        except distributed.KilledWorker as error:
            cause = "One piece of the work ended every Dask worker that tried it, often for want of memory."
            fix = "Give the workers more memory, or write the data in smaller row groups."
            raise OutputError(self._spec.problem(_KEYS, cause, fix)) from error
        except TimeoutError as error:
            cause = f"The Dask scheduler has had no worker for {_WORKER_SECONDS} seconds."
            raise OutputError(self._spec.problem(_KEYS, cause, "Start one with `dask worker`.")) from error
        except Exception as error:
            # A client that has lost its scheduler fails in many ways, and not all of them say so.
            if self._client.status == "running" and not isinstance(error, _DISCONNECTED):
                raise
            cause = "The connection to the Dask scheduler was lost."
            raise OutputError(self._spec.problem(_KEYS, cause, "See its log, and run again.")) from error

    def withdraw(self) -> None:
        """Leaves neither the model nor any row on a cluster that outlives the audit."""
        for name, _ in self._plugins.values():
            with suppress(Exception):  # a cluster that is gone holds nothing
                self._client.unregister_worker_plugin(name)


@contextmanager
def open_cluster(spec: Spec, address: str) -> Iterator[Cluster]:
    with ExitStack() as stack:
        if address.casefold() == "local":
            address = stack.enter_context(_on_this_machine(spec)).scheduler_address
        try:
            client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # each kind of address has its own way to fail
            cause = f"No Dask scheduler answers at {address}."
            fix = (
                "Start one with `dask scheduler` and give its address, as tcp://HOST:PORT, or write `local`."
            )
            raise InputError(spec.problem(_KEYS, cause, fix)) from error
        stack.callback(client.close)
        cluster = Cluster(spec, client)
        stack.callback(cluster.withdraw)
        yield cluster


def _on_this_machine(spec: Spec) -> distributed.LocalCluster:
    try:
        # Dask runs any code that it is sent, so every port, status pages included, is on loopback.
        return distributed.LocalCluster(
            n_workers=job_count(spec),
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.ERROR,
        )
    except RuntimeError as error:
        fix = (
            'In a script, call `run_audit` under `if __name__ == "__main__":`, since each worker imports it.'
        )
        raise OutputError(spec.problem(_KEYS, f"Dask's workers did not start ({error})", fix)) from error
