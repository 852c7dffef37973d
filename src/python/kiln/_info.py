"""One checkpoint in brief."""

from __future__ import annotations

import dataclasses
from datetime import datetime, timedelta, timezone

from . import _structs as c

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclasses.dataclass(frozen=True)
class Info:
    step: int
    time: float
    name: str
    sequence: int  # its place in the order of publication
    created: datetime
    ranks: int  # that wrote it
    bytes: int  # of its data files
    raw_bytes: int  # of its fields in memory
    block_size: int  # bytes that are read and checked together
    non_finite: int
    layout: str  # "global" or "sharded"
    compressed: bool
    lossy: bool
    uuid: str
    run: str
    parent: str
    host: str
    job: str


def info_from(info: c.kiln_info) -> Info:
    members = {field.name: getattr(info, field.name) for field in dataclasses.fields(Info)}
    for name, value in members.items():
        if isinstance(value, bytes):
            members[name] = value.decode(errors="replace")
    members["created"] = _EPOCH + timedelta(seconds=info.created)
    members["layout"] = "sharded" if info.layout == c.LAYOUT_SHARDED else "global"
    return Info(**members)
