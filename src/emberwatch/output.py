"""Where results go."""

from pathlib import Path

from emberwatch.errors import EmberwatchError


def claim_folder(folder: Path) -> None:
    """Before minutes of work, makes sure that they can be saved and will overwrite nothing."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise EmberwatchError(f"{folder}: already exists; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
