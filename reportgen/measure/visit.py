"""One round's visit to one case, in a worker: open it, warm it, sample it, close it."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from reportgen.measure.case_work import work_of
from reportgen.measure.checks.checker import Checker
from reportgen.measure.checks.compare import Incorrect
from reportgen.measure.devices.base import Device, Row
from reportgen.measure.host import seconds_waited
from reportgen.measure.impls import choose_impl
from reportgen.measure.state import changed_settings, reset_torch
from reportgen.measure.subject import Outcome, Subject
from reportgen.measure.timing import Clock, Now, take_samples, time_calls, warm_up
from reportgen.operators.operator import Operator
from reportgen.results.words import Mode
from reportgen.suite.cases import Case

_OWN_STEP_SECONDS = 120.0  # a tight timeout is meant for the impl, not for making inputs or the golden result
_PULSE_SECONDS = 0.25


class Visit:
    """`announce(step, limit)` tells the run what is under way, and how long it may take."""

    def __init__(self, case: Case, operator: Operator, device: Device, announce: Callable[[str, float], None]) -> None:
        self._case = case
        self._operator = operator
        self._device = device
        self._announce = announce
        self._step = ("", 0.0)
        self._announced = 0.0
        self._now: Now = time.perf_counter
        self._checker: Checker | None = None
        self._clocks: dict[str, tuple[Clock, int]] = {}
        self._warnings: list[str] = []

    def open(self, first: bool) -> Row:
        """Make the inputs and call once. The `first` visit of a run also checks the result and counts the work."""
        self._begin("making the inputs", own=True)
        reset_torch(self._case.settings, gradients=self._case.mode != Mode.FORWARD)
        impl = choose_impl(self._case, self._operator, self._device)
        self._device.prepare(self._case.settings)
        self._subject = Subject(self._case, self._operator, impl, self._device)
        self._checker = Checker(self._subject) if first else None
        self._begin("the first call")
        seconds, outcome = self._call_once()
        self._warnings += changed_settings(self._case.settings)
        if self._checker is None:
            return {}
        self._begin("the check", own=True)
        work = work_of(self._subject, self._checker.given, self._warnings)
        self._checker.flops = work.get("flops")
        self._checker.check(outcome)
        return work | {"first_call_seconds": seconds}

    def warm(self) -> Row:
        self._begin("warm-up")
        settings = self._case.settings
        for name, clock in self._device.clocks(self._subject.timed(), settings).items():
            watched = replace(clock, batch=self._with_pulse(clock.batch))
            self._clocks[name] = watched, warm_up(watched, settings.seconds, self._now)
        self._begin("the warm call")
        return {"warm_call_seconds": time_calls(self._subject.timed().calls(1), self._device.synchronize)}

    def sample(self, seconds: float) -> Row:
        self._begin("timing")
        start, waited = time.monotonic(), seconds_waited()
        samples = {
            name: {"calls": calls, "seconds": take_samples(clock, calls, seconds, self._now)}
            for name, (clock, calls) in self._clocks.items()
        }
        return {"samples": samples, "waited": (seconds_waited() - waited) / (time.monotonic() - start)}

    def close(self) -> Row:
        if self._checker is None:
            return {"warnings": self._warnings}
        try:
            self._begin("the check after timing", own=True)
            self._checker.refresh()
            self._begin("the call after timing")
            _, outcome = self._call_once()
            self._begin("the check after timing", own=True)
            self._checker.check(outcome)
        except Incorrect as error:
            raise Incorrect(f"right at first, but wrong after timing: {error}") from None
        warnings = self._warnings + self._checker.warnings
        return {"checked": self._checker.checked, "max_error": self._checker.max_error, "warnings": warnings}

    def _call_once(self) -> tuple[float, Outcome]:
        call = self._subject.build()
        returned: list[Any] = []
        self._device.synchronize()
        seconds = time_calls([lambda: returned.append(call())], self._device.synchronize)
        return seconds, self._subject.outcome(returned[0])

    def _begin(self, step: str, own: bool = False) -> None:
        timeout = self._case.settings.timeout
        if own:
            torch.set_default_dtype(torch.float32)
        self._step = (step, max(timeout, _OWN_STEP_SECONDS) if own else timeout)
        self._pulse()

    def _pulse(self) -> None:
        self._announce(*self._step)
        self._announced = time.monotonic()

    def _with_pulse(self, batch: Callable[[int], float]) -> Callable[[int], float]:
        """The timeout bounds one batch, not all the timing that the suite asks for."""

        def pulsed(count: int) -> float:
            if time.monotonic() - self._announced > _PULSE_SECONDS:
                self._pulse()
            return batch(count)

        return pulsed
