"""The one loop over resamples: it hands them to workers, and keeps what they finish."""

import math
import time
from collections.abc import Callable

from exactpgm.budget import Budget
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.table import Data
from exactpgm.errors import InputError, MemoryRefused
from exactpgm.inference.factors.factor import all_columns
from exactpgm.inference.resampling import bytes_to_resample
from exactpgm.options import Options
from exactpgm.parallel.choice import workers_for
from exactpgm.parallel.jobs import Job, Record
from exactpgm.parallel.journal import Journal
from exactpgm.parallel.workers import Workers, WorkersLost
from exactpgm.prepare.forms import MOST_CONTRASTS

_QUEUED_A_SLOT = 3
_SECONDS_BEFORE_WAITING_NOTE = 3.0


class Resampling:
    """Calls `job` with the number of each resample. The time limit is for each call."""

    def __init__(
        self, job: Job, count: int, options: Options, budget: Budget, note: Callable[[str], None]
    ) -> None:
        self._job, self._count, self._options = job, count, options
        self._budget, self._note = budget, note
        self._limits = (options.seconds, options.memory_limit or math.inf)
        self._journal = Journal(job, options.resume)
        self._records = {r["number"]: r for r in self._journal.records() if self._stands(r)}

    def run(self, data: Data) -> list[Record]:
        """The records in order. After Ctrl-C, or if the workers are lost, some are absent."""
        journal, records = self._journal, self._records
        if records:
            self._note(f"{len(records):,} finished resamples are taken from {journal.path}.")
        try:
            if len(records) < self._count:
                self._budget.require_memory(bytes_to_resample(data), "resampling", MEMORY_ADVICE)
                with workers_for(self._options, self._budget, _working_bytes(data)) as workers:
                    workers.share(self._job)
                    self._finish(workers)
        except WorkersLost as loss:
            self._note(str(loss))
        if len(records) == self._count:
            journal.discard()
        elif records and not journal.failure:
            self._note("Finished resamples are kept: the same command goes on from them.")
        if journal.failure:
            self._note(journal.failure)
        ordered = [record for _, record in sorted(records.items())]
        refused = [record["reason"] for record in ordered if record["status"] == "refused"]
        if 2 * len(refused) > self._count:
            raise InputError(f"over half of the resamples cannot be used. The first: {refused[0]}")
        if failed := [record["reason"] for record in ordered if not record["graph"]]:
            self._note(
                f"{len(failed):,} resamples gave no graph, and are not counted. "
                f"The first: {failed[0]}"
            )
        return ordered

    def _stands(self, record: Record) -> bool:
        """Whether an earlier run's resample counts: one that met a limit may now get further."""
        has_more = any(now > then for now, then in zip(self._limits, record["limits"], strict=True))
        met_limit = record["status"] in ("limit", "unknown")
        return record["number"] < self._count and not (met_limit and has_more)

    def _finish(self, workers: Workers) -> None:
        budget, records = self._budget, self._records
        waiting = [number for number in reversed(range(self._count)) if number not in records]
        note_due = time.monotonic() + _SECONDS_BEFORE_WAITING_NOTE
        while len(records) < self._count and not budget.spent():
            slots = workers.slots()
            if not slots and time.monotonic() > note_due:
                self._note("The scheduler has no workers; waiting for one to join.")
                note_due = math.inf
            while waiting and len(workers.running()) < _QUEUED_A_SLOT * slots:
                workers.submit(waiting.pop(), self._options.seconds)
            for record in workers.finished():
                # The resamples are all of one size, so the rest would fare no better.
                if record.get("lacks_memory") and not any(r["graph"] for r in records.values()):
                    raise MemoryRefused(f"in a resample, {record['reason']}")
                records[record["number"]] = record | {"limits": self._limits}
                self._journal.add(records[record["number"]])
            budget.report(f"resampling: {len(records):,} of {self._count:,} done")


def _working_bytes(data: Data) -> int:
    """About the most that a worker holds: the table and its resample, and the score's features."""
    features = sum(max(1, min(len(c.levels), MOST_CONTRASTS)) for c in all_columns(data))
    return 2 * bytes_to_resample(data) + 4 * 8 * data.rows * features
