import io

import pytest
from PIL import Image

from mlpviz.data.pictures import read_picture
from mlpviz.text import InputError


def saved(picture, form="PNG", **options):
    content = io.BytesIO()
    picture.save(content, form, **options)
    return content.getvalue()


def white_top_left(mode="L", white=255):
    picture = Image.new(mode, (64, 64))
    picture.paste(white, (0, 0, 32, 32))
    return picture


@pytest.mark.parametrize(("mode", "white"), [("L", 255), ("RGB", (255, 255, 255)), ("I;16", 65535)])
def test_a_picture_stays_upright(mode, white):
    assert read_picture(saved(white_top_left(mode, white)), "a.png", 2).tolist() == [1, 0, 0, 0]


def test_a_phone_photo_is_turned_as_its_tag_says():
    exif = Image.Exif()
    exif[0x0112] = 6
    grey = read_picture(saved(white_top_left(), "JPEG", exif=exif), "a.jpg", 2)
    assert grey.tolist() == pytest.approx([0, 1, 0, 0], abs=0.02)


def test_transparent_parts_are_white():
    assert read_picture(saved(Image.new("RGBA", (8, 8))), "a.png", 1).tolist() == [1]


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2", saved(white_top_left())[:70]])
def test_what_is_no_picture_is_refused_by_name(content):
    with pytest.raises(InputError, match=r"“cat\.png” is not a whole"):
        read_picture(content, "cat.png", 32)
