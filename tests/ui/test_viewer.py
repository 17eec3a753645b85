import numpy as np
import pytest
from playwright.sync_api import expect

from tests.scans.files import write_dicom
from tests.ui import steps

SLICES = 24


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The left half of slice n is at -900 + 10 n HU, and the right half at 100 HU."""
    folder = tmp_path_factory.mktemp("halves")
    halves = [np.tile(np.repeat([-900 + 10 * n, 100], 32), (64, 1)) for n in range(SLICES)]
    return [write_dicom(folder / f"{n}.dcm", pixels, -5 * n) for n, pixels in enumerate(halves)]


@pytest.fixture
def page(scripted, open_page, files):
    opened = open_page(scripted.url)
    steps.read_scan(opened, *files)
    opened.keyboard.press("Home")
    steps.expect_slice(opened, 0)
    return opened


def rgb_at(page, x, y, pane="original"):
    pixels = steps.painted(page, pane)
    return pixels[int(y * pixels.shape[0]), int(x * pixels.shape[1])]


def greys(page):
    return [rgb_at(page, x, 0.5)[0] for x in (0.25, 0.75)]


def drag(page, target, start, end, button="left"):
    box = target.bounding_box()
    points = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)]
    page.mouse.move(*points[0])
    page.mouse.down(button=button)
    page.mouse.move(*points[1], steps=3)
    page.mouse.up(button=button)


def test_presets_and_dragging_window_the_hounsfield_values(page):
    assert greys(page) == pytest.approx([76.5, 246.5], abs=1)
    page.keyboard.press("m")
    assert greys(page) == pytest.approx([0, 165.75], abs=1)
    page.get_by_role("button", name="Lung", exact=True).click()
    steps.canvas(page).hover(position={"x": 40, "y": 100})
    readout = page.locator("[data-pane=original] .cf-pane-readout")
    expect(readout).to_have_text("W 1500 L -600 · -900 HU")

    drag(page, steps.canvas(page), (0.5, 0.5), (0.7, 0.7))
    left, _ = greys(page)
    _, width, _, level = readout.inner_text().split()[:4]
    assert int(width) > 1500 and int(level) > -600
    assert left == pytest.approx(127.5 + 255 * (-900 - int(level)) / int(width), abs=1)


def test_it_scrolls_through_every_slice_without_the_server(page):
    page.keyboard.press("End")
    for index in reversed(range(SLICES)):
        steps.expect_slice(page, index)
        expect(page.locator(".cf-viewer")).to_have_attribute("data-maps", "true")
        page.keyboard.press("ArrowUp")
    page.context.set_offline(True)

    steps.canvas(page).hover()
    page.mouse.wheel(0, 120)
    steps.expect_slice(page, 1)
    page.keyboard.press("PageDown")
    page.keyboard.press("ArrowRight")
    steps.expect_slice(page, 12)
    assert greys(page)[0] == pytest.approx(127.5 + 255 * (-780 + 600) / 1500, abs=1)
    page.keyboard.press("Space")
    page.wait_for_function("document.querySelector('.cf-viewer').dataset.slice === '2'")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Cine")).to_have_attribute("aria-pressed", "false")


def test_maps_lie_where_they_belong_and_follow_the_controls(page):
    def lit(pane):
        return [np.ptp(rgb_at(page, at, at, pane)) > 20 for at in (0.25, 0.75)]

    assert [lit(pane) for pane in steps.PANES] == [[False, False], [True, False], [False, True]]
    usual = np.ptp(rgb_at(page, 0.25, 0.25, "vgg16"))
    page.keyboard.press("[")
    assert np.ptp(rgb_at(page, 0.25, 0.25, "vgg16")) == pytest.approx(usual * 5 / 6, abs=3)
    page.keyboard.press("o")
    assert lit("vgg16") == [False, False]
    expect(page.locator("[data-pane=vgg16]")).to_contain_text("Overlay off")


def test_zoom_and_pan_move_all_panes_together(page):
    page.keyboard.press("o")
    before = steps.painted(page)
    for _ in range(4):
        page.keyboard.press("+")
    drag(page, steps.canvas(page, "resnet50"), (0.2, 0.5), (0.7, 0.5), "middle")
    for pane in steps.PANES:
        assert rgb_at(page, 0.9, 0.5, pane)[0] == pytest.approx(76.5, abs=1)
    page.keyboard.press("r")
    np.testing.assert_array_equal(steps.painted(page), before)

    steps.canvas(page, "vgg16").dblclick()
    expect(page.locator(".cf-pane:visible")).to_have_count(1)


def test_sides_are_marked_only_where_the_file_gives_them(page, tmp_path):
    right, left = (page.locator(f"[data-pane=original] .{side}") for side in ("right", "left"))
    assert (right.inner_text(), left.inner_text()) == ("R", "L")
    assert right.bounding_box()["x"] < left.bounding_box()["x"]
    steps.canvas(page).screenshot(path=tmp_path / "export.png")
    steps.read_scan(page, tmp_path / "export.png")
    expect(right).to_be_hidden()


def test_a_slice_that_did_not_load_is_never_shown_as_another(scripted, open_page, files):
    page = open_page(scripted.url)
    page.route("**/pixels/23", lambda route: route.abort())
    steps.read_scan(page, *files)
    page.keyboard.press("End")
    expect(page.locator("[data-pane=original]")).to_contain_text("can't be reached")
    assert not steps.painted(page).any()
    page.unroute("**/pixels/23")
    steps.expect_slice(page, 23)


def test_a_single_slice_leaves_the_scrolling_keys_to_the_page(scripted, open_page, files):
    page = open_page(scripted.url, viewport={"width": 1000, "height": 400})
    steps.read_scan(page, files[0])
    for key in ("PageDown", "Space"):
        page.evaluate("scrollTo(0, 0)")
        page.keyboard.press(key)
        page.wait_for_function("scrollY > 100")


def test_a_finger_that_scrolls_the_page_leaves_the_window_alone(scripted, open_page, files):
    page = open_page(scripted.url, viewport={"width": 390, "height": 700}, has_touch=True)
    steps.read_scan(page, files[0])
    devtools = page.context.new_cdp_session(page)

    def window_after_swipe(across, down):
        steps.canvas(page).scroll_into_view_if_needed()
        box = steps.canvas(page).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step in range(13):
            point = {"x": x + across * step, "y": y + down * step}
            kind = "touchMove" if step else "touchStart"
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        steps.settle(page)
        return page.inner_text("[data-pane=original] .cf-pane-readout").split()[1:4:2]

    assert window_after_swipe(1, -6) == ["1500", "-600"]
    assert int(window_after_swipe(6, 0)[0]) > 1500


def test_tab_reaches_every_control_and_enter_presses_it(page):
    page.get_by_role("button", name="Choose files").focus()
    reached = []
    for _ in range(page.locator(".cf-reading :is(button, input, summary):visible").count()):
        page.keyboard.press("Tab")
        name = page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.innerText")
        reached.append(name)
        if name == "Mediastinum":
            page.keyboard.press("Enter")
    assert {"CT viewer", "Keys and mouse", "Slice", "PDF"} <= set(reached)
    assert greys(page)[0] == 0
