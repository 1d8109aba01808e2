import safetensors.torch
import torch
from playwright.sync_api import expect

import mlpviz
from benchmarks.harness import STAGE, button, enter, settle
from mlpviz.text import short
from tests.browser.driving import choose, go, keys, main, pause, pick, play

NAME = "<a href='//x.invalid'>![a](//x.invalid)"
TABLE = f"{NAME};höhe;same;kind\n" + "".join(
    f"{n % 7},5;{100 + 9 * (n % 5)};1;{'**a**' if n % 7 < 3 else 'www.b.invalid'}\n"
    for n in range(60)
)


def upload(page, name, content):
    page.locator('input[type="file"]').set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )
    settle(page)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_table_from_upload_to_handing_in(visit, tmp_path):
    page = visit("data")
    upload(page, "empty.csv", b"\n")
    expect(main(page)).to_contain_text("“empty.csv”: It is empty.")
    assert keys(page)["data"] == "xor"
    upload(page, "mine.csv", TABLE.encode("cp1252"))
    expect(main(page)).to_contain_text("60 rows and 4 columns")
    pick(page, "Target", "same")
    expect(main(page)).to_contain_text("has only one class")
    pick(page, "Target", "kind")
    settle(page)
    button(page, "same").click()
    assert keys(page)["columns"] == "1-2"
    enter(page, "Epoch", "100")
    settle(page)
    page.get_by_role("textbox", name="höhe").fill("109")
    page.get_by_role("textbox", name="href").fill("6,5")
    page.keyboard.press("Enter")
    expect(main(page)).to_contain_text("Prediction: www")
    expect(main(page).locator("a[href*=invalid], img")).to_have_count(0)
    go(page, "Playground")
    expect(page.locator('[data-part="plot"] .ytitle')).to_have_text("höhe")
    expect(main(page).locator("a, img")).to_have_count(0)
    play(page)
    pause(page)
    loss, link = page.locator('[data-score="0"]').inner_text(), page.url
    button(page, "Export").click()
    run_file, report = download(page, "Run file", tmp_path), download(page, "Report", tmp_path)
    assert short(mlpviz.run(run_file).summary["train_loss"]) == loss
    assert download(page, "Decision boundary, PNG", tmp_path).read_bytes()[1:4] == b"PNG"
    assert "<image" in download(page, "Decision boundary, SVG", tmp_path).read_text("utf-8")

    other = visit("data?" + link.partition("?")[2])
    expect(main(other)).to_contain_text("a file that is not open here")
    expect(main(other)).not_to_contain_text("höhe")
    upload(other, "again.csv", TABLE.encode("cp1252"))
    expect(main(other)).to_contain_text(f"Training loss {loss}")
    choose(other, "A run file or a link")
    enter(
        other,
        "A link to mlpviz or to TensorFlow Playground",
        "https://playground.tensorflow.org/#dataset=spiral",
    )
    assert keys(other)["data"] == "tf-spiral"
    upload(other, "run.mlpviz", run_file.read_bytes())
    go(other, "Playground")
    expect(other.locator('[data-score="0"]')).to_have_text(loss)
    expect(other.locator(STAGE)).to_have_attribute("data-epoch", keys(page)["epoch"])
    other.goto(report.as_uri())
    expect(other.locator(".js-plotly-plot .main-svg .cartesianlayer")).to_have_count(8)


def test_a_model_and_a_pasted_table(visit):
    page = visit("data?data=curve")
    page.get_by_role("textbox", name="Or paste rows").fill(
        "a\tb\tok\n0\t0\tno\n0\t1\tyes\n1\t0\tyes\n1\t1\tno"
    )
    page.keyboard.press("Control+Enter")
    expect(main(page)).to_contain_text("4 rows and 3 columns")
    choose(page, "My model")
    upload(page, "m.pth", b"anything")
    expect(main(page)).to_contain_text("mlpviz --weights FILE")
    tensors = {
        "W1": torch.ones(2, 2),
        "b1": torch.tensor([0.0, -1]),
        "W2": torch.tensor([[2.0, -4]]),
        "b2": -torch.ones(1),
    }
    upload(page, "m.safetensors", safetensors.torch.save(tensors))
    expect(main(page)).to_contain_text("2 → 2 → 1")
    pick(page, "Activation", "ReLU")
    settle(page)
    pick(page, "Scaling", "None")
    expect(main(page)).to_contain_text("It gets 4 of 4 rows right")
