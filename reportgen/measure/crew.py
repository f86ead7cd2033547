"""The worker of one round. It is replaced after any failure, so that a case never inherits another's damage."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from reportgen.measure.processes.channel import Message
from reportgen.measure.processes.pool import Failure, Pool, Worker, ask_all
from reportgen.results.words import Status
from reportgen.suite.cases import Case


class Crew:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._worker: Worker | None = None
        self._serving: list[Worker] = []

    def open(self, case: Case, first: bool) -> Message:
        if self._worker is None or not self._worker.alive:
            self._worker = self._pool.start_worker()
        self._serving = [self._worker]
        return self.ask("open", case=case.to_json(), first=first)

    def ask(self, request: str, **arguments: Any) -> Message:
        try:
            return ask_all(self._serving, request, **arguments)[0]
        except Failure as failure:
            if failure.status != Status.UNSUPPORTED:
                self.dismiss()
            raise

    def dismiss(self) -> None:
        for worker in filter(None, [self._worker, *self._serving]):
            worker.end()


@contextmanager
def crew_of(pool: Pool) -> Iterator[Crew]:
    crew = Crew(pool)
    yield crew
    crew.dismiss()  # after an interrupt, closing the pool does this
