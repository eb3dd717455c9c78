"""Says where this package's OpenCL loader is, for build scripts. Importing it loads nothing."""

from pathlib import Path

__all__ = ["library_directory", "library_path"]


def library_directory() -> Path:
    """The directory to give the linker for `-lOpenCL`. It also holds `pkgconfig/` and `cmake/`."""
    return Path(__file__).resolve().parent / "loader"


def library_path() -> Path:
    """The path of `libOpenCL.so.1`."""
    return library_directory() / "libOpenCL.so.1"
