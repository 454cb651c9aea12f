"""What a checkpoint's file holds, under any numpy."""

import zipfile

import numpy as np
import pytest

from baselines.storage import checkpoints


def test_only_the_tree_and_its_arrays_are_stored(tmp_path):
    checkpoints.write(tmp_path / "step.npz", {"weights": np.arange(3)})
    with np.load(tmp_path / "step.npz") as stored:
        assert sorted(stored) == ["0", "tree"]


def test_an_array_that_would_need_a_pickle_is_refused(tmp_path):
    with pytest.raises(TypeError, match="arrays and plain data"):
        checkpoints.write(tmp_path / "step.npz", {"weights": np.array([{}])})
    assert not list(tmp_path.iterdir())


def test_the_stray_array_of_an_old_numpy_is_ignored(tmp_path):
    checkpoints.write(file := tmp_path / "step.npz", {"weights": np.arange(3)})
    with np.load(file) as stored:
        arrays = {"allow_pickle": np.array(False), **stored}
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
    assert checkpoints.read(file)["weights"].tolist() == [0, 1, 2]
