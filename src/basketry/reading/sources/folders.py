"""The files that make up a folder of Parquet."""

import itertools
from pathlib import Path

from basketry._util.display import counted, listed
from basketry.data.notes import Note
from basketry.errors import InputError
from basketry.reading.sources.text import File

PARQUET_START = b"PAR1"
#: What marks a folder as a table with a log of changes, and how to open such a table.
_LOGGED_TABLES = {
    "_delta_log": ("a Delta", "Polars' scan_delta"),
    "metadata/*.metadata.json": ("an Iceberg", "Polars' scan_iceberg"),
    ".hoodie": ("a Hudi", "a reader of Hudi"),
}


def parquet_files(folder: Path) -> list[File]:
    """The files of a data set, whatever they are called. The first has a note on any others in the folder."""
    _refuse_logged_table(_table_root(folder))
    files, others = [], []
    for path in _visible_files(folder):
        file = File(path.relative_to(folder).as_posix(), path)
        if _is_parquet(file):
            files.append(file)
        elif path.stat().st_size:  # Some stores mark a folder with an empty file.
            others.append(file.name)
    if not files:
        raise InputError(f'{folder} is a folder. Name the files in it, as in "{folder / "*.csv"}".')
    for file in files:
        _check_place(Path(file.name), folder)
    if others:
        fact = f"Passed over {counted(len(others), 'file')} in the folder whose format is not Parquet"
        files[0].notes.append(Note(fact, f": {listed(others, 3)}", is_guess=True))
    return files


def _visible_files(folder: Path) -> list[Path]:
    """All files, also in linked folders. Writers keep their own records under names that start with "_" or "."."""
    import pyarrow.fs

    root = folder.resolve()
    try:
        entries = pyarrow.fs.LocalFileSystem().get_file_info(pyarrow.fs.FileSelector(str(root), recursive=True))
    except OSError as error:
        raise InputError(f"Cannot list the folder {folder}: {error}") from None
    paths = sorted(Path(entry.path).relative_to(root) for entry in entries if entry.is_file)
    return [folder / path for path in paths if not any(map(_is_writers_record, path.parts))]


def _is_writers_record(name: str) -> bool:
    return name.startswith(("_", ".")) and "=" not in name


def _is_parquet(file: File) -> bool:
    if file.suffixes[-1:] in ([".parquet"], [".parq"]):  # If it is damaged, reading it says so.
        return True
    with file.open() as stream:
        return stream.read(len(PARQUET_START)) == PARQUET_START


def _check_place(path: Path, folder: Path) -> None:
    """Refuse a file in a subfolder that is no partition: that may hold another table, or an old copy."""
    if all("=" in name for name in path.parent.parts):
        return
    for subfolder in path.parents:
        _refuse_logged_table(folder / subfolder)
    raise InputError(
        f'{folder} has Parquet files in the folder "{path.parent}", which is not named like a partition. '
        f'To read them all as one table, name them: "{folder / "**" / f"*{path.suffix}"}".'
    )


def _table_root(folder: Path) -> Path:
    """The folder above any partitions, and above the "data" in which Iceberg keeps them."""
    folder = folder.absolute()
    root = next(itertools.dropwhile(lambda path: "=" in path.name, [folder, *folder.parents]))
    return root.parent if root.name == "data" and any(root.parent.glob("metadata/*.metadata.json")) else root


def _refuse_logged_table(folder: Path) -> None:
    for mark, (kind, reader) in _LOGGED_TABLES.items():
        if any(folder.glob(mark)):
            raise InputError(
                f"{folder} is {kind} table, whose files may hold rows that were deleted or replaced. "
                f"Open it with {reader}, and pass the frame."
            )
