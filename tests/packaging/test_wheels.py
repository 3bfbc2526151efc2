"""What `uv build` makes. It builds each wheel from its sdist."""

import tarfile
import zipfile
from pathlib import Path

from packaging.metadata import Metadata

from tests.packaging.workspace import VERSION, each_package, needs_registry, project_files

pytestmark = [needs_registry, each_package]


def stem(package):
    return f"{package.name.replace('-', '_')}-{VERSION}"


def test_the_wheel_holds_every_source_file_and_complete_metadata(package, clone):
    folder, info = clone / package.folder.name, f"{stem(package)}.dist-info"
    with zipfile.ZipFile(clone / "dist" / f"{stem(package)}-py3-none-any.whl") as wheel:
        files = [Path(name) for name in wheel.namelist() if not name.startswith(info)]
        metadata = Metadata.from_email(wheel.read(f"{info}/METADATA"), validate=True)
        assert wheel.read(f"{info}/licenses/LICENSE") == (clone / "LICENSE").read_bytes()
    assert sorted(files) == project_files(folder / "src")
    assert {Path(file.parts[0], "py.typed") for file in files} <= set(files)
    assert (metadata.license_expression, metadata.requires_python) == ("MIT", ">=3.11")
    assert metadata.summary and metadata.author and metadata.keywords and "Typing :: Typed" in metadata.classifiers
    assert metadata.description_content_type == "text/markdown"
    assert metadata.description.strip() == (folder / "README.md").read_text().strip()


def test_the_sdist_holds_the_packages_folder_and_no_more(package, clone):
    with tarfile.open(clone / "dist" / f"{stem(package)}.tar.gz") as sdist:
        files = {Path(name).relative_to(stem(package)) for name in sdist.getnames()}
    assert files - {Path("PKG-INFO"), Path(".gitignore")} == set(project_files(clone / package.folder.name))
