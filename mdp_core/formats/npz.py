"""Named arrays and a JSON header in one `.npz` file. Nothing in it is pickled, so reading runs no code."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

MAX_BYTES = 2_000_000_000  # unpacked


def pack(header: Mapping[str, Any], arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    members: dict[str, Any] = {"header": np.array(json.dumps(header)), **arrays}
    if any(np.asarray(member).dtype.hasobject for member in members.values()):
        raise ValueError("only arrays of numbers or text can be saved")
    # np.savez_compressed writes the same format, but takes four times as long for a sixth less.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, member in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, member, allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    """Raises ValueError if `data` is not from `pack`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        return dict(json.loads(arrays.pop("header").item())), arrays
    except Exception as error:  # a damaged archive fails in zipfile, zlib, NumPy or json, each in its own way
        raise ValueError(str(error)) from error
