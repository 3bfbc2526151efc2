"""A released sample stands for what users have on their disks, so it may never change."""

import pytest

from tests.packaging.test_public_surface import PINNED
from tests.release.conftest import RELEASES
from tests.release.stored import MANIFEST, SAMPLES, digest, manifest_of

MANIFEST_DIGESTS = {"28bb54d": "cc4a93796e67bfaf937d5732c09dba974fa17b21383d76bc8e762381cb96bc00"}


def test_every_release_still_has_its_sample():
    assert sorted(MANIFEST_DIGESTS) == RELEASES


@pytest.mark.parametrize("release", MANIFEST_DIGESTS)
def test_a_sample_is_as_the_release_wrote_it(release):
    sample = SAMPLES / release
    files = [path for path in sample.rglob("*") if path.is_file()]
    found = {path.relative_to(sample).as_posix(): digest(path.read_bytes()) for path in files}
    listed = {name: entry["sha256"] for name, entry in manifest_of(sample).items() if "sha256" in entry}
    assert found == listed | {MANIFEST: MANIFEST_DIGESTS[release]}, "Restore the sample, and migrate it in the code"


@pytest.mark.parametrize("release", MANIFEST_DIGESTS)
def test_every_name_that_a_release_promised_is_still_pinned(release):
    """The tests of the public surface check each pinned line against today's code."""
    promised = (SAMPLES / release / PINNED.name).read_text(encoding="utf-8").splitlines()
    assert set(promised) - set(PINNED.read_text(encoding="utf-8").splitlines()) == set()
