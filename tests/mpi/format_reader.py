"""A second reader of checkpoints, which follows doc/format.md and shares no code with Kiln."""

import json
import math
import struct

import numpy
import xxhash
import zstandard

ENTRY = struct.Struct("<QQIIII")
SECTION = 1 << 20
RAW, COMPRESSED, SHUFFLED, QUANTIZED = range(4)


def canonical(item):
    if isinstance(item, dict):
        keys = sorted(item, key=str.encode)
        members = b"".join(canonical(key) + canonical(item[key]) for key in keys)
        return struct.pack("<cQ", b"o", len(item)) + members
    if isinstance(item, list):
        return struct.pack("<cQ", b"a", len(item)) + b"".join(map(canonical, item))
    if isinstance(item, str):
        return struct.pack("<cQ", b"s", len(item.encode())) + item.encode()
    if item is None or isinstance(item, bool):
        return struct.pack("<cQ", b"l", 2 if item is None else item)
    return struct.pack("<cd", b"n", item)


def index_hash(index):
    combined = 0
    for number, start in enumerate(range(0, max(len(index), 1), SECTION)):
        combined ^= xxhash.xxh3_64_intdigest(index[start:start + SECTION], seed=number)
    return f"{combined:016x}"


def checksum(metadata):
    content = {key: value for key, value in metadata.items() if key != "checksum"}
    return xxhash.xxh3_64_hexdigest(canonical(content))


def dtype_of(field):
    if field["dtype"] == "record":
        return numpy.dtype(f"V{field['record_size']}")
    return numpy.dtype(field["dtype"]).newbyteorder(field["byte_order"])


def with_defaults(field):
    ndim, size = len(field["shape"]), math.prod(field["shape"]) * dtype_of(field).itemsize
    usual = dict(kind="field", origin=[0] * ndim, spacing=[1] * ndim, non_finite=0)
    return {**usual, "stored_bytes": size, **field}


def boxes_of(rank_map):
    return [[int(word) for word in box.split()] for box in rank_map["boxes"].split(",") if box]


def decompress(frames):
    content = b""
    while frames:
        frame = zstandard.ZstdDecompressor().decompressobj()
        content += frame.decompress(frames)
        frames = frame.unused_data
    return content


def unshuffle(data, width):
    whole = len(data) // width * width
    return numpy.frombuffer(data[:whole], "u1").reshape(width, -1).T.tobytes() + data[whole:]


def dequantize(data, field, cells):
    base, step = struct.unpack_from("<dd", data)
    width = {"16bit": 2, "bound": 4}[field["lossy"]]
    exact_at = 16 + cells * width
    z = numpy.frombuffer(unshuffle(data[16:exact_at], width), f"<u{width}").astype("i8")
    codes = numpy.cumsum((z >> 1) ^ -(z & 1)) % 2 ** (8 * width)
    block = numpy.where(codes == 0, 0.0, base + (codes - 2) * step).astype(dtype_of(field))
    block[codes == 1] = numpy.frombuffer(data[exact_at:], block.dtype)
    return block.tobytes()


def decode(stored, codec, field, size):
    element = dtype_of(field).itemsize
    if codec == RAW:
        return stored
    assert len(stored) < size
    if codec == COMPRESSED:
        return decompress(stored)
    if codec == SHUFFLED:
        return unshuffle(decompress(stored), element if element <= 64 else 8)
    assert codec == QUANTIZED
    return dequantize(decompress(stored), field, size // element)


def decode_value(value):
    if value["dtype"] == "text":
        return value["data"]
    dtype = numpy.dtype(value["dtype"])
    part = numpy.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype
    numbers = [
        numpy.array(int(item, 16), f"u{part.itemsize}") if isinstance(item, str)
        else numpy.array(item, part)
        for item in value["data"]
    ]
    return numpy.frombuffer(b"".join(number.tobytes() for number in numbers), dtype)


class Checkpoint:
    """Reads and checks all of a checkpoint into `fields` and `values`."""

    def __init__(self, path):
        self.metadata = metadata = json.loads((path / "metadata.json").read_text("utf-8-sig"))
        assert metadata["checksum"] == checksum(metadata)
        assert (metadata["format"], metadata["version"]) == ("kiln", 1)
        assert set(metadata["features"]) <= {"shards", "zstd", "lossy"}

        index = (path / "blocks.idx").read_bytes()
        assert metadata["index"] == {"size": len(index), "hash": index_hash(index)}
        self.entries = list(ENTRY.iter_unpack(index))
        self._unread = iter(self.entries)
        self._files = [(path / file["name"]).read_bytes() for file in metadata["files"]]
        assert [len(data) for data in self._files] == [file["size"] for file in metadata["files"]]

        self.fields = {field["name"]: self._read_field(field) for field in metadata["fields"]}
        self.values = {value["name"]: decode_value(value) for value in metadata["values"]}
        assert next(self._unread, None) is None

    def _pieces(self, field):
        if self.metadata["layout"] == "global":
            return [([0] * len(field["shape"]), field["shape"])]
        rank_map = self.metadata["rank_maps"][field["rank_map"]]
        ndim = rank_map["ndim"]
        return [(box[1:1 + ndim], box[1 + ndim:]) for box in boxes_of(rank_map)]

    def _read_field(self, field):
        array = numpy.zeros(field["shape"], dtype_of(field), order=field["order"])
        block_size = self.metadata["block_size"]
        stored_bytes = 0
        for start, count in self._pieces(field):
            stream = b""
            piece_bytes = math.prod(count) * array.itemsize
            while size := min(block_size, piece_bytes - len(stream)):
                offset, digest, length, file, codec, zero = next(self._unread)
                block = decode(self._files[file][offset:offset + length], codec, field, size)
                assert (len(block), xxhash.xxh3_64_intdigest(block), zero) == (size, digest, 0)
                stream += block
                stored_bytes += length
            box = tuple(slice(low, low + extent) for low, extent in zip(start, count))
            array[box] = numpy.frombuffer(stream, array.dtype).reshape(count, order=field["order"])
        assert stored_bytes == with_defaults(field)["stored_bytes"]
        return array
