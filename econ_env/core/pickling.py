"""Keeps shared arrays shared, whatever library stores an env or sends it to another process."""

import copy
import io
import pickle
from typing import Any, Self

import cloudpickle


class PickledWhole:
    """Kernels are bound to an env's arrays. joblib would store each use of one on its own."""

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        _Pickler(file := io.BytesIO()).dump(self)
        return pickle.loads, (file.getvalue(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy shares the user's functions, which pickling would copy too."""
        new = memo[id(self)] = object.__new__(type(self))
        vars(new).update(copy.deepcopy(self.__getstate__(), memo))  # type: ignore[call-overload]
        return new


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, PickledWhole):
            return object.__reduce_ex__(value, pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(value)
