import pickle
import struct
from dataclasses import replace

import numpy as np
import pytest

from amrclassify.errors import InputError
from amrtrain import corpora
from amrtrain.examples import load_examples

PLANES = np.random.default_rng(0).standard_normal((3, 2, 128)).astype(np.float32)
WINDOWS = PLANES[:, 0] + 1j * PLANES[:, 1]


@pytest.fixture(scope="module")
def examples():
    return corpora.generate("rml2016a", 2, seed=0)


@pytest.mark.parametrize("name", ["set.npz", "set.pkl", "set.dat"])
def test_a_set_survives_its_file(tmp_path, examples, name):
    examples.save(tmp_path / name)
    loaded = load_examples(tmp_path / name)
    for array in ("windows", "label", "snr", "signal"):
        assert np.array_equal(getattr(loaded, array), getattr(examples, array))


def test_an_existing_rml_script_reads_our_pickle(tmp_path, examples):
    examples.save(tmp_path / "set.pkl")
    keyed = pickle.loads((tmp_path / "set.pkl").read_bytes(), encoding="latin1")
    assert len(keyed) == 220
    assert {(type(label), type(snr)) for label, snr in keyed} == {(str, int)}
    planes = keyed["QPSK", 4]
    assert (planes.shape, planes.dtype) == ((2, 2, 128), np.float32)
    expected = examples.windows[(examples.label == "QPSK") & (examples.snr == 4)]
    assert np.array_equal(planes[:, 0] + 1j * planes[:, 1], expected)


@pytest.mark.parametrize("binary", [False, True])
def test_a_python_2_pickle_is_read(tmp_path, binary):
    data = PLANES.tobytes()
    string = b"T" + struct.pack("<i", len(data)) + data if binary else b"S" + repr(data)[1:].encode() + b"\n"
    (tmp_path / "old.pkl").write_bytes(
        b"(d(S'QPSK'\nI-2\ntcnumpy.core.multiarray\n_reconstruct\n(cnumpy\nndarray\n(I0\ntS'b'\ntR"
        b"(I1\n(I3\nI2\nI128\ntcnumpy\ndtype\n(S'f4'\nI0\nI1\ntR(I3\nS'<'\nNNNI-1\nI-1\nI0\ntbI00\n" + string + b"tbs."
    )
    assert np.array_equal(pickle.loads((tmp_path / "old.pkl").read_bytes(), encoding="latin1")["QPSK", -2], PLANES)
    loaded = load_examples(tmp_path / "old.pkl")
    assert np.array_equal(loaded.windows, WINDOWS)
    assert (list(loaded.label), list(loaded.snr)) == (["QPSK"] * 3, [-2] * 3)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("planes", [PLANES, np.asfortranarray(PLANES), PLANES.astype(">f8")], ids=["C", "F", "big"])
def test_a_python_3_pickle_is_read(tmp_path, protocol, planes):
    (tmp_path / "new.pkl").write_bytes(pickle.dumps({(b"WBFM", np.int64(6)): planes}, protocol))
    loaded = load_examples(tmp_path / "new.pkl")
    assert np.array_equal(loaded.windows, WINDOWS)
    assert (loaded.label[0], loaded.snr[0]) == ("WBFM", 6)


def test_a_pickle_cannot_run_code(tmp_path):
    class Creates:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    (tmp_path / "set.pkl").write_bytes(pickle.dumps({("QPSK", 0): Creates()}))
    with pytest.raises(InputError, match="only NumPy arrays"):
        load_examples(tmp_path / "set.pkl")
    assert not (tmp_path / "created").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        pickle.dumps({("QPSK", 0): PLANES})[:-99],
        pickle.dumps({}),
        pickle.dumps([PLANES]),
        pickle.dumps({("QPSK", 0): PLANES[..., :64]}),
        pickle.dumps({("QPSK", 0): PLANES.astype(object)}),
    ],
    ids=["empty", "cut short", "no keys", "a list", "short windows", "objects"],
)
def test_other_pickles_are_refused(tmp_path, content):
    (tmp_path / "set.pkl").write_bytes(content)
    with pytest.raises(InputError, match="not an RML2016 pickle"):
        load_examples(tmp_path / "set.pkl")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"windows": WINDOWS.real}, "complex window"),
        ({"windows": WINDOWS * np.nan}, "NaN"),
        ({"snr": [0]}, "do not match"),
        ({"snr": ["high"] * 3}, "do not match"),
        ({"label": np.array([{}] * 3)}, "not a readable"),
        ({"origin": '{"format_version": 99}'}, "upgrade"),
    ],
)
def test_a_malformed_npz_is_refused(tmp_path, change, cause):
    np.savez(tmp_path / "set.npz", **{"windows": WINDOWS, "label": ["QPSK"] * 3, "snr": [0] * 3} | change)
    with pytest.raises(InputError, match=cause):
        load_examples(tmp_path / "set.npz")


def test_a_set_that_deepsigs_layout_would_damage_is_not_written(tmp_path, examples):
    with pytest.raises(InputError, match=r"\.npz"):
        replace(examples, signal=examples.signal // 2).save(tmp_path / "set.pkl")
    assert not list(tmp_path.iterdir())
