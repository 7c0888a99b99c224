"""Reading a survey file. Each table and array is read when it is first used."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bwsurvey import upgrade
from bwsurvey.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1
AXES = ("host", "device", "access", "working_set")
UNKNOWN_COUNT = -1
MAX_ROWS, MAX_ROWS_PER_BYTE = 100_000_000, 8  # the limits of docs/file-format.md
Rows = slice | NDArray[np.int64]
ALL_ROWS = slice(None)
FEW_ROWS = 32  # HDF5 picks out so many faster than it reads them all
# The columns of /measurements that this package relies on and that the file stores as indexes.
INDEXED = {"host", "device", "access", "status", "level", "model", "size_class", "kernel_id"}


def _plain(value: Any) -> Any:
    """An attribute as a Python value, with None for unknown text."""
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return value.encode(errors="replace").decode() or None
    return value


def _checked(dataset: h5py.Dataset) -> h5py.Dataset:
    """A list, whose length is checked before any memory is taken for it."""
    if dataset.ndim != 1:
        raise ValueError("it is not a list")
    per_byte = MAX_ROWS_PER_BYTE if dataset.dtype.kind in "iuf" else 1
    if len(dataset) > per_byte * dataset.file.id.get_filesize():
        raise ValueError(f"it claims {len(dataset):,} rows, more than a file of this size holds")
    if len(dataset) > MAX_ROWS and dataset.parent.name != "/samples":
        raise ValueError(f"it has more than {MAX_ROWS:,} rows")
    return dataset


def _values(dataset: h5py.Dataset, rows: Rows = ALL_ROWS) -> Any:
    if not isinstance(rows, slice) and 0 < len(rows) <= FEW_ROWS:
        wanted, places = np.unique(rows, return_inverse=True)
        return _checked(dataset)[wanted][places]
    return _checked(dataset)[:][rows]


def _texts(dataset: h5py.Dataset, rows: Rows = ALL_ROWS) -> Any:
    """Each distinct text is decoded once, and then shared."""
    codes, distinct = pd.factorize(_values(dataset, rows))
    texts = [text.decode("utf-8", "replace") or None for text in distinct.tolist()]
    return np.array(texts, object)[codes]


def _categorical(names: Any, indexes: Any) -> "pd.Categorical[str]":
    codes, distinct = pd.factorize(names)
    if len(distinct) < len(names):
        indexes = codes.astype(np.min_scalar_type(-len(names)))[indexes]
    return pd.Categorical.from_codes(indexes, pd.Index(distinct, dtype=str), validate=False)


def _stored(dataset: h5py.Dataset, rows: Rows) -> Any:
    """A categorical for indexes, objects for text, and numbers as the file has them."""
    if "names" in dataset.attrs:
        names, indexes = (
            _texts(dataset.file[_plain(dataset.attrs["names"])]),
            _values(dataset, rows),
        )
        if len(indexes) and not 0 <= indexes.min() <= indexes.max() < len(names):
            raise ValueError("it has an index that names nothing")
        return _categorical(names, indexes)
    if h5py.check_string_dtype(dataset.dtype):
        return _texts(dataset, rows)
    if dataset.name.removeprefix("/measurements/") in INDEXED:
        raise ValueError("it has no 'names' attribute to say what its indexes stand for")
    return _values(dataset, rows)


def _with_missing(values: Any) -> Any:
    if values.dtype.kind == "i":
        return pd.arrays.IntegerArray(values.astype(np.int64, copy=False), values == UNKNOWN_COUNT)
    return values


def _whole(name: str) -> "cached_property[pd.DataFrame]":
    return cached_property(lambda survey: survey.table(name))


class Survey:
    """An open survey file. Unknown values are missing ones; units are bytes and nanoseconds."""

    runs = _whole("runs")
    labels = _whole("labels")
    hosts = _whole("hosts")  # a row for each host in each run
    devices = _whole("devices")
    measurements = _whole("measurements")
    samples = _whole("samples")  # its `measurement` is a row of `measurements`
    verdicts = _whole("verdicts")  # what `bwsurvey check` says with its defaults
    cohorts = _whole("cohorts")  # those that decide verdicts
    observations = _whole("observations")  # what was judged in each run, and against what
    quantities = _whole("quantities")  # the unit and the better direction of each

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._file = self._open()
        self._columns: dict[tuple[str, str], Any] = {}
        try:
            with self._reading("its attributes"):
                self.attrs: dict[str, Any] = {k: _plain(v) for k, v in self._file.attrs.items()}
            self._check_version()
        except InputError:
            self.close()
            raise

    def _error(self, cause: str) -> InputError:
        return InputError(f"cannot read {self.path}: {cause}")

    def _open(self) -> h5py.File:
        if not self.path.is_file():
            raise self._error("it is not a plain file" if self.path.exists() else "no such file")
        try:
            if not h5py.is_hdf5(self.path):
                raise self._error("it is not an HDF5 file; 'bwsurvey import' reads CSV")
            try:
                # Locks fail on many Lustre and NFS mounts, and a survey never changes in place.
                return h5py.File(self.path, "r", locking=False)
            except OSError:
                # HDF5 insists on the same locking where this process has the file open already.
                return h5py.File(self.path, "r")
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else "it is truncated or damaged"
            raise self._error(cause) from error

    def _check_version(self) -> None:
        version = self.attrs.get("format_version")
        if not isinstance(version, int) or version < 1:
            raise self._error("it is an HDF5 file, but not a survey: it has no format_version")
        if version > FORMAT_VERSION:
            raise self._error(
                f"it has the newer format version {version}, "
                f"and this package reads up to {FORMAT_VERSION}"
            )

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        if not self._file:
            raise self._error("it has been closed")
        try:
            yield
        except InputError:
            raise
        except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
            raise self._error(f"{what} is missing or damaged ({error})") from error

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<bwsurvey.Survey {str(self.path)!r}>"

    def has_table(self, name: str) -> bool:
        return self.has_column(name, "row")

    def has_column(self, table: str, column: str) -> bool:
        with self._reading(f"/{table}"):
            return f"{table}/{column}" in self._file

    def table(
        self,
        name: str,
        columns: Sequence[str] | None = None,
        rows: Rows = ALL_ROWS,
        keep: bool = False,
    ) -> pd.DataFrame:
        """A fresh copy of a table, or of some of its columns or rows, which is quicker. With
        `keep`, the columns stay in memory for the next call."""
        if name in upgrade.TABLES and not self.has_table(name):
            table = upgrade.TABLES[name](self).iloc[rows].reset_index(drop=True)
            return table if columns is None else table[list(columns)]
        with self._reading(f"/{name}"):
            group = self._file[name]
            lacking = {k: v for k, v in upgrade.COLUMNS.get(name, {}).items() if k not in group}
            wanted = [k for k in [*group, *lacking] if k != "row"] if columns is None else columns
        data = {}
        for column in wanted:
            with self._reading(f"/{name}/{column}"):
                if column in lacking:
                    values = lacking[column](self)
                    is_real = values.dtype.kind == "f"
                    data[column] = (values if is_real else values.astype("Int64")).array[rows]
                elif keep or (name, column) in self._columns:
                    data[column] = _with_missing(self.column(name, column)[rows].copy())
                else:
                    data[column] = _with_missing(_stored(group[column], rows))
        with self._reading(f"/{name}"):
            return pd.DataFrame(data, copy=False)

    def column(self, table: str, name: str) -> Any:
        """One column, read once and shared, so it must not be changed. It is a numpy array with -1
        for an unknown count, or a categorical where the file has indexes."""
        if (table, name) not in self._columns:
            if name in upgrade.COLUMNS.get(table, {}) and not self.has_column(table, name):
                values = self.table(table, [name])[name].to_numpy(np.int64, na_value=UNKNOWN_COUNT)
            else:
                with self._reading(f"/{table}/{name}"):
                    values = _stored(self._file[table][name], ALL_ROWS)
            self._columns[table, name] = values
        return self._columns[table, name]

    def _array(self, name: str, axes: Sequence[str]) -> "xr.DataArray":
        import xarray as xr  # slow to load, and no command needs it

        with self._reading(f"/{name}"):
            scales = {axis: self._file[axis] for axis in axes}
            coords = {k: _values(v) if k == "working_set" else _texts(v) for k, v in scales.items()}
            dataset = self._file[name]
            if dataset.shape != tuple(map(len, coords.values())):
                raise ValueError("its shape is not that of its scales")
            attrs = {key: _plain(dataset.attrs[key]) for key in ("units", "description")}
            return xr.DataArray(dataset[...], coords, axes, name, attrs)

    @cached_property
    def bandwidth(self) -> "xr.DataArray":
        """[host, device, access, working_set]: attempt 1 of each host's latest run."""
        return self._array("bandwidth", AXES)

    @cached_property
    def memory_bandwidth(self) -> "xr.DataArray":
        """[host, device, access]: the same at the largest working set, unless that is cached."""
        return self._array("memory_bandwidth", AXES[:3])

    @cached_property
    def incidents(self) -> pd.DataFrame:
        """Findings that share a shape, the most harmful first. Empty for a file of 0.1.0."""
        if self.has_table("incidents"):
            incidents = self.table("incidents")
            return incidents if self.has_table("observations") else upgrade.by_harm(incidents)
        return pd.DataFrame(
            columns=["incident", "hosts", "host_count", "verdict", "cause", "detail"]
        )

    @cached_property
    def remarks(self) -> pd.DataFrame:
        """What is amiss on like hosts alike. Empty for a file from before they were kept."""
        return self.table("remarks") if self.has_table("remarks") else pd.DataFrame()

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Each transfer of the network rounds. Empty where there were none."""
        return self.table("pairs") if self.has_table("pairs") else pd.DataFrame()

    @cached_property
    def figures(self) -> pd.DataFrame:
        """Each deciding probe of each device, with what it was held against."""
        figures = self.table("figures")
        with self._reading("/figures/measurement"):
            rows = figures["measurement"].to_numpy(np.int64)
            names = ("host", "device", "access", "kernel_id")
            keys = pd.DataFrame({name: self.column("measurements", name)[rows] for name in names})
        return pd.concat([keys, figures], axis=1)


def open(path: str | os.PathLike[str]) -> Survey:
    """Opens a survey file. Raises InputError where it is not one."""
    return Survey(path)
