"""Where things are: what ships, inside an installed wheel or in the checkout, and a user's own files."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
SHIPPED = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
DATA = SHIPPED / "data"
KEY_FILES = (".csv", ".tsv", ".txt", ".xlsx")  # an answer key that ends so is a file's name


def users_file(path: str | Path) -> Path:
    """A notebook runs in notebooks/, but JupyterLab gives paths from the top folder. Look there second."""
    from_top = Path("..", path)
    return from_top if Path.cwd().name == "notebooks" and not Path(path).exists() and from_top.exists() else Path(path)
