import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from corrface import InputError
from corrface.data.decoding import decode

GREY = np.add.outer(9 * np.arange(12), 7 * np.arange(20)).astype(np.uint8)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("L", kind) for kind in ("PNG", "PPM", "BMP", "GIF", "TIFF")]
    + [("RGB", "PPM"), ("RGB", "WEBP"), ("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("CMYK", "TIFF")],
)
def test_every_lossless_form_reads_as_its_grey_twin(mode, kind):
    content = saved(Image.fromarray(GREY).convert(mode), kind, lossless=True)
    assert (decode(content) == GREY / np.float32(255)).all()


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_jpeg(mode):
    np.testing.assert_allclose(
        decode(saved(Image.fromarray(GREY).convert(mode), "JPEG", quality=98)), GREY / 255, atol=0.02
    )


@pytest.mark.parametrize(("kind", "order"), [("PNG", "<"), ("PPM", "<"), ("TIFF", "<"), ("TIFF", ">")])
def test_sixteen_bits_are_scaled_and_not_clipped(kind, order):
    deep = (GREY.astype(np.uint16) * 257).astype(order + "u2")
    np.testing.assert_allclose(decode(saved(Image.fromarray(deep), kind)), GREY / 255, atol=1e-7)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(9))
def test_photos_come_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(Image.fromarray(GREY).convert("RGB"), kind, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("L"))
    assert upright.shape == (GREY.shape if orientation < 5 else GREY.shape[::-1])
    assert (decode(content) == upright / np.float32(255)).all()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP"])
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_a_truncated_image_is_an_input_error(kind, share):
    content = saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)), kind)
    with pytest.raises(InputError):
        decode(content[: int(share * len(content))])


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_a_hundred_megapixels_are_refused_from_the_header_alone(side):
    content = saved(Image.fromarray(GREY), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    with pytest.raises(InputError, match="100 megapixels"):
        decode(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])


def test_a_fifty_megapixel_photo_is_ordinary():
    assert decode(saved(Image.new("L", (8160, 6120), 128), "JPEG")).shape == (6120, 8160)
