"""A Dask data frame, whose partitions are summarised where they are."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import pandas as pd

from formula_repl.errors import RxError, optional_import
from formula_repl.io.progress import Progress
from formula_repl.numerics.solver.blocks import Summary
from formula_repl.values.dataset import Dataset, merged, summarise_block
from formula_repl.values.frame import Frame

# Summaries merge in a tree, so that no one task holds them all.
_MERGED_AT_ONCE = 8

Convert = Callable[[pd.DataFrame], Frame]


class DaskDataset(Dataset):
    """Each pass is one task graph, run by whichever scheduler is active."""

    def __init__(self, table: Any, convert: Convert) -> None:
        frames = optional_import("dask.dataframe", "a Dask data frame", '"dask[dataframe]"')
        if not isinstance(table, frames.DataFrame):
            raise RxError(
                f"a Dask {type(table).__name__} cannot be used as an R value",
                hint='Make it a column of the data frame and give its name, as in weights="w".',
            )
        self._table, self._convert = table.rename(columns=str), convert
        super().__init__(list(self._table.columns))

    def total(
        self, columns: Sequence[str], summarise: Callable[[Frame], Summary | None], purpose: str
    ) -> Summary | None:
        from dask.delayed import delayed

        summarise_partition = delayed(partial(_summarise_partition, self._convert, summarise))
        partitions = self._table[list(columns)].to_delayed()
        tasks = leaves = [
            summarise_partition(rows, number) for number, rows in enumerate(partitions)
        ]
        while len(tasks) > 1:
            starts = range(0, len(tasks), _MERGED_AT_ONCE)
            tasks = [delayed(_merge)(*tasks[start : start + _MERGED_AT_ONCE]) for start in starts]
        with Progress(purpose, len(leaves), "partitions") as progress:
            total: Summary | None = _computed(tasks[0], leaves, progress)
        return total

    def head(self, count: int | None) -> Frame:
        rows = self._table.compute() if count is None else self._table.head(count, npartitions=-1)
        return self._convert(rows)

    def count_rows(self) -> int:
        return len(self._table)

    def outline(self) -> list[str]:
        count = self._table.npartitions
        return [
            f"Dask data frame with {count} partition{'s' * (count != 1)}",
            f"{len(self.names)} columns",
            *(f"{name}: {dtype}" for name, dtype in self._table.dtypes.items()),
        ]


def _summarise_partition(
    convert: Convert, summarise: Callable[[Frame], Summary | None], rows: pd.DataFrame, number: int
) -> Summary | None:
    block = convert(rows.reset_index(drop=True))
    return summarise_block(summarise, block, f"in partition {number}")


def _merge(*summaries: Summary | None) -> Summary | None:
    return reduce(merged, summaries)


def _computed(whole: Any, leaves: list[Any], progress: Progress) -> Any:
    """Compute `whole` on the active scheduler, counting the `leaves` as they finish."""
    from dask.base import get_scheduler
    from dask.callbacks import Callback
    from dask.delayed import delayed

    client = getattr(get_scheduler(collections=[whole]), "__self__", None)
    if client is not None and hasattr(client, "scheduler_info"):
        from distributed import as_completed

        # A cluster calls nothing back, so each leaf gets a tiny task to wait for.
        result, *signals = client.compute([whole, *map(delayed(bool), leaves)])
        for count, _ in enumerate(as_completed(signals), 1):
            progress.reach(count)
        return result.result()
    waiting = {leaf.key for leaf in leaves}

    def finished(key: object, *_state: object) -> None:
        waiting.discard(key)
        progress.reach(len(leaves) - len(waiting))

    with Callback(posttask=finished):
        return whole.compute()
