"""The other callbacks of a `learn` call."""

from collections.abc import Iterator

from stable_baselines3.common.callbacks import BaseCallback


def beside(callback: BaseCallback) -> list[BaseCallback]:
    """All the callbacks that train with this one, in any order or nesting."""
    return list(_within(callback.locals.get("callback")))


def is_due(callback: BaseCallback) -> bool:
    """Whether its next call evaluates or saves the model."""
    every = getattr(callback, "eval_freq", 0) or getattr(callback, "save_freq", 0)
    return every > 0 and (callback.n_calls + 1) % every == 0


def _within(callback: BaseCallback | None) -> Iterator[BaseCallback]:
    if callback is not None:
        yield callback
        children = (getattr(callback, name, None) for name in ("callback", "callback_on_new_best"))
        for inner in (*getattr(callback, "callbacks", ()), *children):
            yield from _within(inner)
