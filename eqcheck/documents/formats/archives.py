"""Opens an arXiv `.tar.gz` or an Overleaf `.zip` in memory. Nothing is written to the disk."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from eqcheck.symbolic.errors import InputError

MAX_ARCHIVE_BYTES = 200_000_000
"""Both packed and unpacked. The pictures in a zip file are not unpacked, and do not count."""
MAX_MEMBERS = 10_000

_ZIP, _GZIP, _TAR = b"PK\x03\x04", b"\x1f\x8b", b"ustar"
_TAR_MARK_OFFSET = 257
_PICTURES = (".pdf", ".png", ".jpg", ".jpeg", ".eps", ".ps", ".svg", ".gif", ".tif", ".tiff", ".mp4")


def is_archive(data: bytes) -> bool:
    """By content, since arXiv's downloads may have no suffix."""
    return data.startswith((_ZIP, _GZIP)) or _is_tar(data)


def _is_tar(data: bytes) -> bool:
    return data.startswith(_TAR, _TAR_MARK_OFFSET) and b"\0" in data[:_TAR_MARK_OFFSET]


def unpacked(path: Path, data: bytes) -> dict[str, bytes]:
    """The regular files by name, without pictures, hidden files, and names that lead out of the archive."""
    import tarfile
    import zipfile
    import zlib

    _check_size(path, len(data))
    try:
        return dict(_zip_members(path, data) if data.startswith(_ZIP) else _tar_members(path, data))
    except InputError:
        raise
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: the archive cannot be opened: {str(error).splitlines()[0]}") from None


def _zip_members(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_count(path, len(archive.infolist()))
        members = [member for member in archive.infolist() if not member.is_dir() and _is_wanted(member.filename)]
        _check_size(path, sum(member.file_size for member in members))
        for member in members:
            # Only for these methods does `zipfile` stop at the size that the member claims.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{path}: the archive's method of compression is not read; unpack it first")
            with archive.open(member) as file:
                yield str(PurePosixPath(member.filename)), file.read(member.file_size)


def _tar_members(path: Path, data: bytes) -> Iterator[tuple[str, bytes]]:
    """The wanted files of a tar archive, which may be gzipped. The limits are checked before each is read."""
    import gzip
    import tarfile

    if data.startswith(_GZIP):
        with gzip.open(io.BytesIO(data)) as packed:
            data = packed.read(MAX_ARCHIVE_BYTES + 1)
        _check_size(path, len(data))
    if not _is_tar(data):
        # arXiv packs a paper of one file without tar.
        yield "main.tex", data
        return
    size = 0
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for count, member in enumerate(archive, 1):
            size += member.size
            _check_count(path, count)
            _check_size(path, size)
            if member.isfile() and _is_wanted(member.name) and (file := archive.extractfile(member)):
                yield str(PurePosixPath(member.name)), file.read()


def _is_wanted(name: str) -> bool:
    path = PurePosixPath(name)
    is_hidden = any(part.startswith((".", "/", "__MACOSX")) or re.search(r"[\\:\0]", part) for part in path.parts)
    return bool(path.parts) and not is_hidden and path.suffix.lower() not in _PICTURES


def _check_size(path: Path, size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise InputError(f"{path}: the archive holds more than the limit of {MAX_ARCHIVE_BYTES // 1_000_000} MB")


def _check_count(path: Path, count: int) -> None:
    if count > MAX_MEMBERS:
        raise InputError(f"{path}: the archive has more than the limit of {MAX_MEMBERS:,} files")
