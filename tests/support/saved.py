"""Recordings as other programs write them, and logs as other programs read them."""

import csv
import json
import struct
import zlib

import numpy as np

from amrclassify import open_recording

NOON = 1706702400  # 2024-01-31 12:00 UTC


def read(path, format=None, channel=None):
    return np.concatenate(list(open_recording(path, format, channel).chunks()))


def write_sigmf(base, datatype, data, fields=(), captures=(), annotations=()):
    fields = {"core:datatype": datatype, "core:version": "1.2.0", "core:sample_rate": 250e3, **dict(fields)}
    path = base.with_suffix(".sigmf-meta")
    path.write_text(json.dumps({"global": fields, "captures": list(captures), "annotations": list(annotations)}))
    base.with_suffix(".sigmf-data").write_bytes(bytes(data))
    return path


def chunk(name, content, length=None):
    return name + struct.pack("<I", len(content) if length is None else length) + content + b"\0" * (len(content) % 2)


def wav_bytes(data, before=b"", after=b"", length=None):
    """Stereo at 16 bits and 48 kHz, with other chunks around the samples, and any stated `length`."""
    layout = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 48000, 192000, 4, 16))
    return chunk(b"RIFF", b"WAVE" + layout + before + chunk(b"data", data, length) + after, length)


def auxi(frequency):
    noon = struct.pack("<8H", 2024, 1, 3, 31, 12, 0, 0, 250)
    return chunk(b"auxi", noon + noon + struct.pack("<I", frequency) + bytes(128))


def kiwi_bytes(data):
    """As `kiwirecorder --kiwi-wav` writes it, with a time stamp before every 512 samples."""
    stamp = chunk(b"kiwi", struct.pack("<BBII", 0, 0, 1000, 0))
    rest = b"".join(stamp + chunk(b"data", data[at : at + 2048]) for at in range(2048, len(data), 2048))
    return wav_bytes(data[:2048], stamp, rest)


def sdriq_bytes(data, bits=16, time=NOON):
    header = struct.pack("<IQQII", 250_000, 10**10, time, bits, 0)
    return header + struct.pack("<I", zlib.crc32(header)) + data


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))
