import pytest
from playwright.sync_api import expect

from benchmarks.harness import STAGE, Server, button, enter, settle
from tests.browser.driving import (
    assert_shows_what_its_link_computes,
    epoch,
    go,
    keys,
    main,
    pause,
    pick,
    play,
    plays_on,
)

SPIRAL = "?data=spiral&hidden=8,8&act=relu&stop=never"


def bias_position(page, column, neuron):
    x, y = page.evaluate(f"document.querySelector('.mv-network').biasAt({column}, {neuron})")
    box = page.locator(".mv-network").bounding_box()
    return box["x"] + x, box["y"] + y


def test_the_first_screen_fits_and_learns_and_reopens_where_it_paused(visit):
    page = visit()
    for part in ("network", "plot", "loss", "timeline"):
        expect(page.locator(f'[data-part="{part}"]')).to_be_in_viewport(ratio=1)
    play(page, 120)
    pause(page)
    assert float(page.locator('[data-score="0"]').inner_text()) < 0.1
    assert_shows_what_its_link_computes(page)
    expect(page.locator('[data-part="plot"] .heatmaplayer image')).to_be_visible()
    paused = epoch(page)
    page.reload()
    expect(page.locator(STAGE)).to_have_attribute("data-epoch", str(paused))
    assert_shows_what_its_link_computes(page)
    go(page, "Step by step")
    expect(main(page)).to_contain_text(f"Epoch {paused},")
    go(page, "Inside the network")
    expect(page.get_by_role("spinbutton", name="Epoch")).to_have_value(str(paused))


def test_keys_steps_and_the_timeline(visit):
    page = visit("?epoch=40")
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert keys(page)["epoch"] == "41"
    button(page, "One batch").click()
    assert keys(page)["step"] == "1"
    assert_shows_what_its_link_computes(page)
    page.get_by_role("slider", name="Timeline").click(position={"x": 120, "y": 8})
    assert 5 < int(keys(page)["epoch"]) < 18
    page.locator('[data-part="loss"]').click(position={"x": 290, "y": 40})
    assert 20 < int(keys(page)["epoch"]) < 30
    assert_shows_what_its_link_computes(page)
    button(page, "Back to the start, with the same weights").click()
    assert "epoch" not in keys(page)
    button(page, "New weights").click()
    assert keys(page)["seed"] == "1"
    page.keyboard.press("Space")
    plays_on(page)


def test_hover_edit_silence_and_undo(visit):
    page = visit("?epoch=30")
    x, y = bias_position(page, 1, 1)
    page.mouse.move(x + 25, y + 25)
    expect(page.locator(".mv-tip")).to_contain_text("Layer 1, neuron 2")
    expect(page.locator(".mv-tip canvas")).to_be_visible()
    page.mouse.click(x + 25, y + 25)
    assert keys(page)["edits"] == "720:mute.1.2:1"
    output_x, output_y = bias_position(page, 3, 0)
    page.mouse.move(output_x - 8, output_y + 27)
    expect(page.locator(".mv-tip")).to_contain_text("Weight: Output, neuron 1")
    expect(page.locator(".mv-tip")).to_contain_text("Gradient of the loss")
    for typed in ("many", "2,5"):
        page.mouse.click(output_x, output_y)
        page.keyboard.type(typed + "\n")
        settle(page)
        expect(page.get_by_test_id("stAlert")).to_have_count(int(typed == "many"))
        output_x, output_y = bias_position(page, 3, 0)
    assert keys(page)["edits"] == "720:mute.1.2:1,720:b.3.1:2.5"
    expect(page.locator('[data-part="loss"]')).to_contain_text("b 3.1 = 2.5")
    assert_shows_what_its_link_computes(page)
    button(page, "Undo").click()
    assert keys(page)["edits"] == "720:mute.1.2:1"


def test_layers_in_one_click_each_and_back(visit):
    page = visit()
    for name in (
        "Add a neuron to Layer 1",
        "Add a neuron to Layer 1",
        "Add layer",
        "Remove Layer 2",
        "Take a neuron from Layer 2",
    ):
        button(page, name).click()
    assert keys(page)["hidden"] == "6,3"
    expect(page.get_by_role("textbox", name="Hidden layers")).to_have_value("6,3")
    page.get_by_alt_text("Moons").click()
    assert keys(page)["data"] == "moons"
    page.go_back()
    expect(page.get_by_role("combobox", name="Data").first).to_have_value("XOR")
    assert keys(page)["data"] == "xor"


def test_drawing_on_an_empty_plane(visit):
    page = visit("?data=blank")
    expect(button(page, "Play")).to_be_disabled()
    expect(page.locator(".mv-notice")).to_contain_text("no training points yet")
    plot = page.locator('[data-part="plot"]')
    for tool, x, y in [("0", 120, 60), ("1", 280, 230), ("1", 280, 60), ("erase", 280, 60)]:
        page.locator('[data-part="tool"]').select_option(tool)
        plot.click(position={"x": x, "y": y})
        settle(page)
    (x0, y0, class0), (x1, y1, class1) = (
        map(float, point.split(",")) for point in keys(page)["add"].split(";")
    )
    assert (x0 < 0 < y0, y1 < 0 < x1, class0, class1) == (True, True, 0, 1)
    play(page)


def test_many_quick_changes_during_play(visit):
    page = visit(SPIRAL)
    play(page)
    for turn in range(3):
        enter(page, "Hidden layers", f"{6 + turn},8")
        button(page, "Add a neuron to Layer 2").click()
        for panel in ("1", "confusion", "network"):
            page.locator('[data-part="panel"]').select_option(panel)
        page.locator('[data-part="speed"]').select_option(["max", "slow", "normal"][turn])
        page.locator('[data-part="hard"]').select_option(["hard", ""][turn % 2])
        pick(page, "Activation", ["Tanh", "ELU", "ReLU"][turn])
    page.wait_for_url("**act=relu**")
    plays_on(page)
    before = epoch(page)
    pick(page, "Learning rate", "0.1")
    page.wait_for_url("**edits=**")
    plays_on(page)
    pause(page)
    step, name, value = keys(page)["edits"].split(":")
    assert (name, value, keys(page)["hidden"]) == ("lr", "0.1", "8,9")
    assert before * 24 <= int(step) < epoch(page) * 24
    assert_shows_what_its_link_computes(page)


@pytest.mark.parametrize("speed", ["gentle", "max"])
def test_the_numbers_are_the_same_at_any_speed_beside_other_visitors(visit, speed):
    other, page = (
        visit(f"{SPIRAL}&opt=adam&dropout=0.1&speed=gentle"),
        visit(f"{SPIRAL}&opt=adam&dropout=0.1&speed={speed}"),
    )
    play(other, 2)
    play(page, 10)
    pause(page)
    assert_shows_what_its_link_computes(page)


def test_leaving_during_play_and_coming_back(visit):
    page = visit(SPIRAL)
    play(page, 100)
    go(page, "Gates")
    go(page, "Playground")
    assert epoch(page) > 20
    assert_shows_what_its_link_computes(page)
    play(page)


def test_a_dropped_connection(visit):
    remember = """window.WebSocket = class extends WebSocket {
        constructor(...given) { super(...given); window.socket = this; }
    }"""
    page = visit(SPIRAL, before=lambda page: page.add_init_script(remember), interrupted=True)
    play(page)
    page.evaluate("socket.close()")
    plays_on(page, 200)
    pause(page)
    assert_shows_what_its_link_computes(page)


def test_a_deep_link_to_a_fresh_server_and_a_restart_during_play(visit):
    with Server() as own:
        page = visit(f"layers{SPIRAL}", on=own, interrupted=True)
        expect(main(page)).to_contain_text("Linear(8, 8)")
        go(page, "Playground")
        pick(page, "Activation", "Tanh")
        settle(page)
        play(page, 60)
        own.stop()
        own.start()
        before = epoch(page)
        plays_on(page, 200)
        pause(page)
        assert epoch(page) > before
        assert keys(page)["act"] == "tanh"
        assert_shows_what_its_link_computes(page)


def test_a_hidden_or_paused_tab_asks_for_nothing(visit):
    sent = []
    page = visit(
        SPIRAL,
        before=lambda page: page.on(
            "websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame))
        ),
    )

    def assert_silent():
        page.wait_for_timeout(1000)
        count = len(sent)
        page.wait_for_timeout(2000)
        assert len(sent) == count > 0

    play(page)
    # Headless Chromium never hides a tab, so do what hiding does: hold back animation frames.
    page.evaluate(
        "() => { [own, held] = [requestAnimationFrame, []]; requestAnimationFrame = (call) => held.push(call); }"
    )
    assert_silent()
    page.evaluate(
        "() => { window.requestAnimationFrame = own; held.forEach((call) => requestAnimationFrame(call)); }"
    )
    plays_on(page, 100)
    pause(page)
    assert_silent()


def test_play_stops_by_itself_and_then_goes_on(visit):
    page = visit("?stop=epoch:70&speed=max")
    button(page, "Play").click()
    expect(page.locator(".mv-notice")).to_contain_text("Stopped at epoch 70")
    assert keys(page)["epoch"] == "70"
    play(page)


def test_divergence_is_explained_and_fixed(visit):
    page = visit("?data=slope&hidden=&batch=999&lr=2")
    button(page, "Play").click()
    expect(page.locator(".mv-notice")).to_contain_text("worst in layer 1's weights")
    assert_shows_what_its_link_computes(page)
    button(page, "Fix: lr=0.03").click()
    page.wait_for_url("**lr=0.03**")
    expect(main(page)).to_contain_text("“Training diverged” is gone")


def test_a_far_epoch_shows_progress_and_can_be_stopped(visit):
    page = visit()
    page.goto(page.url + "&epoch=5000000")
    expect(page.locator(".mv-notice")).to_contain_text("Training to get there")
    button(page, "Stop here").click()
    assert 0 < int(keys(page)["epoch"]) == epoch(page) < 5_000_000
    go(page, "Inside the network")
    enter(page, "Epoch", "4000000")
    button(page, "Stop here").click()
    assert 0 < int(keys(page)["epoch"]) < 4_000_000


@pytest.mark.parametrize("link", ["data=curve", "data=hills&hidden=9x20", "data=digits&hidden=32"])
def test_other_kinds_of_data_play_on_a_phone(visit, link):
    page = visit(f"?{link}&stop=never", width=390, color_scheme="dark")
    play(page, 3)
    page.locator('[data-part="panel"]').select_option("1")
    page.locator('[data-part="histograms"]').scroll_into_view_if_needed()
    painted = page.locator('[data-part="weights"]').get_attribute("data-paints")
    expect(page.locator('[data-part="weights"]')).not_to_have_attribute(
        "data-paints", painted or ""
    )
    assert page.evaluate("document.querySelector('.mv-stage').scrollWidth") <= 390
