"""Peers that do all that one call of gpuimg does with a Go image or a file."""

from collections.abc import Callable

import cv2
import numpy as np

from . import Call, Pixels, returning

type Peer = Callable[[Pixels], Call]

SETTINGS = {".jpg": [cv2.IMWRITE_JPEG_QUALITY, 90]}


def result_of(call: Call) -> Pixels:
    call.run()
    return call.output(slice(None))


def once(peer: Peer, picture: Pixels, planar: bool) -> Call:
    """Time the peer's set-up and allocations too. If planar, add a conversion of as many pixels from 4:2:0, and one of RGB to RGBA."""
    height, width = (side // 2 * 2 for side in picture.shape[:2])
    planes = np.full((height * 3 // 2, width), 128, np.uint8)

    def work() -> Pixels:
        if not planar:
            return result_of(peer(picture))
        cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)
        result = result_of(peer(picture))
        return np.asarray(cv2.cvtColor(result, cv2.COLOR_RGB2RGBA)) if result.dtype == np.uint8 and result.shape[2:] == (3,) else result

    return returning(work)


def file_to_file(peer: Peer, source: str, result: str) -> Call:
    """The output is in the file."""

    def work() -> Pixels:
        picture = np.load(source) if source.endswith(".npy") else cv2.imread(source, cv2.IMREAD_UNCHANGED)
        filtered = result_of(peer(np.atleast_3d(np.asarray(picture))))
        if result.endswith(".npy"):
            np.save(result, filtered)
        else:
            cv2.imwrite(result, filtered, SETTINGS.get(result[-4:], []))
        return filtered

    return returning(work)
