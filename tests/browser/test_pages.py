import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.harness import button, enter, settle
from tests.browser.driving import choose, go, keys, main, pick

VIEWS = [
    "Across depth",
    "Over the epochs",
    "Initializers",
    "Matrices",
    "Outputs",
    "Activation curves",
    "Parameters",
    "Overview",
]


def column(page, index, table=0):
    return page.locator(".mv-table").nth(table).locator(f"td:nth-child({index})").all_inner_texts()


def cell(page, name):
    return page.get_by_role("textbox", name=name, exact=True).first


def test_the_four_systems_are_one_click_away(visit):
    page = visit()
    button(page, "Dense layer").click()
    expect(cell(page, "z [1, 1]")).to_have_value("7.3")
    expect(cell(page, "z [2, 1]")).to_have_value("7.4")
    button(page, "XOR from gates").click()
    expect(main(page)).to_contain_text("4 of 4")
    assert column(page, 6) == ["0", "1", "1", "0"]
    button(page, "Three classes").click()
    expect(main(page)).to_contain_text("412")
    choose(page, "Outputs")
    expect(main(page)).to_contain_text("0.2199850.4406130.339402")
    choose(page, "Parameters")
    assert column(page, 1) == ["0.weight", "0.bias", "2.weight", "2.bias", "4.weight", "4.bias"]
    assert column(page, 2)[0] == "(13, 20)"
    button(page, "Image MLP").click()
    expect(main(page)).to_contain_text("3,158,548")


def test_image_mlp_takes_a_picture_is_diagnosed_and_mended(visit):
    page = visit("layers?preset=image-mlp")
    expect(main(page)).to_contain_text("of layer 1's sigmoid values are saturated")
    choose(page, "Digit")
    expect(main(page)).to_contain_text("this picture and its negative give the same output")
    choose(page, "My picture")
    picture = io.BytesIO()
    Image.linear_gradient("L").save(picture, "PNG")
    upload = page.locator('input[type="file"]')
    upload.set_input_files({"name": "![x](x).png", "mimeType": "image/png", "buffer": b"text"})
    expect(main(page)).to_contain_text("“![x](x).png” is not a whole PNG")
    upload.set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": picture.getvalue()})
    expect(main(page)).to_contain_text("(1, 32, 32)")
    page.get_by_role("button", name="Fix: init").first.click()
    expect(main(page)).to_contain_text("“Saturated neurons” is gone")
    expect(main(page)).to_contain_text("No findings")


@pytest.mark.parametrize(
    "link",
    [
        "hidden=6x100&norm=layer&epoch=2",
        "preset=dense",
        "data=blank",
        "hidden=9x40&act=identity&init=normal:1000",
        "init=uniform:1:1.0000002&norm=batch&dropout=0.5",
    ],
)
def test_every_view_of_layers(visit, link):
    page = visit(f"layers?{link}")
    for view in VIEWS:
        choose(page, view)
        expect(page.get_by_test_id("stException")).to_have_count(0)
    choose(page, "Training")
    expect(page.locator(".mv-plot[data-paints]")).to_have_count(1)
    assert page.evaluate("document.querySelectorAll('script[src*=plotly i]').length") == 0


def test_a_bad_link_or_field_is_named_and_the_rest_stays(visit):
    page = visit("?data=moons&hidden=9000&lr=0.1&![x](http://elsewhere.invalid/x.png)=1")
    expect(main(page)).to_contain_text("hidden: Hidden layer 1 has 9,000 neurons")
    expect(page.get_by_test_id("stAlert")).to_have_count(2)
    expect(page.get_by_test_id("stAlert").locator("a, img")).to_have_count(0)
    enter(page, "Hidden layers", "3,x")
    expect(main(page)).to_contain_text("“x” is not a width")
    assert keys(page) | {"data": "moons", "hidden": "4,4", "lr": "0.1"} == keys(page)
    go(page, "Gates")
    go(page, "Step by step")
    assert keys(page)["data"] == "moons"


def test_the_sidebars_drawers(visit):
    page = visit("layers")
    for drawer in ("More about the data", "Each layer", "Training", "Device"):
        page.get_by_test_id("stSidebar").get_by_text(drawer, exact=True).click()
        settle(page)
    expect(page.get_by_test_id("stSidebar")).to_contain_text("The network is on the")
    page.get_by_role("button", name="x₁²").click()
    settle(page)
    enter(page, "Width", "7")
    settle(page)
    pick(page, "Bias initializer", "Constant")
    settle(page)
    pick(page, "Optimizer", "Adam")
    wanted = {
        "features": "x,y,x2",
        "hidden": "7,4",
        "bias": "constant:0,pytorch,pytorch",
        "opt": "adam",
    }
    assert keys(page) | wanted == keys(page)
    button(page, "Share").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("/layers?v=1&data=xor")


def test_gates(visit):
    page = visit("gates?data=moons")
    assert column(page, 4) == ["0", "0", "0", "1"]
    page.locator(".mv-line").hover()
    page.mouse.down()
    box = page.locator(".mv-line").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 - 95, box["y"] + box["height"] / 2 + 95, steps=4)
    page.mouse.up()
    expect(main(page)).to_contain_text("2 of 4")
    settle(page)
    assert column(page, 4) == ["0", "1", "1", "1"]
    choose(page, "XOR = AND(NAND, OR)")
    expect(main(page)).to_contain_text("2 of 4")
    button(page, "Reset the gates").click()
    choose(page, "Sigmoid")
    expect(main(page)).to_contain_text("4 of 4")
    choose(page, "XOR with one line")
    expect(main(page)).to_contain_text("3 of 4")
    assert keys(page)["data"] == "moons"
    button(page, "Open in Playground").click()
    expect(button(page, "Play")).to_be_enabled()
    assert keys(page)["data"] == "gate-xor"


def test_typing_into_the_dense_layer(visit):
    page = visit("arithmetic?preset=dense")
    for name, text, result in [
        ("W [1, 1]", "4", "8.4"),
        ("x [1, 2]", "0", "4.8"),
        ("b [1, 1]", "two", "4.8"),
    ]:
        cell(page, name).fill(text)
        cell(page, name).press("Enter")
        settle(page)
        expect(cell(page, "z [1, 1]")).to_have_value(result)
    expect(main(page)).to_contain_text("“two” is not a number")
    expect(cell(page, "b [1, 1]")).to_have_value("0.4")
    assert (keys(page)["weights"], keys(page)["rows"]) == ("4,2,0.4", "1.1,0;1.2,1.7")
    button(page, "Dense layer, JAX key 10").click()
    expect(cell(page, "z [1, 1]")).to_have_value("-4.324")


def test_mazur_the_whole_way_round(visit):
    page = visit("arithmetic?preset=mazur")
    for figure in (
        "0.593269992",
        "0.75136507",
        "0.298371109",
        "0.082167041" * 3,
        "0.000438568" * 3,
    ):
        expect(main(page)).to_contain_text(figure)
        button(page, "Next").click()
    button(page, "Apply").click()
    expect(main(page)).to_contain_text("0.291027774")
    assert "epoch" not in keys(page)


@pytest.mark.parametrize(
    "link",
    [
        "data=digits&hidden=300&act=leaky_relu&norm=layer&loss=mse&epoch=1",
        "hidden=3&act=gelu&norm=batch&edits=0:mute.1.1:1",
        "data=curve&hidden=2&act=identity&init=normal:1e9",
    ],
)
def test_every_stop_of_other_networks(visit, link):
    page = visit(f"arithmetic?{link}")
    cell(page, "x [1, 1]").fill("0.25")
    cell(page, "x [1, 1]").press("Enter")
    expect(button(page, "Back to the row as it is in the data")).to_be_visible()
    for _ in range(5):
        button(page, "Next").click()
        settle(page)
        expect(page.locator(".katex-display").first).to_be_visible()
        expect(page.locator('.katex-error, [data-testid="stException"]')).to_have_count(0)
    expect(button(page, "Next")).to_be_disabled()
