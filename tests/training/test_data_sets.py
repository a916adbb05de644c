import pickle
import shutil
import struct
import tarfile
from dataclasses import replace

import numpy as np
import pytest
import scipy.io.wavfile
import torch

from amrclassify.errors import InputError
from amrclassify.models.catalogue import locate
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
        pickle.dumps({("QPSK", 0): PLANES})[:-99],
        pickle.dumps({}),
        pickle.dumps([PLANES]),
        pickle.dumps({("QPSK", 0): PLANES[..., :64]}),
        pickle.dumps({("QPSK", 0): PLANES.astype(object)}),
    ],
    ids=["cut short", "no keys", "a list", "short windows", "objects"],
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
        ({"label": np.array(["QPSK"] * 3, object)}, r"`label` holds Python objects; convert it with \.astype"),
        ({"label": np.eye(3)}, "`label` is float64 of shape"),
        ({"windows": WINDOWS[:, :127]}, "128 or more"),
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


LONG = np.random.default_rng(1).standard_normal((3, 300, 2)).astype(np.float32)
LONG_COMPLEX = LONG[..., 0] + 1j * LONG[..., 1]


@pytest.mark.parametrize("stored", [LONG_COMPLEX, LONG, LONG.transpose(0, 2, 1), np.asfortranarray(LONG_COMPLEX)])
def test_long_examples_become_runs_of_windows(tmp_path, stored):
    np.savez_compressed(tmp_path / "set.npz", windows=stored, label=[[7], [7], [2]])
    loaded = load_examples(tmp_path / "set.npz")
    assert np.array_equal(loaded.windows.reshape(3, 256), LONG_COMPLEX[:, :256])
    assert [list(part) for part in loaded.transmissions()] == [[0, 2, 4], [2, 2, 2]]
    assert list(loaded.truth()[0]) == ["7", "7", "2"] and np.isnan(loaded.snr).all()


def test_arrays_under_other_names_are_listed(tmp_path):
    np.savez(tmp_path / "set.npz", X=WINDOWS, y=[0, 1, 1])
    with pytest.raises(InputError, match=r"its arrays are X, y.*`windows` and `label`"):
        load_examples(tmp_path / "set.npz")


def tar_of_itself(path):
    with tarfile.open(path, "w:bz2") as archive:
        archive.add(__file__, "RML2016.10a_dict.pkl")


@pytest.mark.parametrize("name", ["set.npz", "set.dat"])
@pytest.mark.parametrize(
    ("write", "kind"),
    [
        (lambda path: path.touch(), "empty"),
        (lambda path: path.mkdir(), "a folder"),
        (lambda path: WINDOWS.tofile(path), "raw samples"),
        (lambda path: np.lib.format.write_array(path.open("wb", 0), WINDOWS), "a single NumPy array"),
        (lambda path: torch.save({"windows": torch.ones(3)}, path), "a PyTorch checkpoint"),
        (lambda path: scipy.io.savemat(str(path), {"windows": WINDOWS}, appendmat=False), "a MATLAB file"),
        (lambda path: scipy.io.wavfile.write(path, 8000, PLANES[0].T), "a WAV recording"),
        (lambda path: shutil.copy(locate("conv-rml"), path), "a model file"),
        (tar_of_itself, "an archive"),
        (lambda path: path.write_text("label,i,q\nQPSK,0.1,0.2\n"), "text"),
        (lambda path: path.write_text("<!DOCTYPE html><title>Sign in</title>"), "a web page"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "a Git LFS pointer"),
    ],
)
def test_a_wrong_kind_of_file_is_named(tmp_path, name, write, kind):
    write(tmp_path / name)
    with pytest.raises(InputError, match=f"is {kind}.*, not a data set") as refusal:
        load_examples(tmp_path / name)
    assert "pickle" not in str(refusal.value)
