"""Writes checkpoints that Kiln would not, with checksums that are right."""

import json
import math

import xxhash
import zstandard
from mpi.format_reader import ENTRY, RAW, SHUFFLED, boxes_of, checksum, dtype_of, index_hash


def box_list(boxes):
    return ", ".join(" ".join(map(str, box)) for box in boxes)


def write_metadata(directory, metadata):
    sealed = {**metadata, "checksum": checksum(metadata)}
    (directory / "metadata.json").write_text(json.dumps(sealed, separators=",:"))


def write_index(directory, metadata, entries):
    """Also writes the metadata, which covers the index."""
    index = b"".join(ENTRY.pack(*entry) for entry in entries)
    (directory / "blocks.idx").write_bytes(index)
    described = {"size": len(index), "hash": index_hash(index)}
    write_metadata(directory, {**metadata, "index": described})


def _blocks(metadata, field, array):
    ndim, size = array.ndim, metadata["block_size"]
    boxes = [box[1:] for box in boxes_of(metadata["rank_maps"][field["rank_map"]])]
    for box in boxes if metadata["layout"] == "sharded" else [[0] * ndim + field["shape"]]:
        piece = array[tuple(slice(start, start + count) for start, count in zip(box, box[ndim:]))]
        stream = piece.astype(dtype_of(field)).tobytes(field["order"])
        yield from (stream[n * size:(n + 1) * size] for n in range(math.ceil(len(stream) / size)))


def _encode(block, codec, element):
    width = element if codec == SHUFFLED else 1
    whole = len(block) // width * width
    planes = b"".join(block[byte:whole:width] for byte in range(width)) + block[whole:]
    stored = zstandard.compress(planes)
    return (codec, stored) if codec != RAW and len(stored) < len(block) else (RAW, block)


def write(directory, metadata, arrays, codec=RAW):
    """Stores the fields as `metadata` describes them, without loss, and with no alignment."""
    files, entries = {}, []
    for field in metadata["fields"]:
        array = arrays[field["name"]]
        is_global = metadata["layout"] == "global"
        name = f"fields/{field['name']}.bin" if is_global else "shards/000000.bin"
        file = files.setdefault(name, bytearray())
        for block in _blocks(metadata, field, array):
            used, stored = _encode(block, codec, array.itemsize)
            digest = xxhash.xxh3_64_intdigest(block)
            entries.append((len(file), digest, len(stored), len(files) - 1, used, 0))
            file += stored
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    listed = [{"name": name, "size": len(content)} for name, content in files.items()]
    write_index(directory, {**metadata, "files": listed}, entries)
