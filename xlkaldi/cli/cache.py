"""The `cache` commands."""


def clear() -> None:
    """Delete all cached features. Kaldi stays installed."""
    from xlkaldi.runtime.cache import clear_features

    clear_features()
