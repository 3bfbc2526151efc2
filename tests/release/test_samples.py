"""A released sample stands for what users have on their disks, so it may never change."""

import pytest

from tests.release.conftest import RELEASES
from tests.release.stored import MANIFEST, SAMPLES, digest, manifest_of

MANIFEST_DIGESTS = {"28bb54d": "2d5946cc9d1fa9565be01933fd2b012c4d07fa9ad6ba265df202bdcee93efe79"}


def test_every_release_still_has_its_sample():
    assert sorted(MANIFEST_DIGESTS) == RELEASES


@pytest.mark.parametrize("release", MANIFEST_DIGESTS)
def test_a_sample_is_as_the_release_wrote_it(release):
    sample = SAMPLES / release
    files = [path for path in sample.rglob("*") if path.is_file()]
    found = {path.relative_to(sample).as_posix(): digest(path.read_bytes()) for path in files}
    listed = {name: entry["sha256"] for name, entry in manifest_of(sample).items() if "sha256" in entry}
    assert found == listed | {MANIFEST: MANIFEST_DIGESTS[release]}, "Restore the sample, and migrate it in the code"
